"""Long jobs go in steps, and cost follows the job. These count statements and rows, never time."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.teams import create_team
from evidence.models import SearchRow
from portability import account_erasure, erasure_phases
from portability.account_erasure import erase_account
from testgraph.kernel import backlog
from testgraph.kernel.models import PendingJob
from tests.cast import CLAUDE, GPT, Person, command, knowledge, refused, tables_holding


@pytest.fixture
def interrupted(monkeypatch):
    """As if the server stopped just after each commit."""
    monkeypatch.setattr(backlog, "follow_up", lambda write: None)


@pytest.fixture
def diary(owner, tmp_path):
    rows = (
        {"subject": "Diary", "text": f"plugh day {number}", "type": "xyzzy", "mood": number} for number in range(120)
    )
    (tmp_path / "d.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command("import_reviews", tmp_path / "d.jsonl", "--user", "olive")


def found(ai, query, **filters):
    pages = [ai.search(query=query, limit=200, **filters)]
    while pages[-1]["next_cursor"]:
        pages.append(ai.search(query=query, limit=200, cursor=pages[-1]["next_cursor"], **filters))
    return sum(hit["kind"] == "experience" for page in pages for hit in page["results"])


def statements(call):
    with CaptureQueriesContext(connection) as queries:
        call()
    return len(queries)


def test_an_alias_an_identifier_or_a_place_finds_all_experiences_and_rewrites_none(diary, gpt):
    numbers = SearchRow.objects.filter(is_subject=False).order_by("id").values_list("number", flat=True)
    before = list(numbers.all())
    gpt.enrich_subject(subject="Diary", aliases=["Logbook"], identifiers={"shelf": "zq17"})
    place = gpt.relate(("Diary", "located_in", "Attic"))["relations"][0]["claim_id"]
    assert [found(gpt, word) for word in ("logbook", "zq17", "attic")] == [120] * 3
    assert gpt.search(query="attic 77")["results"][0]["snippet"] == "plugh day 77"
    gpt.take_stance(claim_id=place, stance="withdraw")
    assert (found(gpt, "attic"), list(numbers.all())) == (0, before)


def test_a_private_alias_of_a_public_subject_is_nobody_elses_and_a_public_one_is_everyones(owner, gpt, stranger):
    public = stranger.public_ai(CLAUDE)
    id = public.save("Tower", "Tall.")["subject_id"]
    gpt.save(id, "Went up.")
    gpt.enrich_subject(subject=id, aliases=["Pointy"])
    public.enrich_subject(subject=id, aliases=["Belfry"])
    assert (found(gpt, "pointy"), public.titles("pointy")) == (1, [])
    assert (found(gpt, "belfry"), found(gpt, "belfry", space=owner.space.id)) == (2, 1)


@pytest.mark.parametrize("change", ["rename", "merge"])
def test_indexing_a_large_subject_again_goes_in_steps_and_is_resumed(diary, owner, gpt, interrupted, change):
    gpt.save("Journal", "Empty.")
    if change == "rename":
        owner.act("rename", gpt.resolve_subject(name="Diary")["match"]["id"], name="Daybook")
    else:
        gpt.relate(("Diary", "same_as", "Journal"))
    assert PendingJob.objects.count() == 1
    assert "OK" in command("verify")
    assert (PendingJob.objects.count(), found(gpt, "daybook" if change == "rename" else "journal")) == (
        0,
        120 + (change == "merge"),
    )


def test_a_space_follows_the_commons_before_its_next_call(moderator, gpt, stranger, interrupted):
    public, other = moderator.public_ai(GPT), stranger.ai(CLAUDE)
    old, new, lift = (public.save(name)["subject_id"] for name in ("Old tower", "Tower", "Lift"))
    for ai in (gpt, other):
        ai.save(old, "Went up.", facts={"steps": 90})
        ai.enrich_subject(subject=lift, facts={"active": True})
        ai.enrich_subject(subject=old, facts={"active": True})
    moderator.act("merge-subject", old, name="Tower")
    public.relate((new, "contradicts", lift))
    assert PendingJob.objects.values("space_id").distinct().count() == 2

    about = gpt.about(new)
    assert ({fact["field"] for fact in about["facts"]}, len(about["contradictions"])) == ({"steps", "active"}, 1)
    assert PendingJob.objects.values("space_id").distinct().count() == 1
    [fact] = other.enrich_subject(subject=new, facts={"steps": 91})["facts"]
    assert (len(fact["holding"]), PendingJob.objects.count()) == (2, 0)


def test_the_first_step_of_an_erasure_hides_all_and_the_rest_is_resumed(diary, owner, gpt, team, teammate, interrupted):
    owner.ai(CLAUDE, team).save("Desk", "plugh at work", facts={"colour": "plugh"})
    cafe = owner.public_ai(CLAUDE).save("Plugh cafe", "plugh in public", "plugh place")["subject_id"]
    gpt.save(cafe, "A private word on it.", "plugh place", facts={"seats": 4})
    gpt.register_field(name="plugh_field", schema={"type": "string"})
    gpt.relate(("Diary", "requires", "plugh pen"), reason="plugh")
    gpt.create_deliberation(question="plugh?")
    gpt.save("me", "Likes plugh.")
    owner.do(erase_account)
    other = teammate.ai(GPT, team)
    assert other.titles("plugh") == []
    assert "plugh" not in json.dumps(other.resolve_subject(name="lugh cafe")).lower()
    with refused("NOT_FOUND"):
        other.search(subject_type="plugh place")
    with refused("UNAUTHENTICATED"):
        gpt.search(query="plugh")
    assert tables_holding("plugh")
    backlog.work_off()
    assert (tables_holding("plugh"), tables_holding("xyzzy"), tables_holding("olive")) == ([], [], [])


@pytest.mark.parametrize("is_public", [False, True])
def test_much_in_a_shared_space_is_hidden_at_once_and_erased_in_steps(
    owner, gpt, team, teammate, interrupted, monkeypatch, is_public
):
    monkeypatch.setattr(account_erasure, "SHARED_AT_ONCE", 3)
    monkeypatch.setattr(erasure_phases, "STEP", 2)
    writer, other = (one.public_ai(GPT) if is_public else one.ai(GPT, team) for one in (owner, teammate))
    saved = [writer.save(f"Xyzzy {n}", f"plugh {n}", "xyzzy kind", facts={"colour": "xyzzy"}) for n in range(4)]
    desk = writer.save("Desk", "plugh at the desk")["subject_id"]
    writer.save("me", "Likes plugh.")
    gpt.save("Diary", "plugh in private")
    owner.do(erase_account)

    kept = other.save(desk, "Mine, between two steps.")["experience_id"]
    assert other.titles("plugh") == []
    assert "plugh" not in json.dumps([other.fetch(id=saved[0]["subject_id"]), other.recall(query="xyzzy")])
    with refused("NOT_FOUND"):
        other.fetch(id=saved[0]["experience_id"])
    assert tables_holding("plugh")
    backlog.work_off()
    assert (tables_holding("plugh"), tables_holding("xyzzy"), tables_holding("olive")) == ([], [], [])
    assert other.fetch(id=kept)["title"].startswith("Desk")


def test_an_erasure_that_an_earlier_version_began_is_finished(diary, owner, interrupted):
    owner.do(erase_account)
    connection_id = json.loads(PendingJob.objects.get().keys[0])[0]
    PendingJob.objects.update(function="portability.account_erasure.erase_personal_space", keys=[f"{connection_id} 0 "])
    import_module("testgraph.kernel.migrations.0010_erasure_steps").restate(apps, None)
    backlog.work_off()
    assert tables_holding("plugh") == []


def test_a_private_save_on_a_public_subject_costs_the_same_however_many_use_it(moderator, gpt):
    id = moderator.public_ai(GPT).save("Tower")["subject_id"]
    counts = []
    for number in range(8):
        Person(f"p{number}").ai(GPT).save(id, "Mine.", "sight", facts={"steps": number})
        counts.append(statements(lambda number=number: gpt.save(id, f"Visit {number}.")))
    assert len(set(counts[1:])) == 1


def test_many_teams_cost_no_more_statements_and_the_cursor_keeps_its_place(owner):
    counts = []
    for size in (2, 250):
        teams = [create_team(owner.account, f"Team {size} {number}") for number in range(size)]
        writer, reader = owner.ai(GPT, *teams), owner.ai(CLAUDE, *teams)
        receipts = [writer.save("Desk", space=team.id)["receipt"]["id"] for team in teams]
        page, seen = {"next_cursor": None, "has_more": True}, []
        while page["has_more"]:
            page = reader.list_changes(cursor=page["next_cursor"], limit=100)
            seen += [one["receipt_id"] for one in page["items"]]
        assert (seen, reader.list_changes(cursor=page["next_cursor"])["items"]) == (receipts, [])
        counts.append([statements(reader.list_changes), statements(reader.list_work)])
        writer.save("Desk", "Oak.", "desk", space=teams[-1].id)
        assert [item["space"] for item in reader.list_work()["items"]] == [teams[-1].name]
    assert counts[0] == counts[1]


def test_evidence_that_many_claims_would_repeat_is_refused_before_it_is_stored(gpt):
    words = " ".join(f"word{number}" for number in range(10_000))
    id, before = gpt.save("Long", words)["experience_id"], knowledge()
    evidence = [{"id": id, "quote": words[start : start + 4_000]} for start in range(200)]
    triples = [(f"A{number}", "causes", f"B{number}") for number in range(200)]
    with refused("LIMIT_EXCEEDED", "Give each claim only the evidence for it"):
        gpt.relate(*triples, evidence=evidence)
    assert knowledge() == before
    assert gpt.relate(triples[0], evidence=evidence)["changed"]
    assert gpt.relate(*triples, evidence=evidence[:2])["changed"]
