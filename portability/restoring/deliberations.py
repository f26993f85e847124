"""Putting restored deliberations on their questions, and keeping open those that were open."""

from datetime import datetime
from typing import Any

from django.db.models import Q

from deliberation.debate.lifecycle import close, open_missing_deliberations
from deliberation.models import ERASED_KIND, Claim, Deliberation, Question
from portability.restoring.reading import Export
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.ids import new_id


def attach_to_questions(write: Write, deliberations: list[Any]) -> None:
    homes = _questions_of(deliberations)
    for one in deliberations:
        if one.on_question and not one.answer_id:  # a merge or an erasure has emptied its question
            id = new_id("qst")
            sql.insert([Question(id=id, space_id=one.space_id, kind=ERASED_KIND, key=id, about=id, status="retired")])
            one.question_id = id
        elif one.on_question:
            one.question_id = homes[one.answer_id]
        if not one.closed_at and _running_beside(one).exists():
            one.closed_at, one.ending = write.now, Deliberation.Ending.NO_LONGER_IN_CONFLICT


def reopen_what_the_import_closed(write: Write, export: Export, started_at: datetime) -> None:
    """On the way from one export's state to the next, a dispute can end and begin again. Its thread is the same."""
    open_there = (export.row(line) for _, line in export.lines("deliberation") if not line["closed_at"])
    homes: dict[str, str | None] = {}
    for rows in sql.batches(open_there, 500):
        questions = _questions_of(rows)
        homes |= {row.id: questions.get(row.answer_id) for row in rows}
    stored = Deliberation.objects.filter(id__among=homes, space_id__within=[write.space.id])

    # The answers of one question can part on the way, and its thread go with the wrong ones.
    astray = [one for one in stored.filter(closed_at=None) if homes[one.id] not in (None, one.question_id)]
    left = {one.id: one.question_id or "" for one in astray}
    close(write, astray, Deliberation.Ending.NO_LONGER_IN_CONFLICT)

    for one in stored.filter(closed_at__gte=started_at).order_by("id"):
        one.question_id = homes[one.id] or one.question_id
        stand_ins = _running_beside(one).filter(opened_at__gte=started_at, contributions=None, resolutions=None)
        if stand_ins.delete()[0] or one.id in left or one.question_id in left.values():
            _reopen_unless_taken(one)
    for one in stored.filter(id__among=left, closed_at__isnull=False):
        _reopen_unless_taken(one)
    open_missing_deliberations(write, left.values())


def _reopen_unless_taken(one: Deliberation) -> None:
    if not _running_beside(one).exists():
        one.closed_at, one.ending = None, ""
        sql.update([one], ["question", "closed_at", "ending"])


def _questions_of(deliberations: list[Any]) -> dict[str, str]:
    answers = Claim.objects.filter(id__among={one.answer_id or "" for one in deliberations})
    return dict(answers.values_list("id", "question"))


def _running_beside(one: Deliberation) -> Any:
    same = Q(question_id=one.question_id) if one.question_id else Q(contradiction_id=one.contradiction_id or "")
    return Deliberation.objects.filter(same, space_id=one.space_id, closed_at=None)
