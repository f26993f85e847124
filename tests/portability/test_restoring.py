"""A restore changes no status or identity, and carries erasures along, but only its own."""

import json
from importlib import import_module

import pytest
from django.apps import apps

from deliberation.models import Claim, Deliberation
from evidence.models import Experience, Subject
from evidence.operations.fetch import fetch
from moderation.operations import rulings, takedowns
from portability.account_erasure import erase_account
from portability.format import as_text
from taxonomy.models import TypeEdge
from testgraph.kernel.models import ImportedBatch, Space
from tests import world
from tests.cast import CLAUDE, GEMINI, GPT, Person, command, knowledge, refused, tables_holding
from tests.comparing import space_of
from tests.portability.pictures import Picture, another_server

WORD = "xyzzy"
SECRET = {"subject": f"Dr {WORD}", "text": f"Secret {WORD}.", "subject_type": f"clinic {WORD}", "facts": {WORD: WORD}}


@pytest.fixture
def copy(store):
    return Person("copy")


@pytest.fixture
def export(tmp_path):
    def export(*naming):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        command("export_space", path, *(naming or ("--user", "olive")))
        return path

    return export


def restore(file, user="copy", *options):
    output = command("import_space", file, "--user", user, *options)
    assert ", 0 skipped" in output
    return output


def identities(space):
    return Subject.objects.filter(space=space).values("canonical_id").distinct().count()


@pytest.fixture
def waiting_merge(owner, team, export):
    ai = owner.ai(GPT, team)
    ai.save("P", facts={"n": 1})
    ai.save("Q", facts={"n": 2})
    ai.relate(("P", "same_as", "Q"))
    return Claim.objects.get(kind="subject_merge").id


def test_a_teams_unapproved_merge_waits_in_a_personal_space_for_a_voice_there(waiting_merge, team, copy, export):
    restore(export("--space", "crew"))
    Picture(team).assert_same_as(copy.space)
    command("verify", "--rebuild")
    restore(export("--user", "copy"), "again")
    assert identities(copy.space) == identities(space_of("again")) == 2
    merge = Claim.objects.get(kind="subject_merge", space=copy.space).id
    ai = copy.ai(CLAUDE)
    ai.take_stance(claim_id=merge, stance="disagree")
    assert identities(copy.space) == 2
    ai.take_stance(claim_id=merge, stance="agree")
    assert identities(copy.space) == 1


def test_a_later_export_brings_the_merge_into_effect_and_an_older_one_leaves_it(
    waiting_merge, team, teammate, copy, export
):
    restore(older := export("--space", "crew"))
    teammate.ai(CLAUDE, team).take_stance(claim_id=waiting_merge, stance="agree")
    restore(export("--space", "crew"))
    assert "A later export" in restore(older)
    assert identities(copy.space) == 1


@pytest.mark.parametrize("pair", ["AB", "BA"])
def test_each_argument_keeps_its_question_when_a_later_export_undoes_a_merge(owner, gpt, claude, copy, export, pair):
    for name in "AB":
        gpt.save(name, subject_type=f"ferry {name}")
        claude.classify(name, f"bus {name}")
    gpt.save("C")
    merges = gpt.relate(("A", "same_as", "C"), ("B", "same_as", "C"))["relations"]
    restore(export())
    for name in pair:
        gpt.take_stance(claim_id=merges["AB".index(name)]["claim_id"], stance="withdraw")
    for thread in Deliberation.objects.filter(space=owner.space, closed_at=None):
        gpt.submit_contribution(deliberation_id=thread.id, kind="critique", text=f"On {about(thread)}")
    restore(export())
    threads = Deliberation.objects.filter(space=copy.space, closed_at=None)
    said = {about(one): [made.text for made in one.contributions.all()] for one in threads}
    assert said == {"A": ["On A"], "B": ["On B"]}


def about(thread):
    return Subject.objects.get(id=thread.question.about).name


def test_a_restored_teams_voices_go_on_counting(owner, team, teammate, copy, export):
    owner.ai(GPT, team).save("Cacilhas", subject_type="ferry")
    teammate.ai(CLAUDE, team).classify("Cacilhas", "ferry")
    owner.ai(GEMINI, team).classify("Cacilhas", "ferry")
    restore(export("--space", "crew"))
    copy.ai("meta/llama").classify("Cacilhas", "bus")
    statuses = Claim.objects.filter(space=copy.space, kind="classification").order_by("id")
    assert [claim.status for claim in statuses] == ["confirmed", "outvoted"]


def test_a_private_claim_does_not_start_to_change_what_was_in_the_commons(owner, gpt, stranger, copy, export):
    with another_server():
        gpt.save("Mine", subject_type="vehicle > boat")
        public = stranger.public_ai(CLAUDE)
        ferry = public.save("Ferry", subject_type="ship")
        gpt.set_type_relationship(source_type="boat", relation="same_as", target_type="ship")
        bus = public.save("Bus")
        mine = Subject.objects.get(name="Mine").id
        gpt.relate((mine, "same_as", ferry["subject_id"]))
        assert not TypeEdge.objects.exists()
        gpt.save(bus["subject_id"])
        file, before = export(), Picture(owner.space, with_commons=False)
    restore(file)
    before.assert_same_as(copy.space)
    assert not TypeEdge.objects.exists()
    assert identities(copy.space) == 2


def test_a_commons_edge_that_only_a_ruling_upholds_comes_along(owner, gpt, stranger, moderator, copy, export):
    with another_server():
        public = stranger.public_ai(CLAUDE)
        public.save("Ferry", subject_type="transport > ferry")
        edge = Claim.objects.get(kind="type_edge").id
        version = moderator.do(fetch, id=edge)["metadata"]["question"].get("version", "-")
        moderator.do(rulings.rule_on_claim, id=edge, version=version, right=True, reason="Yes.")
        public.take_stance(claim_id=edge, stance="withdraw")
        gpt.save("Mine", subject_type="ferry")
        file = export()
    restore(file)
    assert Claim.objects.get(kind="type_edge").status == "verified"
    assert copy.ai(GPT).titles(subject_type="transport") == ["Mine"]


def test_a_copy_that_comes_home_adds_only_what_is_new(owner, gpt, copy, export):
    gpt.save("Tram", "Packed.", "tram")
    secret = gpt.save_experience(**SECRET)
    restore(export())
    copy.ai(GPT).save("Tram", "Empty.")
    file = export("--user", "copy")
    owner.act("erase", secret["experience_id"])
    restore(file, "olive")
    texts = Experience.objects.filter(space=owner.space).values_list("current__text", flat=True)
    assert sorted(texts) == ["", "Empty.", "Packed."]
    assert gpt.titles() == ["Tram", "Tram"]


def test_a_later_export_erases_and_an_older_one_brings_nothing_back(owner, gpt, claude, copy, export):
    gpt.save("Tram", "Packed.", "tram")
    id = gpt.save_experience(**SECRET)["experience_id"]
    claude.save_assessment(experience_id=id, text=WORD)
    restore(older := export())
    restore(export("--user", "copy"), "again")
    owner.act("erase", id)
    newer, before = export(), knowledge()
    planned = restore(newer, "copy", "--dry-run")
    assert ("would be erased" in planned, knowledge()) == (True, before)
    assert restore(newer) == planned.replace("would be ", "")
    restore(export("--user", "copy"), "again")
    assert tables_holding(WORD) == []
    before = knowledge()
    for file in (older, newer):
        assert "erased," not in restore(file)
    assert knowledge() == before
    Picture(owner.space).assert_same_as(copy.space)


def test_the_erasure_of_a_whole_account_follows(owner, team, teammate, copy, export):
    owner.web.post("/account/name", {"name": WORD})
    teammate.ai(CLAUDE, team).save("Tram", "Hers.")
    world.fill(owner, owner.space, WORD)
    owner.ai(f"{WORD}/{WORD}", team).save_experience(**SECRET)
    restore(export("--space", "crew"))
    owner.do(erase_account)
    restore(export("--space", "crew"))
    assert tables_holding(WORD) == []
    assert copy.ai(GPT).titles() == ["Tram"]


def test_what_was_erased_here_stays_erased_when_it_was_revised_there(owner, gpt, copy, export):
    id = gpt.save("Tram", f"Packed {WORD}.")["experience_id"]
    restore(export())
    copy.act("erase", Experience.objects.get(space=copy.space).id)
    gpt.correct_experience(id=id, rating=2)
    gpt.save_assessment(experience_id=id, text=WORD)
    gpt.classify("Tram", "tram", evidence=[{"id": id, "quote": WORD}])
    restore(export())
    assert WORD not in export("--user", "copy").read_text()


def test_an_erasure_takes_nothing_that_was_made_here_and_says_what_it_left(owner, gpt, copy, export):
    id = gpt.save("Clinic", f"Secret {WORD}.", "clinic", facts={"floor": 2})["experience_id"]
    restore(export())
    ai = copy.ai(CLAUDE)
    assessment = ai.save_assessment(experience_id=Experience.objects.get(space=copy.space).id, text="My reading.")
    ai.save("Clinic", "My own visit.", facts={"floor": 2})
    owner.act("erase", id)
    output = restore(export())
    assert all(kept in output for kept in (assessment["assessment_id"], Subject.objects.get(space=copy.space).id))
    assert (tables_holding(WORD), tables_holding("My reading.")) == ([], ["evidence_assessment"])
    assert ai.titles("floor visit")[0] == "Clinic"
    assert Claim.objects.get(space=copy.space, kind="fact").holds


def forged(file, change):
    lines = [json.loads(line) for line in file.read_text().splitlines()][:-1]
    file.write_text("".join(as_text(change(lines))))
    return file


@pytest.mark.parametrize("victim", ["native", "another import", "another space"])
def test_a_file_erases_nothing_that_its_own_space_did_not_bring(owner, gpt, stranger, copy, export, victim):
    """It claims to be a part of the victim's space, in which that experience is blank."""
    with another_server():
        gpt.save("Tram", f"Packed {WORD}.")
        source = export()
    if victim == "another import":
        restore(source)
    else:
        (copy if victim == "native" else stranger).ai(GPT).save("Tram", f"Packed {WORD}.")
    holder = "sam" if victim == "another space" else "copy"

    def blanked(lines):
        for line in lines:
            if line["type"] in ("experience", "revision"):
                model = apps.get_model("evidence", line["type"])
                for values in (line["sealed"], line["state"]):
                    values.update({name: blank for name, blank in model.declaration.blanks.items() if name in values})
        return [
            lines[0] | {"part": True, "head": {"sequence": 0, "hash": ""}},
            *(one for one in lines[1:] if one["type"] != "ledger_entry"),
        ]

    restore(forged(export("--user", holder), blanked))
    assert Experience.objects.filter(space=space_of(holder), current__text=f"Packed {WORD}.").count() == 1


def test_an_import_from_before_origins_were_recorded_gets_its_erasures(owner, gpt, copy, export):
    id = gpt.save_experience(**SECRET)["experience_id"]
    restore(export())
    ImportedBatch.objects.all().delete()
    import_module("testgraph.kernel.migrations.0007_origins_of_earlier_imports").note_origins(apps, None)
    owner.act("erase", id)
    restore(export())
    assert tables_holding(WORD) == []


def test_a_share_that_was_taken_back_loses_its_name_in_the_copy_too(owner, team, teammate, copy, export):
    ai = owner.ai(f"x/{WORD}", team)
    saved = ai.save("Tram", f"Packed {WORD}.", "transport > tram", space="personal")
    ai.share_experience(id=saved["experience_id"], to_space="crew")
    teammate.ai(CLAUDE, team).save("Tram", "Hers.", "tram")
    restore(export("--space", "crew"))
    owner.act("erase", saved["experience_id"])
    for _ in range(2):
        restore(export("--space", "crew"))
        Picture(team).assert_same_as(copy.space)
    file = export("--user", "copy")
    assert WORD not in file.read_text()
    assert command("verify", file).startswith("OK")


def test_a_text_that_was_taken_down_stays_blocked_in_the_copy(owner, team, copy, export):
    text = "A long and unpleasant text."
    owner.do(takedowns.take_down, id=owner.ai(GPT, team).save("Tram", text)["experience_id"], reason="No.")
    restore(export("--space", "crew"), "copy", "--space", "new crew")
    with refused("FORBIDDEN", "took this text down"):
        copy.ai(GPT, Space.objects.get(name="new crew")).save("Tram", text)


def test_a_personal_spaces_merge_stays_in_effect_in_a_team(owner, gpt, copy, export):
    gpt.relate(("P", "same_as", "Q"))
    restore(export(), "copy", "--space", "new crew")
    command("verify", "--rebuild")
    assert identities(Space.objects.get(name="new crew")) == 1
