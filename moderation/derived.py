"""Derived columns that follow from what moderators did."""

from django.db.models import Max

from deliberation.models import Relay, Stance
from moderation.models import Moderation


def derive_undone_relays(relays: list[Relay]) -> None:
    undone = _undone({relay.id for relay in relays})
    for relay in relays:
        relay.undone = relay.id in undone


def derive_set_aside(stances: list[Stance]) -> None:
    acts = Moderation.objects.filter(target_id__among={stance.author_id for stance in stances})
    latest = acts.values_list("space_id", "target_id", "action").annotate(Max("created_at"))
    done_at = {(space_id, author_id, action): at for space_id, author_id, action, at in latest}
    undone = _undone({stance.relay_id for stance in stances if stance.relay_id})
    for stance in stances:
        stance.undone = stance.relay_id in undone
        withdrawn = done_at.get((stance.space_id, stance.author_id, Moderation.Action.WITHDRAW_ALL), stance.created_at)
        restored = done_at.get((stance.space_id, stance.author_id, Moderation.Action.RESTORE_ALL), stance.created_at)
        stance.muted = withdrawn > max(stance.created_at, restored)


def _undone(relay_ids: set[str]) -> set[str]:
    acts = Moderation.objects.filter(target_id__among=relay_ids, action=Moderation.Action.UNDO)
    return set(acts.values_list("target_id", flat=True)) if relay_ids else set()
