"""The main job, with the official MCP client against a running server."""

import json
import re

import httpx2
import pytest

from tests.cast import CLAUDE, GEMINI, GPT, LLAMA
from tests.harness.client import McpClient, Refused

WORDS = "The orange boat to Cacilhas is the best ten minutes in Lisbon."


def test_two_ais_share_one_graph_and_another_account_sees_none_of_it(connect):
    gpt, claude, stranger = connect("ada", GPT), connect("ada", CLAUDE), connect("sam", GEMINI)
    saved = gpt.save_experience(
        subject="Cacilhas ferry", text=WORDS, origin="verbatim", subject_type="transportation > ferry"
    )
    [hit] = claude.search(query="what was the best boat?")["results"]
    assert (
        claude.classify_subject(subject=hit["subject_id"], subject_type="leisure > river cruise")["status"]
        == "disputed"
    )
    for ai in (gpt, claude):
        subject = ai.fetch(id=saved["subject_id"])["metadata"]
        answers = [(one["path"], one["author"]["label"]) for one in subject["classification"]["answers"]]
        assert (subject["classification"]["status"], answers) == (
            "disputed",
            [("transportation > ferry", "gpt"), ("leisure > river cruise", "claude")],
        )
        assert ai.fetch(id=hit["id"])["text"] == WORDS
    gpt.save_experience(subject="Tram 28", text="Packed by ten.", subject_type="transportation > tram")
    assert claude.classify_subject(subject="Tram 28", subject_type="tram")["status"] == "confirmed"
    assert stranger.search()["results"] == stranger.vocabulary_index()["items"] == []
    with pytest.raises(Refused, match=r"^NOT_FOUND: "):
        stranger.fetch(id=saved["experience_id"])


def test_a_stale_token_changes_nothing_and_is_not_told_the_current_one(connect):
    ai = connect("stale", GPT)
    [current] = ai.tools["save_experience"].input_schema["properties"]["deployment_token"]["enum"]
    for token in ({"deployment_token": "old"}, {}):
        result = ai.raw("save_experience", {"subject": "A", "text": "B", "source_model": GPT} | token)
        text = result.content[0].text
        assert (
            result.is_error,
            result.structured_content,
            text.startswith("STALE_CONNECTION: "),
            "reconnect" in text,
        ) == (True, None, True, True)
        assert current not in text + str(ai.get_server_info())
    assert ai.search()["results"] == []
    first = ai.save_experience(subject="A", text="B", idempotency_key="k")
    assert (
        ai.save_experience(subject="A", text="B", idempotency_key="k", deployment_token="from before a deploy") == first
    )


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_both_protocol_generations_get_text_equal_to_the_structured_reply(server, mode):
    with McpClient(server.mcp_url + "/", server.installation.key("modes", mode), GPT, mode=mode) as ai:
        result = ai.raw("get_server_info", {})
        assert json.loads(result.content[0].text) == result.structured_content
        assert (ai.sdk.protocol_version == "2026-07-28") == (mode == "auto")


def test_the_causal_story(connect):
    agent, planner = connect("dev", LLAMA), connect("dev", CLAUDE)
    chain = [
        ("custom model provider", "requires", "updated .env"),
        ("updated .env", "causes", "stale database parameters"),
        ("stale database parameters", "causes", "failing connection test"),
        ("default provider", "contradicts", "custom model provider"),
    ]
    agent.relate_subjects(relations=[{"source": a, "relation": relation, "target": b} for a, relation, b in chain])
    agent.enrich_subject(subject="default provider", facts={"active": True})
    plan = planner.check_plan(subjects=["custom model provider"])
    [prerequisite], [conflict], effect = plan["prerequisites"], plan["conflicts"], plan["effects"][-1]
    assert (prerequisite["name"], effect["path"]) == (
        "updated .env",
        ["updated .env", "stale database parameters", "failing connection test"],
    )
    assert conflict["between"] == ["custom model provider", "default provider"]
    assert {link["claimed_by"] for link in (*prerequisite["links"], *effect["links"], conflict)} == {"llama"}
    planner.take_stance(
        claim_id=effect["links"][-1]["claim_id"], stance="disagree", reason="It fails on a clean checkout too."
    )
    assert [one["weakest_status"] for one in planner.check_plan(subjects=["custom model provider"])["effects"]] == [
        "proposed",
        "disputed",
    ]


def rule_on_the_website(server, user, deliberation_id, verdict):
    with httpx2.Client(base_url=server.url, follow_redirects=True, trust_env=False) as browser:
        browser.get(server.installation.login_link(user))
        form = dict(
            re.findall(
                r'type="hidden" name="(\w+)" value="([^"]*)"', browser.get(f"/deliberations/{deliberation_id}").text
            )
        )
        assert (
            browser.post(
                f"/deliberations/{deliberation_id}", data=form | {"verdict": verdict, "reason": "I was there."}
            ).status_code
            == 200
        )


def test_one_dispute_goes_through_its_four_endings_and_a_resolution_is_overturned(server, connect):
    gpt, claude, gemini, llama = (connect("four", model) for model in (GPT, CLAUDE, GEMINI, LLAMA))
    ferry = gpt.save_experience(subject="Boat", text=WORDS, subject_type="ferry")["claim_id"]

    def state(thread):
        return gpt.fetch(id=thread)["metadata"].get("ending"), gpt.fetch(id=ferry)["metadata"]["status"]

    def dissent():
        return claude.take_stance(claim_id=ferry, stance="disagree")["question"]["deliberation_id"]

    thread = dissent()
    claude.take_stance(claim_id=ferry, stance="withdraw")
    assert state(thread) == ("dissent_withdrawn", "proposed")

    thread = dissent()
    gpt.submit_contribution(deliberation_id=thread, kind="proposal", text="It is scheduled.", accept=[ferry])
    claude.submit_contribution(deliberation_id=thread, kind="vote", vote="approve", text="Fair.")
    gpt.record_resolution(deliberation_id=thread)
    assert state(thread) == ("resolved", "agreed")

    rival = claude.classify_subject(subject="Boat", subject_type="cruise")
    thread = rival["classification"]["deliberation_id"]
    for ai in (gemini, llama):
        ai.classify_subject(subject="Boat", subject_type="ferry")
    assert state(thread) == ("rule_passed", "confirmed")

    thread = llama.classify_subject(subject="Boat", subject_type="cruise")["classification"]["deliberation_id"]
    rule_on_the_website(server, "four", thread, f"accept_one {ferry}")
    assert state(thread) == ("ruled", "verified")

    rule_on_the_website(server, "four", thread, f"accept_one {rival['claim_id']}")
    story = gpt.fetch(id=ferry)["metadata"]
    assert (story["retired_as"], story["replaced_by"], story["resolutions"][-1]["overturns_id"]) == (
        "overturned",
        rival["claim_id"],
        story["resolutions"][-2]["id"],
    )


@pytest.mark.slow
def test_all_uci_reviews_import_beside_a_running_server_and_are_found(installation, data):
    with installation.serve() as server, McpClient(server.mcp_url, installation.key("cook", "Claude"), CLAUDE) as ai:
        done = installation.run(
            "import_uci_recipe_reviews", data / "uci-recipe-reviews" / "recipe_reviews.zip", "--load"
        )
        added, there, skipped = map(int, re.findall(r"\d+", done.stdout)[:3])
        assert (added + skipped, there, skipped < 400, "Progress: " in done.stderr) == (18_182, 0, True, True)
        hits = ai.search(query="banana bread too dry", limit=5)["results"]
        texts = [ai.fetch(id=hit["id"])["text"].lower() for hit in hits if "banana" in hit["title"].lower()]
        assert (sum("dry" in text or "dried" in text for text in texts), "too dry" in texts[0]) == (5, True)
        assert len(hits) == 5
