"""Asking in passing: no AI calls `list_work` unprompted, so an ordinary reply may carry one question."""

import time
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Count

from deliberation.models import Claim
from evidence.models import Experience
from evidence.review import queries
from evidence.review.items import WorkItem
from evidence.review.queues import Queue, Waiting
from testgraph.kernel import journal
from testgraph.kernel.context import Read, Write
from testgraph.kernel.models import Call
from testgraph.kernel.principal import COMMONS_ID, Principal
from testgraph.kernel.spaces import distance
from testgraph.kernel.text import compact_json, shorten

ASKING = ("save_experience", "search", "recall")
ONE_IN = 5
MOST_TIMES = 2
MOST_BYTES = 570  # under 600 even for a client that adds spaces
MOST_TRIED = 5  # of a queue, since an item may not fit
LONGEST_EXCERPT, ROOMY_EXCERPT, SHORTEST_EXCERPT = 240, 80, 20
WHY = "Please check this with answer_work. You may answer: the evidence does not say"

# By connection and space: the ledger entry up to which nothing waited, and when that was noted.
# Forgetting it only costs a second look.
_quiet_until: dict[tuple[str, str], tuple[int, float]] = {}
MOST_REMEMBERED = 10_000


def question_in_passing(read: Read) -> WorkItem | None:
    """Call it last, when `read` knows all that the reply shows."""
    principal = read.principal
    heads = _spaces_with_news(read)
    if not heads or _was_asked_lately(principal):
        return None
    asked = Call.objects.filter(connection_id=principal.connection_id, asked__gt="").values("asked")
    dropped = set(asked.annotate(times=Count("id")).filter(times__gte=MOST_TIMES).values_list("asked", flat=True))
    revealed = set(Claim.objects.filter(id__among=read.shown).values_list("question_id", flat=True))
    for space_id in sorted(heads, key=lambda id: (distance(id, principal.default_space_id), id)):
        waits_for_later = False
        for queue in Waiting(read, space_id, in_passing=True, dropped=dropped).queues():
            rows = list(queue.rows().exclude(id__within=dropped).order_by("-id")[: len(revealed) + MOST_TRIED])
            waits_for_later |= any(row.id in revealed for row in rows)
            for row in [one for one in rows if one.id not in revealed][:MOST_TRIED]:
                if item := _ask(read, queue, row):
                    return item
        if not waits_for_later:
            _remember_quiet(principal, space_id, heads[space_id])
    return None


def _ask(read: Read, queue: Queue, row: Any) -> WorkItem | None:
    trial = Read(read.principal)  # only what is asked counts as shown
    items = queue.items(trial, row, WHY)
    if item := next((one for one in items if _may_be_shown(read, one) and _fit(one)), None):
        read.show(trial.shown - {other.question_id for other in items if other is not item})
        read.asked.append(item.question_id)
    return item


def _may_be_shown(read: Read, item: WorkItem) -> bool:
    """A private claim can rest on strangers' words, which nobody is handed unasked."""
    public = Experience.objects.filter(id__in=[one.id for one in item.evidence], space_id__within=[COMMONS_ID])
    return COMMONS_ID in read.principal.asked_in or not public.exists()


def _was_asked_lately(principal: Principal) -> bool:
    if any(
        entry["connection_id"] == principal.connection_id and entry["asked"] for entry in journal.read(journal.names())
    ):
        return True
    calls = Call.objects.filter(connection_id=principal.connection_id, operation__in=ASKING, outcome="ok")
    return any(calls.order_by("-at").values_list("asked", flat=True)[: ONE_IN - 1])


def _spaces_with_news(read: Read) -> dict[str, int]:
    """Those that another voice has spoken in since nothing waited there, each with its ledger's head."""
    principal, news = read.principal, {}
    for space_id in principal.asked_in:
        head = read.heads[space_id]
        quiet, noted = _quiet_until.get((principal.connection_id, space_id), (0, 0.0))
        if head == quiet or (head < quiet and noted >= read.began):  # a call beside this one has got further
            continue
        if head < quiet or queries.others_spoke_since(space_id, quiet, principal.connection_id):  # or it was reset
            news[space_id] = head
        else:
            _remember_quiet(principal, space_id, head)
    if isinstance(read, Write) and read.space.id in principal.asked_in - news.keys():  # its own entry is no news
        transaction.on_commit(partial(_remember_quiet, principal, read.space.id, read.sequence))
    return news


def _remember_quiet(principal: Principal, space_id: str, sequence: int) -> None:
    if len(_quiet_until) >= MOST_REMEMBERED:
        _quiet_until.clear()
    _quiet_until[principal.connection_id, space_id] = sequence, time.monotonic()


def _fit(item: WorkItem) -> bool:
    """Cut it to size, first by what says least. False if too little of the evidence would be left."""
    item.subject_id = item.claim_id = item.choices = item.schema_text = None
    if _excess(item) > 0:
        item.evidence = item.evidence[:1]
        item.types_in_use = item.types_in_use and item.types_in_use[:5]
    reason = item.reason
    for length in range(LONGEST_EXCERPT, SHORTEST_EXCERPT - 1, -10):
        if _excess(item) <= 0:
            return True
        if length < ROOMY_EXCERPT:
            item.types_in_use = None
        item.reason = reason and shorten(reason, length)
        for excerpt in item.evidence:
            excerpt.cut_to(length)
    return _excess(item) <= 0


def _excess(item: WorkItem) -> int:
    return len(compact_json(item.model_dump(exclude_none=True, by_alias=True)).encode()) - MOST_BYTES
