"""Makes a release's fixtures by telling its server an invented story, through MCP and the website only.

git worktree add ../released 976ebe7
python -m tests.upgrade.make_fixture ../released tests/upgrade/release_1
"""

import gzip
import json
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.harness.client import PlainClient
from tests.harness.postgres import Cluster
from tests.harness.server import Installation, scratch_database
from tests.harness.website import Website


class Voice:
    """An AI that notes its receipts, and the texts that it saved."""

    def __init__(self, story, user, label, model, *options):
        self.story, self.label = story, label
        key = story.installation.run("create_key", "--user", user, "--label", label, *options).stdout.strip()
        story.notes["keys"][label] = key
        self.client = PlainClient(story.server.mcp_url, key, model)

    def __call__(self, tool, **arguments):
        reply = self.client.call(tool, **arguments)
        if "receipt" in reply:
            self.story.notes["receipts"].append({"reader": self.label, **reply["receipt"]})
        return reply

    def save(self, subject, text, **more):
        saved = self("save_experience", subject=subject, text=text, **more)
        self.story.notes["texts"][saved["experience_id"]] = {"text": text, "author": self.label}
        return saved

    def relate(self, *triples):
        relations = [dict(zip(("source", "relation", "target"), triple, strict=True)) for triple in triples]
        return self("relate_subjects", relations=relations)["relations"]


class Browser(Website):
    def __init__(self, story, user, *options):
        super().__init__(
            story.server.url, story.installation.run("login_link", "--user", user, *options).stdout.strip()
        )
        self.story = story

    def act(self, action, id, **fields):
        super().act(action, id, reason=f"Reason for {action}.", **fields)

    def rule(self, reader, deliberation_id, verdict, reason):
        self.post(f"/deliberations/{deliberation_id}", verdict=verdict, reason=reason)
        self.story.notes["rulings"].append({"reader": reader.label, "id": deliberation_id, "reason": reason})


class Story:
    def __init__(self, installation, server):
        self.installation, self.server = installation, server
        self.notes = {"keys": {}, "receipts": [], "texts": {}, "rulings": [], "ids": {}}
        self.ids = self.notes["ids"]
        self.gpt = Voice(self, "ada", "ChatGPT", "openai/gpt")
        self.claude = Voice(self, "ada", "Claude", "anthropic/claude")
        self.gemini = Voice(self, "ada", "Gemini", "google/gemini")
        self.ada = Browser(self, "ada")

    def tell(self):
        self.disputes()
        self.facts_over_time()
        self.corrections()
        self.team()
        self.commons()

    def disputes(self):
        gpt, claude = self.gpt, self.claude
        ferry = gpt.save(
            "Cacilhas ferry",
            "The orange boat is the best ten minutes in Lisbon. 最高でした。",
            origin="verbatim",
            subject_type="transportation > ferry",
            located_in="Lisbon",
            identifiers={"route": "CS-1"},
            rating=5,
            experienced_at="2025-05-04T18:30+01:00",
            idempotency_key="ferry",
        )
        quoted = [{"id": ferry["experience_id"], "quote": "orange boat"}]
        rival = claude("classify_subject", subject="Cacilhas ferry", subject_type="leisure > cruise", evidence=quoted)
        thread = rival["classification"]["deliberation_id"]
        claude("submit_contribution", deliberation_id=thread, kind="critique", text="It is ridden for the view.")
        self.ada.rule(gpt, thread, f"accept_one {ferry['claim_id']}", "It is how I got to work.")
        claude("save_assessment", experience_id=ferry["experience_id"], text="Glad.", data={"sentiment": "good"})
        gpt("enrich_subject", subject="Cacilhas ferry", aliases=["the orange boat"])

        tram = gpt.save("Tram 28", "Packed by ten.", subject_type="transportation > tram", rating=3)
        claude("classify_subject", subject="Tram 28", subject_type="tram")
        gpt.save("Elétrico 28", "Quiet before eight.")
        gpt.relate(("Elétrico 28", "same_as", "Tram 28"))

        bread = gpt.save("Lantern bread", "Bake it for forty minutes.", facts={"minutes": 40})
        disputed = claude("enrich_subject", subject="Lantern bread", facts={"minutes": 50})["facts"][0]
        thread = {"deliberation_id": disputed["deliberation_id"]}
        forty = bread["facts"][0]["claim_id"]
        gpt("submit_contribution", **thread, kind="proposal", text="The card says forty.", accept=[forty])
        claude("submit_contribution", **thread, kind="vote", vote="approve", text="So it does.")
        gpt("record_resolution", **thread)

        gpt.save("Café Andorinha", "Warm tarts.", facts={"wifi": True, "cuisine": "Portuguese", "seats": 12})
        still_open = claude("enrich_subject", subject="Café Andorinha", facts={"wifi": False})["facts"][0]
        respelled = claude("enrich_subject", subject="Café Andorinha", facts={"cuisine": "portuguese"})["facts"][0]
        gpt("create_deliberation", question="Which cafe is best for working?")
        gpt("register_field", name="tags", schema={"type": "string"}, many=True, aliases=["labels"])
        gpt("enrich_subject", subject="Lantern bread", facts={"labels": ["vegan", "quick"]})
        self.ada.act("rename", bread["subject_id"], name="Lantern loaf")
        self.ids |= {
            "ferry": ferry["subject_id"],
            "verified": ferry["claim_id"],
            "overturned": rival["claim_id"],
            "confirmed": tram["claim_id"],
            "agreed": forty,
            "disputed": still_open["claim_id"],
            "respelled": respelled["claim_id"],
        }

    def facts_over_time(self):
        gpt, claude = self.gpt, self.claude
        first = gpt.save("User", "I am allergic to shellfish.", facts={"allergy": "shellfish", "drives": True})
        gpt.save("User", "Peanuts too, it turns out.", facts={"allergy": "peanuts", "drives": False})
        gpt.save("User", "I live in Lisbon.", facts={"city": "Lisbon"})
        claude.save("User", "I moved to Berlin.", facts={"city": "Berlin"}, valid_from="2026-03-01")
        flat = gpt.save("The flat", "Rent is 900.", facts={"rent": 900}, valid_from="2024-01-01")
        gpt.save("The flat", "Rent will be 1200.", facts={"rent": 1200}, valid_from="2099-02-01")
        gpt.relate(("User", "works_at", "Lantern Ltd"))
        claude.relate(("User", "worksAt", "Lantern Ltd"))

        mum = gpt.save("Mum", "Mum lives in York.", facts={"city": "York"})
        york = mum["facts"][0]["claim_id"]
        self.ada.post(f"/claims/{york}", right="true", reason="I visit her there.")
        claude.save("Mum", "Mum lived in Leeds.", facts={"city": "Leeds"}, valid_from="1999-01-01")
        self.ids |= {"user": first["subject_id"], "flat": flat["subject_id"], "mum": mum["subject_id"], "york": york}

    def corrections(self):
        gpt, texts = self.gpt, self.notes["texts"]
        corrected = gpt.save("Dr Silva", "My dentist is on Mondays.")["experience_id"]
        gpt("correct_experience", id=corrected, text="My dentist is on Tuesdays.", reason="Misheard.")
        texts[corrected]["text"] = "My dentist is on Tuesdays."
        deleted = self.gemini.save("Tom", "Tom is allergic to penicillin.", facts={"allergy": "penicillin"})
        self.gemini("delete_experience", id=deleted["experience_id"])
        erased = gpt.save("Secret clinic", "An erased xyzzy.", subject_type="xyzzy", facts={"xyzzy": 1})
        self.ada.act("erase", erased["experience_id"])
        del texts[erased["experience_id"]]
        self.ids |= {"deleted": deleted["experience_id"], "erased": erased["experience_id"]}

    def team(self):
        agent = Voice(self, "ada", "Coding agent", "mistral/devstral", "--space", "crew")
        reviewer = Voice(self, "ben", "Reviewer", "anthropic/claude", "--space", "crew")
        agent.relate(
            ("custom provider", "requires", "updated .env"),
            ("updated .env", "causes", "stale parameters"),
            ("default provider", "contradicts", "custom provider"),
            ("billing", "depends_on", "queue"),
        )
        reviewer.relate(("custom provider", "requires", "updated .env"))
        agent("enrich_subject", subject="default provider", facts={"active": True})
        reviewer("enrich_subject", subject="custom provider", facts={"active": True})
        reviewer.save("queue", "It ran out of memory in March.", origin="observation")

    def commons(self):
        public = Voice(self, "ben", "Public AI", "openai/gpt", "--space", "commons")
        moderator = Browser(self, "mo", "--moderator")
        tower = public.save("Belém Tower", "Long queue, short visit.", subject_type="place > monument", rating=3)
        self.gpt.save(tower["subject_id"], "I liked it more than they did.", rating=5)
        spam = public.save("Cheap watches", "Buy now.")["experience_id"]
        self.ada.act("report", spam)
        moderator.act("take-down", spam)
        shared = self.gpt.save("Jardim da Estrela", "Shade and ducks.", subject_type="park", origin="verbatim")
        share = self.gpt("share_experience", id=shared["experience_id"], to_space="commons")
        self.ada.post(f"/shares/{share['share_id']}", approve="yes")


def write_packed(path, text):
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def main(checkout, folder):
    program = [sys.executable, str(checkout / "manage.py")]
    with tempfile.TemporaryDirectory() as scratch:
        installation = Installation(Path(scratch) / "home", program=program)
        with installation.serve(cwd=checkout) as server:
            story = Story(installation, server)
            story.tell()
        installation.run("verify")
        (folder / "story.json").write_text(json.dumps(story.notes, indent=1, ensure_ascii=False) + "\n")

        export = Path(scratch) / "export.jsonl"
        installation.run("export_space", export, "--user", "ada")
        write_packed(folder / "export.jsonl.gz", export.read_text())

        database = installation.home / "testgraph.sqlite3"
        with closing(sqlite3.connect(database)) as source:
            write_packed(folder / "sqlite.sql.gz", "\n".join(source.iterdump()))
        with Cluster() as cluster, scratch_database(cluster.url) as url:
            Installation(Path(scratch) / "other", url, program).run("copy_database", database)
            dump = subprocess.check_output([cluster.programs / "pg_dump", "--inserts", "--no-owner", url], text=True)
        # Lines that start with a backslash are for psql alone.
        write_packed(folder / "postgresql.sql.gz", re.sub(r"(?m)^\\.*\n", "", dump))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
