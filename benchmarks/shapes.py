"""The shapes that real use makes: one huge subject, many accounts on one subject, many teams, long jobs.

Beside each long job, another account searches and saves without a pause.
"""

import json
import sys
import threading
import time
from contextlib import contextmanager
from itertools import count
from statistics import median

from benchmarks.common import milliseconds, options, percentile, scratch_installation
from tests.harness.client import PlainClient, Refused
from tests.harness.server import ROOT
from tests.harness.website import Website

MODEL = "openai/benchmark"
numbers = count()


def set_up(installation, function, *arguments):
    """Accounts and teams are made directly. Their calls go through MCP."""
    code = f"from benchmarks import accounts; accounts.{function}(*{arguments!r})"
    return json.loads(installation.run("shell", "--no-imports", "-c", code, cwd=ROOT).stdout)


def client(server, user, *options):
    return PlainClient(server.mcp_url, server.installation.key(user, "Benchmark", *options), MODEL)


def typical(call, rounds=25):
    return median(milliseconds(lambda: call(next(numbers))) for _ in range(rounds))


def write_rows(installation, rows):
    path = installation.home.parent / "rows.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def load(installation, user, rows):
    installation.run("import_reviews", write_rows(installation, rows), "--user", user)


def relate(ai, *triples, **more):
    relations = [dict(zip(("source", "relation", "target"), triple, strict=True)) for triple in triples]
    return ai.call("relate_subjects", relations=relations, **more)


@contextmanager
def beside_a_bystander(server, what):
    done, times = threading.Event(), {"search": [], "save": []}

    def keep_calling(name, ai):
        while not done.is_set() or len(times[name]) < 2:
            save = {"subject": "Walk", "text": f"Note {next(numbers)}"}
            call = ("search", {"query": "walk"}) if name == "search" else ("save_experience", save)
            times[name].append(milliseconds(ai.call, call[0], **call[1]))

    threads = [threading.Thread(target=keep_calling, args=(name, client(server, "bystander"))) for name in times]
    for thread in threads:
        thread.start()
    time.sleep(0.5)
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds = time.perf_counter() - started
        done.set()
        for thread in threads:
            thread.join()
    waits = (f"{name} p99 {percentile(one, 99):.0f} ms (longest {max(one):.0f})" for name, one in times.items())
    print(f"{what}: {seconds:.1f} s. A bystander's {', '.join(waits)}")


def huge_subject(server):
    for size in (500, 5_000):
        load(server.installation, f"u{size}", ({"subject": "Diary", "text": f"Day {n} was fine."} for n in range(size)))
        ai = client(server, f"u{size}")

        def enrich(ai=ai, **more):
            ai.call("enrich_subject", subject="Diary", **more)

        times = {
            "a save": typical(lambda n, ai=ai: ai.call("save_experience", subject="Other", text=f"Note {n}")),
            "an alias": typical(lambda n: enrich(aliases=[f"alias{n}"]), 9),
            "an identifier": typical(lambda n: enrich(identifiers={f"scheme{n}": f"id{n}"}), 9),
            "a place": typical(lambda n, ai=ai: relate(ai, ("Diary", "located_in", f"Shelf{n}")), 9),
        }
        for _ in range(10):
            enrich(aliases=[f"other name{next(numbers)}" for _ in range(20)])
        times["an alias after 200"] = typical(lambda n: enrich(aliases=[f"alias{n}"]), 9)
        print(f"{size:,} experiences: " + ", ".join(f"{name} {value:.1f} ms" for name, value in times.items()))
    with beside_a_bystander(server, "A new type on that subject"):
        ai.call("classify_subject", subject="Diary", subject_type="journal")


def popular_subject(server):
    voices = [PlainClient(server.mcp_url, key, model) for key, model in set_up(server.installation, "public_voices")]
    for name in ("The old tower", "Lift", "Stairs", "Tower"):
        tower = voices[0].call("save_experience", subject=name, text="It is there.")["subject_id"]
    relate(voices[0], ("Lift", "contradicts", "Stairs"))
    keys, ai = set_up(server.installation, "private_keys", 1_000), client(server, "first")
    for number, key in enumerate(keys, 1):
        ai.headers["Authorization"] = f"Bearer {key}"
        ai.call("save_experience", subject=tower, text="Went up.", subject_type="sight", facts={"steps": number})
        relate(ai, ("My trip", "requires", tower))
        if number in (100, 1_000):
            cost = typical(lambda n: ai.call("save_experience", subject=tower, text=f"Again {n}", subject_type="sight"))
            print(f"A private save on a subject that {number:,} accounts use: {cost:.1f} ms")
    changes = {
        "requires": lambda one: relate(one, ("Tower", "requires", "Lift")),
        "active": lambda one: one.call("enrich_subject", subject="Tower", facts={"active": True}),
        "merge": lambda one: relate(one, ("Tower", "same_as", "The old tower")),
    }
    for name, change in changes.items():
        with beside_a_bystander(server, f"A commons {name}, and the next five seconds"):
            for voice in voices:
                change(voice)
            time.sleep(5)
        print(f"The rest of its backlog, by itself: {set_up(server.installation, 'work_off'):.0f} s")


def shared_quotations(server):
    ai, words = client(server, "quoter"), " ".join(f"word{n}" for n in range(10_000))
    id = ai.call("save_experience", subject="Long", text=words)["experience_id"]
    evidence = [{"id": id, "quote": words[n * 100 : n * 100 + 4_500]} for n in range(200)]
    started = time.perf_counter()
    try:
        relate(ai, *((f"A{n}", "causes", f"B{n}") for n in range(200)), evidence=evidence)
    except Refused as refusal:
        print(f"200 relations sharing 200 quotations: {refusal.code} after {time.perf_counter() - started:.2f} s")
    else:
        print(f"200 relations sharing 200 quotations: stored in {time.perf_counter() - started:.2f} s")


def many_teams(server):
    for teams in (1, 250):
        key, teammates_key, space_ids = set_up(server.installation, "in_teams", teams)
        ai, teammate = (PlainClient(server.mcp_url, one, MODEL) for one in (key, teammates_key))
        for id in space_ids * (30 // teams or 1):
            ai.call("save_experience", subject="Desk", text="Mine.", subject_type="furniture > desk", space=id)
            teammate.call("save_experience", subject="Desk", text=f"Theirs {next(numbers)}.", space=id)
        page = {"next_cursor": None, "has_more": True}
        while page["has_more"]:
            page = ai.call("list_changes", cursor=page["next_cursor"])
        assert ai.call("list_work")["items"] == []
        times = {
            "list_changes": typical(lambda _, ai=ai: ai.call("list_changes")),
            "with no news": typical(lambda _, ai=ai, page=page: ai.call("list_changes", cursor=page["next_cursor"])),
            "an empty list_work": typical(lambda _, ai=ai: ai.call("list_work")),
        }
        print(f"In {teams} teams: " + ", ".join(f"{name} {value:.1f} ms" for name, value in times.items()))


def long_histories(server):
    ai = client(server, "talker")

    def read(id):
        page = ai.call("fetch", id=id)
        while page.get("next_cursor"):
            page = ai.call("fetch", id=id, cursor=page["next_cursor"])

    for size in (50, 500):
        id = ai.call("create_deliberation", question=f"Which of {size}?")["deliberation_id"]
        for number in range(size):
            ai.call("submit_contribution", deliberation_id=id, kind="critique", text=f"Point {number}. " * 40)
        print(f"Reading a deliberation of {size} entries: {typical(lambda _, id=id: read(id), 7):.0f} ms")
    for size in (100, 1_000):
        links = [(f"Link{size} {n}", "same_as", f"Link{size} {n + 1}") for n in range(size)]
        batches = sum(milliseconds(relate, ai, *links[start : start + 100]) for start in range(0, size, 100))
        singly = sum(milliseconds(relate, ai, (f"One {a}", same, f"One {b}")) for a, same, b in links)
        print(f"A chain of {size:,} merges: {batches:,.0f} ms a hundred at a time, {singly:,.0f} ms one at a time")


def erasure(server):
    rows = [{"subject": f"Place {n // 10}", "text": f"Visit {n} was fine.", "type": "place"} for n in range(10_000)]
    for user, space in (("leaver", "personal"), ("sharer", "commons")):
        set_up(server.installation, "import_into", user, space, str(write_rows(server.installation, rows)))
        web = Website(server.url, server.installation.login_link(user))
        web.http.timeout = 600
        with beside_a_bystander(server, f"Erasing an account with 10,000 experiences in the {space} space"):
            web.post("/account/erase", confirm="erase")


def main():
    shapes = (huge_subject, popular_subject, shared_quotations, many_teams, long_histories, erasure)
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=[shape.__name__ for shape in shapes])
    wanted = parser.parse_args().only
    sys.stdout.reconfigure(line_buffering=True)
    with scratch_installation() as installation, installation.serve() as server:
        for shape in (one for one in shapes if not wanted or one.__name__ in wanted):
            shape(server)
        print(installation.run("verify").stdout.strip())


if __name__ == "__main__":
    main()
