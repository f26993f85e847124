"""Telling that a product's export is older than one that was imported, so that it puts no value back."""

from datetime import datetime

from django.db.models import Max

from evidence.importers.items import Imported, Review
from evidence.models import Revision

OLDER = "a later export has changed it"
COMPARED = ("text", "rating", "experienced_at")


class ExportAge:
    """An export does not say when it was made. It lists everything, so its latest date stands in for that."""

    def __init__(self, first_id: str) -> None:
        self.first_id = first_id  # of the experiences that this run adds
        self.latest: datetime | None = None
        self._latest_imported: dict[str, datetime | None] = {}  # by source, as it was before this run

    def note(self, review: Review) -> None:
        self.latest = max(filter(None, [self.latest, review.experience.experienced_at]), default=None)

    def is_behind(self, review: Review, stored: Imported, voices: set[str]) -> bool:
        imported = self._latest_of(stored, voices)
        if self.latest and imported and self.latest != imported:
            return self.latest < imported
        return any(all(getattr(review.experience, name) == said[name] for name in COMPARED) for said in stored.replaced)

    def _latest_of(self, stored: Imported, voices: set[str]) -> datetime | None:
        experience = stored.experience
        if experience.source not in self._latest_imported:
            versions = Revision.objects.filter(
                experience__author_id__among=voices,
                experience__id__lt=self.first_id,
                experience__source=experience.source,
                space_id__within=[experience.space_id],
                author_id__within=voices,
            )
            self._latest_imported[experience.source] = versions.aggregate(latest=Max("experienced_at"))["latest"]
        return self._latest_imported[experience.source]
