"""Keeping the voices that did not count in an exported commons from counting in a private space, where all do."""

from django.db.models import QuerySet

from deliberation.models import Stance
from moderation.derived import derive_muted
from moderation.models import Moderation
from portability.restoring.reading import Export
from testgraph.kernel import sql
from testgraph.kernel.context import Write

Action = Moderation.Action
REASON = "As its account counted in the commons that this was exported from."


def count_voices_as_before(write: Write, export: Export) -> None:
    """They are withdrawn, as the owner could do by hand, and can undo."""
    acts = Moderation.objects.filter(space_id=write.space.id, action__in=(Action.WITHDRAW_ALL, Action.RESTORE_ALL))
    # Counting again must not bring back what a moderator has withdrawn.
    may_come_back = _withdrawn_by(acts.filter(reason=REASON)) - _withdrawn_by(acts.exclude(reason=REASON))
    for _, line in export.lines("voice"):
        voice_id, counted = export.ids(line["id"]), line.get("counted")  # only an export of the commons says
        if counted and voice_id in may_come_back:
            write.create(Moderation, action=Action.RESTORE_ALL, target_id=voice_id, reason=REASON)
        elif counted is False and _is_heard(write.space.id, voice_id):
            write.create(Moderation, action=Action.WITHDRAW_ALL, target_id=voice_id, reason=REASON)


def _withdrawn_by(acts: QuerySet[Moderation]) -> set[str]:
    last_action = dict(acts.order_by("id").values_list("target_id", "action"))
    return {voice_id for voice_id, action in last_action.items() if action == Action.WITHDRAW_ALL}


def _is_heard(space_id: str, voice_id: str) -> bool:
    """Not by the stored `muted`, which does not yet follow the acts that this import has brought."""
    for stances in sql.in_batches(Stance.objects.filter(space_id__within=[space_id], author_id=voice_id)):
        derive_muted(stances)
        if not all(stance.muted for stance in stances):
            return True
    return False
