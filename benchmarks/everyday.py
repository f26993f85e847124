"""How many everyday questions one `recall` answers, among 600 imported reviews, and what replies cost."""

import json
import random
import statistics
from functools import partial

from benchmarks.common import milliseconds, options, scratch_installation, wait_until_embedded
from benchmarks.everyday_life import QUESTIONS, memories
from benchmarks.speed import Reviews
from tests.harness.client import PlainClient

MODELS = {"gpt": "gpt-5", "claude": "claude-sonnet-4-5", "gemini": "gemini-2.5-pro"}
REVIEWS = 600


def fill(installation, server, data):
    """Returns an AI that has saved nothing."""
    path = installation.home.parent / "reviews.jsonl"
    reviews = random.Random(0).sample(Reviews(data).texts, REVIEWS)
    path.write_text("\n".join(json.dumps({"subject": subject, "text": text}) for subject, text in reviews))
    ais = {name: PlainClient(server.mcp_url, installation.key("nora", name), model) for name, model in MODELS.items()}
    replies = [(tool, ais[name].call(tool, **arguments)) for name, tool, arguments in memories()]
    saves = [size_of_save(reply) for tool, reply in replies if tool == "save_experience"]
    print(f"{len(saves)} saves: the median reply has {statistics.median(saves):,.0f} bytes")
    whole = [size_of(reply) for tool, reply in replies if tool == "save_experience"]
    print(f"With the questions that they carry: {statistics.median(whole):,.0f} bytes")
    for name in ("Biscuit", "Tomasz", "Flat"):  # each has three statements
        subject_id = ais["gpt"].call("resolve_subject", name=name)["match"]["id"]
        print(f"fetch of {name}: {size_of(ais['gpt'].call('fetch', id=subject_id)):,} bytes")
    installation.run("import_reviews", path, "--user", "nora")
    reader = PlainClient(server.mcp_url, installation.key("nora", "reader"))
    wait_until_embedded(reader)
    return reader


def size_of(reply):
    return len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")).encode())


def size_of_save(reply):
    """Without the review question that one reply in five may carry, which has a limit of its own."""
    return size_of({name: value for name, value in reply.items() if name != "question"})


def faults(text, needs):
    """What the text lacks, and the old values that it gives as if they held."""
    lines = text.lower().splitlines()
    found = []
    for need in needs:
        if need.startswith("!"):
            is_met = all("no longer" in line for line in lines if need[1:].lower() in line)
        else:
            is_met = any(choice in line for choice in need.lower().split("|") for line in lines)
        if not is_met:
            found.append(need)
    return found


def recalled(ai, max_bytes, query):
    return ai.call("recall", query=query, max_bytes=max_bytes)["text"]


def measure(title, ask):
    replies = {question: ask(question) for question, *_ in QUESTIONS}
    missed = {question: lack for question, *needs in QUESTIONS if (lack := faults(replies[question], needs))}
    size = statistics.median(len(text.encode()) for text in replies.values())
    time = statistics.median(milliseconds(ask, question) for question in replies)
    print(f"{title}: {len(replies) - len(missed)} of {len(replies)}, median {size:,.0f} bytes, {time:.0f} ms")
    for question, lack in missed.items():
        print(f"  {question} lacks {lack}")


def main():
    parser = options(__doc__)
    parser.add_argument("--model", default="", help="EMBEDDING_MODEL (default: the default model)")
    arguments = parser.parse_args()
    with scratch_installation(EMBEDDING_MODEL=arguments.model) as installation, installation.serve() as server:
        ai = fill(installation, server, arguments.data)
        measure("search", lambda query: json.dumps(ai.call("search", query=query), ensure_ascii=False))
        for size in (4_000, 2_000):
            measure(f"recall in {size:,} bytes", partial(recalled, ai, size))


if __name__ == "__main__":
    main()
