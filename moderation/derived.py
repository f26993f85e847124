"""Derived columns that follow from what moderators did."""

from django.db.models import Max

from deliberation.models import Stance
from moderation.models import Moderation


def derive_muted(stances: list[Stance]) -> None:
    acts = Moderation.objects.filter(target_id__among={stance.author_id for stance in stances})
    latest = acts.values_list("space_id", "target_id", "action").annotate(Max("created_at"))
    done_at = {(space_id, author_id, action): at for space_id, author_id, action, at in latest}
    for stance in stances:
        withdrawn = done_at.get((stance.space_id, stance.author_id, Moderation.Action.WITHDRAW_ALL), stance.created_at)
        restored = done_at.get((stance.space_id, stance.author_id, Moderation.Action.RESTORE_ALL), stance.created_at)
        stance.muted = withdrawn > max(stance.created_at, restored)
