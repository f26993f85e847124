import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from deliberation.models import Claim, Deliberation, Question, Stance
from evidence.models import Assessment, Experience, Revision, SearchRow, Subject, SubjectName
from taxonomy import tree
from taxonomy.models import TreeNode, TypeEdge
from testgraph.kernel.models import LedgerDetail, LedgerEntry
from testgraph.textindex import writing
from testgraph.textindex.models import Postings
from tests import world
from tests.cast import command


@pytest.fixture
def known(owner, monkeypatch):
    monkeypatch.setattr(writing, "MAX_PENDING_ROWS", 3)
    known = world.fill(owner, owner.space)
    tree.rebuild()
    assert command("verify").startswith("OK")
    return known


def complaints(*options):
    out = StringIO()
    with pytest.raises(CommandError, match="found"):
        call_command("verify", *options, stdout=out)
    return out.getvalue()


def drop(sequence):
    LedgerDetail.objects.filter(entry__sequence=sequence).delete()
    LedgerEntry.objects.filter(sequence=sequence).delete()


def swap():
    for old, new in ((2, 0), (3, 2), (0, 3)):
        LedgerEntry.objects.filter(sequence=old).update(sequence=new)


def drop_salts():
    for detail in LedgerDetail.objects.all():
        detail.seals = [[id, None] for id, _ in detail.seals]
        detail.save()


def plant():
    forged = Assessment.objects.get()
    forged.id = "asm_" + "1" * 22
    forged.save()


TAMPERING = {
    "entry 3 (": lambda: LedgerEntry.objects.filter(sequence=3).update(operation="nothing"),
    "follows entry 2": lambda: drop(3),
    "not its recorded head": lambda: drop(LedgerEntry.objects.count()),
    "does not follow from the entry before it": swap,
    "The revision rev_": lambda: Revision.objects.update(text="Awful."),
    "The stance stn_": lambda: Stance.objects.update(blind=False),
    "no erasure accounts": drop_salts,
    "is missing": lambda: Assessment.objects.all().delete(),
    "is in no ledger entry": plant,
}
DAMAGE = {
    "cached status": lambda: Claim.objects.filter(kind="classification").update(status="verified"),
    "cached status of qst_": lambda: Question.objects.filter(status="proposed").update(status="confirmed"),
    "cached name": lambda: Subject.objects.update(name="Renamed"),
    "cached current_id": lambda: Experience.objects.filter(current__number=2).update(
        current=Revision.objects.earliest("id")
    ),
    "cached live": lambda: Stance.objects.update(live=False),
    "cached key": lambda: SubjectName.objects.update(key="x"),
    "no open deliberation": lambda: Deliberation.objects.update(closed_at="2020-01-01T00:00Z"),
    "tree lacks the edge": lambda: TypeEdge.objects.all().delete(),
    "tree node": lambda: TreeNode.objects.filter(level=2).update(level=5),
    "search index is wrong": lambda: SearchRow.objects.filter(is_subject=False).delete(),
    "does not match its rows": lambda: Postings.objects.filter(term="xyzzi").delete(),
}


@pytest.mark.tampers
@pytest.mark.parametrize("named", TAMPERING)
def test_tampering_is_named_and_no_rebuild_hides_it(known, named):
    TAMPERING[named]()
    assert named in complaints()
    assert named in complaints("--rebuild")


@pytest.mark.parametrize("named", DAMAGE)
def test_damage_to_derived_data_is_named_and_can_be_rebuilt(known, named):
    DAMAGE[named]()
    assert named in complaints()
    assert command("verify", "--rebuild").startswith("OK")
    assert known["ais"][0].titles("very lovely", subject_type="travel xyzzy") == ["Cacilhas xyzzy"]


def test_a_clients_receipt_is_checked(known):
    receipt = known["receipt"]
    assert "holds the receipt" in command("verify", "--receipt", json.dumps(receipt))
    for change in ({"hash": "0" * 64}, {"sequence": 99}, {"id": "rcp_" + "1" * 22}):
        assert "not in the ledger" in complaints("--receipt", json.dumps(receipt | change))
