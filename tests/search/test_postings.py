"""Postings that a process keeps, and postings that move on while they are read."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from evidence.models import SubjectName
from testgraph.kernel.principal import COMMONS_ID
from testgraph.textindex import postings, writing
from testgraph.textindex.analyser import name_terms
from testgraph.textindex.corpus import Corpus
from testgraph.textindex.scoring import rank
from tests.cast import GPT


@pytest.fixture(autouse=True)
def all_packed_and_kept(monkeypatch):
    monkeypatch.setattr(writing, "MAX_PENDING_ROWS", 1)
    monkeypatch.setattr(postings, "KEPT_FROM_ROWS", 1)


def reads_postings(search):
    with CaptureQueriesContext(connection) as captured:
        search()
    return any("textindex_postings" in one["sql"] for one in captured)


def test_kept_postings_follow_every_change(gpt):
    first = gpt.save("One", "A quince.")["experience_id"]
    assert [reads_postings(lambda: gpt.search(query="quince")) for _ in range(2)] == [True, False]
    second = gpt.save("Two", "A quince and a fig.")["experience_id"]
    assert gpt.titles("quince") == ["One", "Two"]
    gpt.correct_experience(id=first, text="A fig.")
    assert (gpt.titles("quince"), gpt.titles("fig")) == (["Two"], ["One", "Two"])
    gpt.delete_experience(id=second)
    assert (gpt.titles("quince"), gpt.titles("fig")) == ([], ["One"])


def test_kept_counts_follow_a_change(owner, gpt):
    counts = []
    for name in ("Quince tree", "Quince jam"):
        gpt.save(name)
        counts += [Corpus(SubjectName, [owner.space.id]).row_counts({"qui", "jam"}) for _ in range(2)]
    assert counts == [{"qui": 1, "jam": 0}] * 2 + [{"qui": 2, "jam": 1}] * 2


def test_what_was_kept_in_a_write_that_failed_is_not_used(gpt):
    gpt.save("One", "A plum.")
    with transaction.atomic():
        gpt.save("Two", "A quince.")
        assert (gpt.titles("quince"), gpt.titles("fig")) == (["Two"], [])
        transaction.set_rollback(True)
    gpt.save("Three", "A fig.")
    assert (gpt.titles("quince"), gpt.titles("fig")) == ([], ["Three"])


def test_postings_larger_than_all_the_room_are_still_read(gpt, monkeypatch):
    monkeypatch.setattr(postings, "_kept", postings.Kept(10))
    gpt.save("One", "A quince.")
    assert (gpt.titles("quince"), len(postings._kept.values)) == (["One"], 0)


@pytest.mark.parametrize("kept_from", [1, 1_000])
def test_names_that_arrive_while_the_index_is_read_are_left_out(owner, monkeypatch, kept_from):
    """A write on PostgreSQL has no snapshot, and does not hold the commons' lock."""
    monkeypatch.setattr(postings, "KEPT_FROM_ROWS", kept_from)
    public, terms = owner.public_ai(GPT), dict.fromkeys(name_terms("Quince"), True)
    public.save("Quince tree")
    earlier = Corpus(SubjectName, [COMMONS_ID])
    public.save("Quince jam")
    assert rank(earlier, terms).best(5) == [(COMMONS_ID, 0)]
    assert len(rank(Corpus(SubjectName, [COMMONS_ID]), terms)) == 2
