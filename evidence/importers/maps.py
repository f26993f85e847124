"""The reviews in a Google Takeout of Maps. Older files spell their keys as titles."""

from collections.abc import Iterator
from typing import Any

from evidence.importers.base import Entries, GraphImporter, entries_from, objects_in
from evidence.importers.items import SAME_REFERENCE, Review, title
from evidence.importers.rated import rated
from testgraph.kernel.importing.files import Source
from testgraph.kernel.importing.ratings import Ratings
from testgraph.kernel.importing.running import Unusable
from testgraph.kernel.importing.tables import column_key
from testgraph.kernel.importing.values import Dates, is_filled, name_in, optional_name, text_in
from testgraph.kernel.text import digest, name_key


class MapsImporter(GraphImporter):
    name, source, format = "import_reviews", "Google Maps", "Google Takeout's Maps reviews"
    is_export = True

    def __init__(self, file: Source) -> None:
        super().__init__()
        self.file, self.notes = file, [f"Encoding: {file.encoding}."]

    def entries(self) -> Entries:
        return entries_from(objects_in(self.file.json_items("features.item")), self._reviews)

    def _reviews(self, feature: dict[str, Any]) -> Iterator[Review]:
        said = _first(feature, "properties")
        place = _first(said, "location")
        if not is_filled(name := _first(place, "name", "business_name")):
            raise Unusable("Google left out the name of the place")
        name, address = name_in(name, "name"), optional_name(_first(place, "address"), "address")
        words = _first(said, "review_text_published", "review_comment")
        rating = Ratings().read(_first(said, "five_star_rating_published", "star_rating"))
        if not rating and not is_filled(words):
            raise Unusable("not rated or reviewed")
        # The address tells the branches of a chain apart. Without one, only the link does.
        link = "" if address else digest(str(_first(said, "google_maps_url")))[:16]
        experience = rated(
            title(name, address, google_maps=link),
            text_in(words) if is_filled(words) else "",
            rating,
            wordless=f"Rated {rating} on Google Maps.",
            date=Dates(()).read(_first(said, "date", "published")),
            facts={"address": address} if address else {},
            source="Google Maps reviews",
            source_ref=f"maps:{digest(name_key(name), name_key(address), link)}",
        )
        yield Review(experience, "place", matching=SAME_REFERENCE)


def _first(record: Any, *keys: str) -> Any:
    values = {column_key(key): value for key, value in record.items()} if isinstance(record, dict) else {}
    return next((values[key] for key in keys if key in values), None)
