"""Recall@10 on LoCoMo's conversations through MCP: by words, by words and meaning, and in Mem0."""

import json
import os
from statistics import mean

import django

from benchmarks.common import options, scratch_installation, wait_until_embedded
from benchmarks.other_memory import ask_mem0
from tests.harness.client import PlainClient


class Conversation:
    def __init__(self, data):
        self.name = data["id"]
        chats = list(enumerate(data["chats"], 1))
        self.turns = [(f"Chat {n}", f"{one['speaker']}: {one['text']}") for n, chat in chats for one in chat["turns"]]
        numbers = {one["id"]: n for n, one in enumerate(one for _, chat in chats for one in chat["turns"])}
        self.queries = [one["question"] for one in data["questions"]]
        self.evidence = [{numbers[id] for id in one["evidence"] if id in numbers} for one in data["questions"]]


def report(title, conversations, found):
    evidence = [turns for conversation in conversations for turns in conversation.evidence]
    recall = mean(len(turns.intersection(hits)) / len(turns) for turns, hits in zip(evidence, found, strict=True))
    print(f"{title}: recall@10 {recall:.3f} over {len(evidence)} questions", flush=True)


def ours(conversations):
    with scratch_installation() as installation:
        keys = {one.name: installation.key(one.name, "Benchmark") for one in conversations}
        numbers = {}
        for title, model in (("Words alone", "off"), ("Words and meaning", "")):
            installation.environment["EMBEDDING_MODEL"] = model
            found = []
            with installation.serve() as server:
                for one in conversations:
                    ai = PlainClient(server.mcp_url, keys[one.name], "openai/benchmark")
                    for number, (chat, text) in enumerate(one.turns if model == "off" else ()):
                        numbers[ai.call("save_experience", subject=chat, text=text)["experience_id"]] = number
                    wait_until_embedded(ai)
                    replies = (ai.call("search", query=query, limit=10) for query in one.queries)
                    found += ([numbers.get(hit["id"]) for hit in reply["results"]] for reply in replies)
            report(title, conversations, found)


def theirs(conversations, python):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from testgraph.textindex.meaning.local import LocalEncoder, find_model

    encoder = LocalEncoder(find_model(django.conf.settings.DEFAULT_EMBEDDING_MODEL))
    users = [(one.name, [text for _, text in one.turns], one.queries) for one in conversations]
    texts = [text for _, turns, queries in users for text in (*turns, *queries)]
    answers = ask_mem0(python, users, dict(zip(texts, encoder.embed_texts(texts), strict=True)))
    report("Mem0, with the same model", conversations, [answer["numbers"] for answer in answers])


def main():
    parser = options(__doc__)
    parser.add_argument("--mem0", metavar="PYTHON", help="the Python of an environment that has mem0ai")
    arguments = parser.parse_args()
    conversations = list(map(Conversation, json.loads((arguments.data / "locomo" / "conversations.json").read_text())))
    ours(conversations)
    if arguments.mem0:
        theirs(conversations, arguments.mem0)


if __name__ == "__main__":
    main()
