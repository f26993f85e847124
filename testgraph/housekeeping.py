"""The server's background chores. Pruning bounds the tables that grow with traffic, but blindness needs sightings."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken

from accounts.models import ApprovedClient, Attempt, Invitation, LoginLink, OAuthConsent, Stash
from evidence.importers.uploads import forget_old_uploads
from testgraph.kernel import backlog
from testgraph.kernel.calllog import catch_up_unless_busy
from testgraph.kernel.locks import write_transaction
from testgraph.kernel.models import Call
from testgraph.kernel.scrubbing import try_to_scrub

logger = logging.getLogger(__name__)
PRUNE_EVERY = timedelta(hours=1)
SCRUB_EVERY = timedelta(seconds=3)
CATCH_UP_EVERY = timedelta(seconds=0.5)
CALLS_KEPT_FOR = timedelta(days=30)
MOST_CALLS = 1_000_000
UNUSED_REGISTRATIONS_KEPT_FOR = timedelta(days=7)
TOKENS_KEPT_FOR = timedelta(days=91)  # a day past the life of a refresh token
INVITATIONS_KEPT_FOR = timedelta(days=90)  # so that an old link can say what became of it
BATCH = 1_000
RunOnThread = Callable[[Callable[[], None]], Awaitable[None]]


async def keep_house(run: RunOnThread) -> None:
    chores = ((prune, PRUNE_EVERY), (try_to_scrub, SCRUB_EVERY), (catch_up, CATCH_UP_EVERY))
    await asyncio.gather(*(_repeat(chore, every, run) for chore, every in chores))


def catch_up() -> None:
    catch_up_unless_busy()
    backlog.take_over(CATCH_UP_EVERY.total_seconds())


def prune() -> dict[str, int]:
    now = timezone.now()
    # Each connection's latest call stays, as its "last used", and so does the count of what it was asked.
    later = Call.objects.filter(connection_id=OuterRef("connection_id"), at__gt=OuterRef("at"))
    overflow = (Call.objects.aggregate(last=Max("id"))["last"] or 0) - MOST_CALLS
    old_calls = Call.objects.filter(at__lt=now - CALLS_KEPT_FOR) | Call.objects.filter(id__lte=overflow)
    consents = OAuthConsent.objects.filter(created_at__lt=now - timedelta(days=1))
    stale: dict[str, QuerySet[Any]] = {
        "calls": old_calls.filter(Exists(later), asked=""),
        "attempts": Attempt.objects.filter(at__lt=now - timedelta(days=1)),
        "sign-in links": LoginLink.objects.filter(expires_at__lt=now),
        "invitations": Invitation.objects.filter(expires_at__lt=now - INVITATIONS_KEPT_FOR),
        "stashes": Stash.objects.filter(expires_at__lt=now),
        "sessions": Session.objects.filter(expire_date__lt=now),
        "authorization codes": Grant.objects.filter(expires__lt=now),
        "refresh tokens": RefreshToken.objects.filter(created__lt=now - TOKENS_KEPT_FOR),
        "access tokens": AccessToken.objects.filter(expires__lt=now).exclude(
            refresh_token__revoked__isnull=True, refresh_token__isnull=False
        ),
        "consents": consents.exclude(Exists(RefreshToken.objects.filter(token_family=OuterRef("token_family")))),
        "registrations": Application.objects.filter(created__lt=now - UNUSED_REGISTRATIONS_KEPT_FOR).exclude(
            client_id__in=ApprovedClient.objects.values("client_id")
        ),
    }
    return {name: _delete_in_batches(rows) for name, rows in stale.items()} | {"uploads": forget_old_uploads()}


def _delete_in_batches(rows: QuerySet[Any]) -> int:
    deleted = 0
    while ids := list(rows.values_list("pk", flat=True)[:BATCH]):
        with write_transaction():
            rows.model.objects.filter(pk__in=ids).delete()
        deleted += len(ids)
    return deleted


async def _repeat(chore: Callable[[], object], every: timedelta, run: RunOnThread) -> None:
    while True:
        await asyncio.sleep(every.total_seconds())
        await run(partial(_quietly, chore))


def _quietly(chore: Callable[[], object]) -> None:
    try:
        chore()
    except Exception:
        logger.exception("The chore %s failed; it will run again", chore.__name__)
        connection.close()
