"""How often search and name matching put the right thing first, through MCP."""

import csv
import json
import math
import random
from collections import Counter, defaultdict

from benchmarks import catalogue
from benchmarks.common import options, scratch_installation, wait_until_embedded
from benchmarks.speed import Reviews
from testgraph.textindex.analyser import query_terms, text_terms
from tests.harness.client import PlainClient


def loaded(installation, server, user, reviews):
    """A client whose own space holds the reviews."""
    path = installation.home.parent / "reviews.jsonl"
    path.write_text("\n".join(map(json.dumps, reviews)))
    installation.run("import_reviews", path, "--user", user)
    ai = PlainClient(server.mcp_url, installation.key(user, "Benchmark"))
    wait_until_embedded(ai)
    return ai


def exhaustive_bm25(documents):
    """The textbook formula over every document, in plain Python. Returns a function from a query to the ten best."""
    postings, lengths = defaultdict(list), {}
    for name, text in documents.items():
        terms = text_terms(text)
        lengths[name] = len(terms)
        for term, count in Counter(terms).items():
            postings[term].append((name, count))
    average = sum(lengths.values()) / len(lengths)

    def best(query):
        scores = Counter()
        for term in query_terms(query):
            rarity = math.log(1 + (len(lengths) - len(postings[term]) + 0.5) / (len(postings[term]) + 0.5))
            for name, count in postings[term]:
                scores[name] += rarity * 2.2 * count / (count + 1.2 * (0.25 + 0.75 * lengths[name] / average))
        return [name for name, _ in scores.most_common(10)]

    return best


def compare(title, ai, documents, questions):
    def ours(query):
        return [hit["title"] for hit in ai.call("search", query=query)["results"]]

    print(f"\n## {title}: {len(documents):,} texts, {len(questions):,} queries")
    for name, method in (("search", ours), ("exhaustive BM25", exhaustive_bm25(documents))):
        found = [(right, method(query)) for query, right in questions]
        first, in_ten = (sum(right in names[:depth] for right, names in found) / len(found) for depth in (1, 10))
        print(f"{name}: first {first:.1%}, in the top ten {in_ten:.1%}")


def run(installation, server, title, user, documents, questions):
    rows = [{"subject": name, "text": text} for name, text in documents.items()]
    compare(title, loaded(installation, server, user, rows), documents, questions)


def jsquad(data, installation, server):
    articles = json.loads((data / "jsquad" / "valid-v1.3.json").read_text())["data"]
    paragraphs = {f"p{n}": one for n, one in enumerate(one for article in articles for one in article["paragraphs"])}
    questions = [(qa["question"], name) for name, one in paragraphs.items() for qa in one["qas"]]
    run(installation, server, "JSQuAD", "ja", {name: one["context"] for name, one in paragraphs.items()}, questions)


def reviews(data, installation, server):
    rng, texts = random.Random(0), dict.fromkeys(text for _, text in Reviews(data).texts)
    documents = {f"r{n}": text for n, text in enumerate(texts)}
    wanted = rng.sample([name for name, text in documents.items() if len(text.split()) >= 20], 1_000)
    run(
        installation,
        server,
        "UCI reviews, by six of a review's words",
        "en",
        documents,
        [(" ".join(rng.sample(documents[n].split(), 6)), n) for n in wanted],
    )


def restaurants(data, installation, server):
    fodors, zagats, pairs = (
        list(csv.reader((data / "er-fodors-zagats" / f"{name}.csv").read_text().splitlines()))[1:]
        for name in ("fodors", "zagats", "matches_fodors_zagats")
    )
    fodors, zagats = ({row[0]: row[1].strip() for row in rows} for rows in (fodors, zagats))
    print(f"\n## Fodors-Zagats, by name alone: {len(pairs)} pairs")
    for user, stored, asked, twins in (
        ("fodors", fodors, zagats, [p[1::-1] for p in pairs]),
        ("zagats", zagats, fodors, pairs),
    ):
        ai = loaded(installation, server, user, [{"subject": name, "text": "Listed."} for name in stored.values()])
        replies = [(ai.call("resolve_subject", name=asked[one]), stored[twin]) for one, twin, *_ in twins]
        first = sum((reply["match"] or [*reply["candidates"], {}][0]).get("name") == twin for reply, twin in replies)
        print(f"With {user} stored, the twin is first for {first} ({first / len(pairs):.1%})")


def products(data, installation, server):
    pairs = catalogue.pairs(1_000)
    stored = [name for name, _ in pairs]
    ai = loaded(installation, server, "shop", [{"subject": name, "text": "Listed."} for name in stored])

    def ours(name):
        reply = ai.call("resolve_subject", name=name)
        return (reply["match"] or [*reply["candidates"], {}][0]).get("name")

    print(f"\n## An invented catalogue, by name alone: {len(pairs):,} products")
    for title, method in (("resolve_subject", ours), ("IDF-weighted trigrams", catalogue.trigram_matcher(stored))):
        print(f"{title}: the twin is first for {sum(method(asked) == twin for twin, asked in pairs) / len(pairs):.1%}")


def main():
    parser = options(__doc__)
    parser.add_argument("--model", default="off", help='EMBEDDING_MODEL; "" is the default model (default: off)')
    parser.add_argument("--only", choices=["jsquad", "reviews", "names"])
    arguments = parser.parse_args()
    data = arguments.data
    with scratch_installation(EMBEDDING_MODEL=arguments.model) as installation, installation.serve() as server:
        for name, measure in (("jsquad", jsquad), ("reviews", reviews), ("names", restaurants), ("names", products)):
            if arguments.only in (None, name):
                measure(data, installation, server)


if __name__ == "__main__":
    main()
