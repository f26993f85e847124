"""`check_plan` never gives a false all-clear, with the official MCP client against a running server."""

import pytest

from tests.cast import CLAUDE, GPT


@pytest.fixture
def user(request):
    """Each test has an account of its own on the shared server."""
    return request.node.name.replace("[", "_").replace("]", "")[-30:]


@pytest.fixture
def agent(connect, user):
    return connect(user, GPT)


def relate(ai, *rows):
    keys = ("source", "relation", "target", "reason")
    return ai.relate_subjects(relations=[dict(zip(keys, row, strict=False)) for row in rows])


def names(items):
    return [item["name"] for item in items]


def triples(items):
    return [(item["source"], item["relation"], item["target"]) for item in items]


def test_the_common_spellings_and_inverses_are_followed(agent):
    relate(agent, ("A", "depends_on", "B"))
    assert names(agent.check_plan(disable=["B"])["affected"]) == ["A"]
    relate(agent, ("C", "needs", "B"), ("D", "imports", "B"), ("B", "required_by", "E"))
    relate(agent, ("F", "caused_by", "B"), ("B", "leads_to", "G"), ("H", "conflicts_with", "B"))
    plan = agent.check_plan(subjects=["B"])
    assert (sorted(names(plan["affected"])), sorted(names(plan["effects"]))) == (["A", "C", "D", "E"], ["F", "G"])
    assert [one["between"] for one in plan["possible_conflicts"]] == [["B", "H"]]
    assert "not_followed" not in plan


def test_relations_that_were_not_followed_are_listed(agent):
    relate(agent, ("api", "uses", "redis"), ("worker", "calls", "redis"), ("redis", "blocks", "release"))
    later = {"source": "search", "relation": "depends_on", "target": "redis", "valid_from": "2999-02-01"}
    agent.relate_subjects(relations=[later])
    plan = agent.check_plan(disable=["redis"])
    assert sorted(triples(plan["not_followed"])) == [
        ("api", "uses", "redis"),
        ("redis", "blocks", "release"),
        ("worker", "calls", "redis"),
    ]
    assert [(one["source"], one["valid_from"]) for one in plan["upcoming"]] == [("search", "2999-02-01")]
    assert (plan["affected"], "not_followed" in plan["next"]) == ([], True)


def test_notes_reasons_and_contradictions_come_first(agent, connect, user):
    other = connect(user, CLAUDE)
    made = relate(
        agent,
        ("pgbouncer", "requires", "session reset", "Connections are shared."),
        ("pgbouncer", "contradicts", "advisory locks", "Locks outlive the transaction."),
    )
    other.take_stance(claim_id=made["relations"][0]["claim_id"], stance="disagree", reason="Not since 1.21.")
    agent.save_experience(subject="session reset", text="Adds 2 ms.", experienced_at="2026-06-01")
    agent.save_experience(subject="pgbouncer", text="Outage.", experienced_at="2026-03-04", origin="observation")
    plan = other.check_plan(subjects=["pgbouncer"])
    assert list(plan)[:4] == ["next", "notes", "conflicts", "possible_conflicts"]
    assert [(note["text"], note["role"], note["date"]) for note in plan["notes"]] == [
        ("Outage.", "named", "2026-03-04"),
        ("Adds 2 ms.", "prerequisite", "2026-06-01"),
    ]
    assert (plan["notes"][0]["origin"], plan["notes"][0]["author"]["label"]) == ("observation", "gpt")
    [possible] = plan["possible_conflicts"]
    assert (plan["conflicts"], possible["kind"]) == ([], "not_marked_active")
    assert possible["reason"] == "Locks outlive the transaction."
    traced = other.trace_graph(subject="pgbouncer", direction="prerequisites")["items"]
    for [item] in (plan["prerequisites"], traced):
        [link] = item["links"]
        assert (link["reason"], link["objection"]) == ("Connections are shared.", "Not since 1.21.")
        assert link["objection_by"] == "claude"


def test_an_unknown_name_is_reported_and_the_rest_is_checked(agent):
    relate(agent, ("billing", "requires", "postgres"), ("billing", "requires", "queue"))
    plan = agent.check_plan(disable=["postgress", "queue"])
    [unknown] = plan["unresolved"]
    assert (unknown["name"], unknown["problem"]) == ("postgress", "unknown")
    assert (names(unknown["near_matches"]), names(plan["affected"])) == (["postgres"], ["billing"])
    assert plan["next"].startswith("Not checked: 1 name")


def test_an_empty_answer_says_that_nothing_is_recorded(agent):
    agent.save_experience(subject="cron", text="Runs nightly.")
    for name in ("cron", "never heard of", "me"):
        advice = agent.check_plan(disable=[name])["next"]
        assert "nothing is recorded" in advice.lower()
        assert "does not mean that it is safe" in advice


def test_a_write_that_closes_a_cycle_says_so(agent):
    assert "cycles" not in relate(agent, ("auth", "requires", "users"), ("users", "imports", "mailer"))
    reply = relate(agent, ("auth", "required_by", "mailer"))
    [cycle] = reply["cycles"]
    assert names(cycle["subjects"]) == ["mailer", "auth", "users"]
    assert "requires cycle" in reply["next"]
    assert "mailer" not in reply["next"]


def test_the_example_of_switching_off(agent):
    relate(
        agent,
        ("checkout", "depends_on", "redis", "Carts are kept there."),
        ("price sync", "needs", "redis"),
        ("price sync", "leads_to", "fresh prices"),
        ("storefront", "requires", "fresh prices"),
        ("rate limiter", "uses", "redis"),
    )
    agent.save_experience(subject="checkout", text="Lost every cart when redis restarted.", experienced_at="2026-03-04")
    plan = agent.check_plan(disable=["redis", "memcache"])
    assert (names(plan["unresolved"]), plan["notes"][0]["role"]) == (["memcache"], "dependent")
    assert sorted(names(plan["affected"])) == ["checkout", "price sync", "storefront"]
    assert plan["affected"][-1]["path"] == ["redis", "price sync", "fresh prices", "storefront"]
    assert [(one["name"], one["other_causes"]) for one in plan["stopped_effects"]] == [("fresh prices", False)]
    assert triples(plan["not_followed"]) == [("rate limiter", "uses", "redis")]
