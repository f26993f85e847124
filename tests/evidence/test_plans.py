"""The ways in which a plan's answer could look like an all-clear and not be one."""

import json
from collections import Counter

from django.db import connection
from django.test.utils import CaptureQueriesContext

from testgraph.kernel.models import Sighting
from tests.cast import CLAUDE, GPT, Person


def names(items):
    return [item["name"] for item in items]


def pages_of(ai, **plan):
    pages = [ai.check_plan(**plan)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(ai.check_plan(cursor=cursor, **plan))
    return pages


def test_an_ambiguous_name_lists_what_it_fits(gpt):
    for context in ("shop", "blog"):
        gpt.relate(("app", "requires", "db"), context=context)
    [ambiguous] = gpt.check_plan(disable=["db"])["unresolved"]
    assert (ambiguous["problem"], [one["context"] for one in ambiguous["near_matches"]]) == (
        "ambiguous",
        ["shop", "blog"],
    )
    plan = gpt.check_plan(disable=[ambiguous["near_matches"][0]["id"]])
    assert (names(plan["affected"]), plan["maybe_same"][0]["context"]) == (["app"], "blog")


def test_a_namesake_is_reported_only_from_a_space_that_the_caller_sees(owner, team, gpt, stranger):
    owner.ai(CLAUDE, team).relate(("billing", "requires", "queue"))
    stranger.ai(GPT).relate(("secret", "requires", "queue"))
    gpt.save("queue")
    assert "maybe_same" not in gpt.check_plan(disable=["queue"])
    [double] = owner.ai(GPT, owner.space, team).check_plan(disable=["queue"])["maybe_same"]
    assert (double["space"], double["relations"], double["why"]) == ("crew", 1, "same name")


def test_another_spelling_that_holds_the_relations_is_reported(gpt):
    gpt.relate(("web", "requires", "auth-service"))
    gpt.save("auth service")
    assert names(gpt.check_plan(disable=["auth service"])["maybe_same"]) == ["auth-service"]
    gpt.relate(("search", "requires", "redis cache"), ("redis", "requires", "disk"))
    plan = gpt.check_plan(disable=["redis"])
    assert (names(plan["maybe_same"]), "not_followed" in plan) == (["redis cache"], False)


def test_a_pending_merge_is_reported_until_it_is_withdrawn(owner, team):
    ai = owner.ai(GPT, team)
    ai.relate(("billing", "requires", "postgres"), ("main db", "requires", "disk"))
    [merge] = ai.relate(("main db", "same_as", "postgres"))["relations"]
    for name in ("main db", "disk"):
        [double] = ai.check_plan(disable=[name])["maybe_same"]
        assert (double["name"], double["merge_claim_id"]) == ("postgres", merge["claim_id"])
    ai.take_stance(claim_id=merge["claim_id"], stance="withdraw")
    assert "maybe_same" not in ai.check_plan(disable=["main db"])


def test_me_without_a_row_fails_nothing(gpt):
    assert names(gpt.check_plan(subjects=["me"], disable=["me"])["nothing_recorded"]) == ["me"]
    assert "Nothing is recorded" in gpt.trace_graph(subject="me", direction="effects")["next"]


def test_a_subject_without_records_is_named_beside_one_that_has_some(gpt):
    [_, gone] = gpt.relate(("a", "requires", "b"), ("c", "requires", "d"))["relations"]
    gpt.take_stance(claim_id=gone["claim_id"], stance="withdraw")
    assert names(gpt.check_plan(disable=["b", "d"])["nothing_recorded"]) == ["d"]


def test_a_stopped_effect_says_whether_something_else_causes_it(gpt):
    gpt.relate(("cron", "causes", "backup"), ("operator", "causes", "backup"), ("systemd", "causes", "cron"))
    plan = gpt.check_plan(disable=["cron"])
    assert [(one["name"], one["also_caused_by"]) for one in plan["stopped_effects"]] == [("backup", "operator")]
    assert [one["source"] for one in plan["not_followed"]] == ["systemd"]


def test_what_an_effect_contradicts_is_a_possible_conflict(gpt):
    gpt.relate(("migration", "causes", "table lock"), ("table lock", "contradicts", "live traffic"))
    gpt.enrich_subject(subject="live traffic", facts={"active": True})
    plan = gpt.check_plan(subjects=["migration"])
    [possible] = plan["possible_conflicts"]
    assert (plan["conflicts"], possible["kind"], "active" in possible) == ([], "through_effect", True)
    assert "possible_conflicts" not in gpt.check_plan(subjects=["migration"], disable=["live traffic"])


def test_links_off_the_shortest_paths_are_not_lost(gpt):
    gpt.relate(("a", "requires", "b"), ("a", "requires", "c"))
    gpt.relate(("b", "requires", "c"), reason="Start c first.")
    assert [one["reason"] for one in gpt.check_plan(subjects=["a"])["other_links"]] == ["Start c first."]
    assert gpt.check_plan(disable=["a", "b"])["other_links"][0]["source"] == "a"


def test_an_ended_relation_is_nowhere_and_a_disputed_upcoming_one_is_listed(gpt, claude):
    gpt.relate(("a", "requires", "b"), ("c", "uses", "b"), valid_from="2001", valid_until="2002")
    assert names(gpt.check_plan(disable=["b"])["nothing_recorded"]) == ["b"]
    [later] = gpt.relate(("d", "requires", "b"), valid_from="2999")["relations"]
    claude.take_stance(claim_id=later["claim_id"], stance="disagree", reason="Cancelled.")
    assert [one["objection"] for one in gpt.check_plan(disable=["b"])["upcoming"]] == ["Cancelled."]


def test_reasons_come_from_standing_stances_in_any_spelling(gpt, claude, gemini):
    [made] = gpt.relate(("a", "requires", "b"))["relations"]
    claude.relate(("b", "needed_by", "a"), reason="It reads b at start.")
    gemini.take_stance(claim_id=made["claim_id"], stance="disagree", reason="I doubt it.")
    gemini.take_stance(claim_id=made["claim_id"], stance="withdraw", reason="Never mind.")
    [link] = gpt.check_plan(disable=["b"])["affected"][0]["links"]
    assert (link["reason"], link["reason_by"], "objection" in link) == ("It reads b at start.", "claude", False)


def test_an_uncounted_account_puts_no_words_on_a_public_link(owner):
    ai = owner.public_ai(GPT)
    [made] = ai.relate(("a", "requires", "b"))["relations"]
    Person("new", trusted=False).public_ai(CLAUDE).take_stance(
        claim_id=made["claim_id"], stance="disagree", reason="Ad"
    )
    assert "objection" not in ai.check_plan(disable=["b"])["affected"][0]["links"][0]


def test_notes_are_live_and_counted_and_reveal_no_answer(gpt, claude):
    gpt.relate(("app", "requires", "db"))
    for day in range(10, 22):
        gpt.save("db", f"Day {day}", "datastore", facts={"port": 7_654_321}, experienced_at=f"2026-01-{31 - day}")
    gpt.delete_experience(id=gpt.save("db", "Forgotten")["experience_id"])
    gpt.save("old app", "Incident")
    gpt.relate(("old app", "same_as", "app"))
    plan = claude.check_plan(disable=["db"])
    assert [note["text"] for note in plan["notes"]] == [*(f"Day {day}" for day in range(10, 20)), "Incident"]
    assert (plan["notes_left_out"], plan["notes"][9]["older_notes"], plan["totals"]["notes"]) == (2, 2, 13)
    seen = Sighting.objects.filter(connection_id=claude.connection.id, record_id__startswith="exp_")
    assert {one.record_id for one in seen} == {note["id"] for note in plan["notes"]}
    assert not any(word in json.dumps(plan) for word in ("datastore", "7654321"))
    assert claude.classify("db", "datastore")["status"] == "confirmed"


def test_private_words_on_a_public_subject_stay_private(gpt, stranger):
    public = stranger.public_ai(GPT)
    subject_id = public.relate(("a", "requires", "b"))["relations"][0]["target_id"]
    before = public.check_plan(disable=["b"])
    gpt.save(subject_id, "Private.")
    gpt.relate(("mine", "uses", subject_id), ("twin", "requires", "x"))
    gpt.relate(("twin", "same_as", subject_id))
    assert public.check_plan(disable=["b"]) == before


def test_long_sections_share_pages_without_loss_and_a_cut_page_says_so(gpt, claude):
    def name(word, number):
        return f"{word} {number} ".ljust(300, "x")

    chain = [(name("step", n), "requires", name("step", n + 1)) for n in range(25)]
    hub = name("step", 0)
    around = [(hub, word, name(word, n)) for word in ("uses", "causes", "contradicts") for n in range(30)]
    for made in gpt.relate(*chain, reason="Why. " * 500)["relations"]:
        claude.take_stance(claim_id=made["claim_id"], stance="disagree", reason="No. " * 500)
    gpt.relate(*around, (name("step", 25), "contradicts", name("step", 24)), reason="Why. " * 500)
    for number in range(25):
        gpt.save(name("step", number), "Long. " * 1_000)
    pages = pages_of(gpt, subjects=[hub, *(f"missing {n}" for n in range(25))])
    assert all(len(json.dumps(page)) < 40_000 and "truncated" not in page for page in pages)
    assert all("not the whole answer" in page["next"] for page in pages[:-1])
    listed = Counter(section for page in pages for section in page["totals"] for _ in page[section])
    assert listed == Counter(pages[0]["totals"])


def test_more_subjects_take_no_more_queries(gpt):
    def queries_for(hub, count):
        spokes = [f"{hub} {n}" for n in range(count)]
        gpt.relate(*((one, "requires", hub) for one in spokes), *((one, "uses", "x") for one in spokes), reason="So.")
        for one in spokes:
            gpt.save(one)
        with CaptureQueriesContext(connection) as captured:
            gpt.check_plan(disable=[hub])
        return len(captured)

    assert queries_for("small", 2) + 2 >= queries_for("large", 30)


def test_cycles_through_one_write_a_self_link_and_a_merge(gpt):
    def cycles(*triples, **more):
        return [names(cycle["subjects"]) for cycle in gpt.relate(*triples, **more).get("cycles", [])]

    assert cycles(("a", "needs", "b"), ("b", "needs", "a"), ("c", "needs", "c")) == [["a", "b"], ["c"]]
    assert cycles(("d", "needs", "a"), ("d", "causes", "e"), ("e", "causes", "d")) == []
    assert cycles(("x", "needs", "y"), ("y", "needs", "z")) == []
    assert cycles(("z", "needs", "x"), valid_until="2001") == []
    assert cycles(("z", "same_as", "x")) == [["x", "y"]]
