"""Whether walking the graph, matching names and growing the vocabulary get dearer as the data grows."""

import random
from contextlib import ExitStack
from statistics import median

from benchmarks.common import measured_command, milliseconds, options, scratch_installation
from tests.harness.client import PlainClient

MODEL, TREE = "openai/benchmark", 63  # subjects in a binary tree of depth 5


def in_turns(what, calls, rounds=150):
    """Both sizes are served at once and asked alternately, so that the ratio does not depend on the moment."""
    times = [[milliseconds(call, turn) for call in calls] for turn in range(rounds + 10)][10:]
    small, large = (median(column) for column in zip(*times, strict=True))
    print(f"{what}: {small:.1f} ms small, {large:.1f} ms large, ratio {large / small:.2f}")


def served(stack, *command):
    installation = stack.enter_context(scratch_installation())
    key = installation.key("bench", "Benchmark")
    path = command[1](installation.home.parent)
    report, seconds, megabytes = measured_command(installation, command[0], path, "--user", "bench")
    print(f"{command[0]}: {report} {seconds:.0f} s, {megabytes:.0f} MB")
    ai = PlainClient(stack.enter_context(installation.serve()).mcp_url, key, MODEL)
    ai.http.close()  # it would idle past the keep-alive during the next import
    return ai


def written(name, lines):
    def write(folder):
        (folder / name).write_text("\n".join(lines))
        return folder / name

    return write


def graph(data):
    rng = random.Random(0)
    labels = (line.split(",")[1] for line in (data / "wordnet-nouns" / "nodes.csv").read_text().splitlines()[1:])
    words = sorted({label for label in labels if label.isalpha() and label.islower()})
    names = list(dict.fromkeys(" ".join(rng.sample(words, 2)) for _ in range(102_000)))

    def edges(size):
        parents = ((n, n - n % TREE + (n % TREE - 1) // 2) for n in range(size + size // TREE) if n % TREE)
        return ["source,relation,target", *(f"{names[parent]},causes,{names[child]}" for child, parent in parents)]

    def trace(ai, turn):
        assert (
            ai.call("trace_graph", subject=names[turn % 150 * TREE], direction="effects", depth=5)["total"] == TREE - 1
        )

    def match(ai, turn):
        assert ai.call("resolve_subject", name=names[turn][1:])["candidates"][0]["name"] == names[turn]

    print("## 10,000 and 100,000 subjects and edges")
    with ExitStack() as stack:
        clients = [served(stack, "import_relations", written("edges.csv", edges(size))) for size in (10_000, 100_000)]
        for what, ask in (("Depth-5 trace", trace), ("Near-match look-up", match)):
            in_turns(what, [lambda turn, ai=ai, ask=ask: ask(ai, turn) for ai in clients])


def vocabulary(data):
    print("\n## 1,000 types and WordNet's 82,115")
    rng = random.Random(0)
    names = ["".join(rng.choices("aeioubdgklmnprst", k=9)) for _ in range(1_200)]
    lines = [f"{names[n % 10]} > {names[10 + n % 100]} > {names[n]}" for n in range(110, 1_000)]
    with ExitStack() as stack:
        small = served(stack, "import_taxonomy", written("types.txt", lines))
        large = served(stack, "import_taxonomy", lambda _: data / "wordnet-nouns")
        index, cursor = [], None
        while not index or cursor:
            page = large.call("vocabulary_index", limit=1_000, cursor=cursor)
            index, cursor = index + page["items"], page["next_cursor"]
        print(f"WordNet as served: {len(index):,} types, {sum(item['child_count'] for item in index):,} edges")
        tens = [item["id"] for item in index if item["child_count"] == 10]
        parents = [
            (small, [small.call("resolve_subject_type", term=name)["match"]["id"] for name in names[:10]]),
            (large, tens),
        ]

        def children(ai, ids, turn):
            assert len(ai.call("list_child_subject_types", parent=ids[turn % len(ids)])["items"]) == 10

        def add(ai, ids, turn):
            assert ai.call("resolve_subject_hierarchy", terms=[ids[turn % len(ids)], names[1_000 + turn]])["created"]

        for what, ask in (("Listing ten children", children), ("Adding a type", add)):
            in_turns(what, [lambda turn, pair=pair, ask=ask: ask(*pair, turn) for pair in parents])


if __name__ == "__main__":
    folder = options(__doc__).parse_args().data
    graph(folder)
    vocabulary(folder)
