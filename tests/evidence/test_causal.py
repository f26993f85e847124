import csv
import json
import random

import networkx as nx
import pytest

from evidence.models import Subject
from tests.cast import command


def trace(ai, subject, direction, **more):
    pages = [ai.trace_graph(subject=subject, direction=direction, limit=200, **more)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(ai.trace_graph(subject=subject, direction=direction, limit=200, cursor=cursor, **more))
    assert max(len(json.dumps(page, ensure_ascii=False)) for page in pages) < 40_000
    return [item for page in pages for item in page["items"]]


def assert_equals_networkx(ai, graph, node, forward="effects", backward="causes"):
    for direction, view in ((forward, graph), (backward, graph.reverse())):
        items = trace(ai, node, direction)
        distances = nx.single_source_shortest_path_length(view, node, cutoff=20)
        assert {item["name"]: item["depth"] for item in items} == {name: d for name, d in distances.items() if d}
        assert all(nx.is_path(view, item["path"]) and item["path"][0] == node for item in items)


def activate(ai, *names, value=True):
    return [ai.enrich_subject(subject=name, facts={"active": value}) for name in names][-1]


@pytest.mark.parametrize("seed", range(6))
def test_traversals_equal_networkx_on_random_graphs_with_cycles(gpt, seed):
    rng = random.Random(seed)
    graph = nx.relabel_nodes(nx.gnm_random_graph(25, rng.randint(25, 60), seed, directed=True), "n{}".format)
    relation, directions = (("causes", ("effects", "causes")), ("requires", ("prerequisites", "dependents")))[seed % 2]
    gpt.relate(*((a, relation, b) for a, b in graph.edges))
    for node in rng.sample([node for node in graph if graph.degree(node)], 6):
        assert_equals_networkx(gpt, graph, node, *directions)
        if relation == "causes":
            ours = nx.descendants(graph, node) | {node}
            without = nx.restricted_view(graph, [node], [])
            for item in trace(gpt, node, "effects"):
                assert item["other_causes"] == bool(nx.ancestors(without, item["name"]) - ours)
        else:
            step = {item["name"]: item["step"] for item in gpt.check_plan(subjects=[node])["prerequisites"]}
            assert step.keys() - {node} == nx.descendants(graph, node)
            assert all(
                (step[b] == step[a]) if nx.has_path(graph, b, a) else step[b] < step[a]
                for a, b in graph.edges
                if a in step
            )


@pytest.mark.parametrize("network", ["asia", "sachs", "child", "insurance", "alarm", "hepar2", "win95pts", "munin"])
def test_traversals_equal_networkx_on_the_bnlearn_networks(gpt, data, network):
    path = data / "causal-bnlearn" / f"{network}.csv"
    graph = nx.DiGraph((row["source"], row["target"]) for row in csv.DictReader(path.read_text().splitlines()))
    assert f"{len(graph.edges)} added" in command("import_relations", path, "--user", "olive")
    assert Subject.objects.count() == len(graph)
    for node in random.Random(0).sample(sorted(graph), min(len(graph), 20)):
        assert_equals_networkx(gpt, graph, node)


def test_retired_links_are_left_out_and_the_weakest_is_named(gpt, claude):
    first, second, third = gpt.relate(("a", "causes", "b"), ("b", "causes", "c"), ("c", "causes", "d"))["relations"]
    claude.take_stance(claim_id=second["claim_id"], stance="disagree")
    gpt.take_stance(claim_id=third["claim_id"], stance="withdraw")
    items = trace(gpt, "a", "effects")
    assert [(item["name"], item["weakest_status"], item["weakest_claim_id"]) for item in items] == [
        ("b", "proposed", first["claim_id"]),
        ("c", "disputed", second["claim_id"]),
    ]
    assert [item["name"] for item in trace(gpt, "a", "effects", min_status="proposed")] == ["b"]


def test_a_trace_says_when_it_stopped_early(gpt):
    gpt.relate(*((f"n{n}", "causes", f"n{n + 1}") for n in range(25)))
    assert "depth limit" in gpt.trace_graph(subject="n0", direction="effects")["stopped_early"]
    assert "stopped_early" not in gpt.trace_graph(subject="n5", direction="effects")


def test_a_subject_with_a_thousand_relations_gives_bounded_replies(gpt):
    for start in range(0, 1000, 200):
        reply = gpt.relate(*(("hub", "causes", f"spoke {n}") for n in range(start, start + 200)))
        assert len(json.dumps(reply)) < 40_000
    assert len(trace(gpt, "hub", "effects")) == 1000
    for page in (gpt.fetch(id=gpt.resolve_subject(name="hub")["match"]["id"]), gpt.check_plan(subjects=["hub"])):
        assert (bool(page["next_cursor"]), len(json.dumps(page)) < 40_000) == (True, True)


def test_a_plan_finds_conflicts_through_requirements_at_any_depth(gpt):
    gpt.relate(("a", "requires", "b"), ("b", "requires", "c"), ("x", "requires", "y"), ("y", "contradicts", "c"))
    assert gpt.check_plan(subjects=["a"])["conflicts"] == []
    [inside] = gpt.check_plan(subjects=["a", "x"])["conflicts"]
    assert (inside["kind"], sorted(chain["path"] for chain in inside["chains"])) == (
        "inside_plan",
        [["a", "b", "c"], ["x", "y"]],
    )
    activate(gpt, "x")
    assert gpt.check_plan(subjects=["a"])["conflicts"][0]["kind"] == "with_active"
    assert gpt.check_plan(subjects=["a"], disable=["x"])["conflicts"] == []
    assert gpt.check_plan(subjects=["a"], disable=["c"])["conflicts"][0]["kind"] == "needed_but_disabled"
    assert [(one["name"], one["active"]) for one in gpt.check_plan(disable=["y"])["affected"]] == [("x", True)]


def test_a_contradiction_opens_one_deliberation_and_closes_when_a_side_stops_holding(gpt, claude):
    gpt.relate(("app", "requires", "tls"), ("plain", "contradicts", "tls"))
    claude.relate(("tls", "contradicts", "plain"))
    activate(gpt, "app")
    [flag] = activate(claude, "plain")["contradictions"]
    assert [again["deliberation_id"] for again in activate(gpt, "tls")["contradictions"]] == [flag["deliberation_id"]]
    assert gpt.search(query="plain")["results"][0]["contradiction_id"] == flag["deliberation_id"]
    assert gpt.about(flag["both_hold"][0]["id"])["contradictions"] == [flag]
    activate(claude, "plain", value=False)
    assert gpt.about(flag["deliberation_id"])["ending"] == "no_longer_in_conflict"


def test_a_merge_can_reveal_a_contradiction_and_a_ruling_ends_it(owner, gpt):
    gpt.relate(("a", "contradicts", "b"), ("twin", "causes", "z"))
    activate(gpt, "a", "twin")
    [flag] = gpt.relate(("twin", "same_as", "b"))["contradictions"]
    owner.rule(flag["deliberation_id"], "accept_one", gpt.resolve_subject(name="b")["match"]["id"])
    assert (gpt.titles(facts={"active": True}), gpt.about(flag["deliberation_id"])["ending"]) == (["b"], "ruled")
