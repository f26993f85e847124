"""Letterboxd's export.

`reviews.csv` and `diary.csv` list viewings, and a reviewed one is in both. `ratings.csv` and `watched.csv` list films,
mostly the same ones again. So a film gets an experience for each viewing, and one more only for what those do not say.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from evidence.importers.base import Entries, GraphImporter, entries_from
from evidence.importers.items import Imported, Matching, Review, title
from evidence.importers.options import Options
from evidence.importers.rated import listed_in, rated
from testgraph.kernel.importing.files import bad_file
from testgraph.kernel.importing.ratings import Ratings
from testgraph.kernel.importing.tables import Cells, Table
from testgraph.kernel.importing.values import Dates, name_in, optional_name, whole_number, without_markup
from testgraph.kernel.text import digest, name_key

LETTERBOXD_COLUMNS = {name: [name] for name in ("name", "year", "letterboxd uri")}
FILES = ("reviews.csv", "diary.csv", "ratings.csv", "watched.csv")
VIEWING, FILM = "letterboxd:viewing:", "letterboxd:film:"
WATCHED = "Watched"  # starts the text of a viewing that has no review


class _OfLetterboxd(Matching):
    family = "letterboxd:"


class SameViewing(_OfLetterboxd):
    def older_version(self, review: Review, earlier: list[Imported], sources: set[str]) -> Imported | None:
        """A film that was only rated can have been logged since. The viewing then takes the rating's place."""
        new = review.experience
        began_as_film = [one for one in earlier if one.experience.source_ref.startswith(FILM)]
        logged = [one for one in began_as_film if _is_viewing(one) and one.said["experienced_at"] == new.experienced_at]
        bare = [one for one in began_as_film if not _is_viewing(one) and one.said["rating"] in (None, new.rating)]
        return super().older_version(review, earlier, sources) or next(iter([*logged, *bare]), None)

    def keeps_words(self, review: Review, older: Imported) -> bool:
        return review.experience.origin == "observation" and older.said["origin"] == "verbatim"


@dataclass(frozen=True)
class SameFilm(_OfLetterboxd):
    is_in_a_viewing: bool  # of this export

    def older_version(self, review: Review, earlier: list[Imported], sources: set[str]) -> Imported | None:
        bare = (one for one in earlier if not _is_viewing(one))
        return next((one for one in bare if review.experience.rating or not one.said["rating"]), None)

    def is_implied(self, review: Review, earlier: list[Imported]) -> bool:
        rating = review.experience.rating
        given = sorted(
            (str(one.said["experienced_at"] or ""), one.said["rating"]) for one in earlier if one.said["rating"]
        )
        return self.is_in_a_viewing or (bool(given) and given[-1][1] == rating if rating else bool(earlier))


def _is_viewing(one: Imported) -> bool:
    return one.said["origin"] == "verbatim" or one.said["text"].startswith(WATCHED)


class LetterboxdImporter(GraphImporter):
    name, source, format = "import_reviews", "Letterboxd", "a Letterboxd export"

    def __init__(self, tables: list[Table], options: Options) -> None:
        super().__init__()
        if "watchlist" in PurePosixPath(tables[0].source.name).name.lower():
            raise bad_file("A watchlist holds films that you have not seen. Give the zip, or its reviews.csv.")
        self.tables = sorted(
            tables, key=lambda one: [key not in one.headers for key in ("review", "watched_date", "rating")]
        )
        self.options = options
        self.is_export = len(tables) > 1  # one of its files alone may lack the latest date
        self.notes = list(dict.fromkeys(table.how_read() for table in tables))

    def entries(self) -> Entries:
        cells = (cell for table in self.tables for cell in table.column("date", "watched_date"))
        self.dates = Dates(cells, self.options.date_order)
        self.viewings: set[str] = set()
        self.latest: dict[str, tuple[str, float | None]] = {}  # by film: its last rating so far, with the day
        for table in self.tables:
            yield from entries_from(table.rows(), self._reviews)

    def _reviews(self, cells: Cells) -> Iterator[Review]:
        name, year = name_in(cells["name"], "Name"), optional_name(whole_number(cells["year"]), "Year")
        film, rating = digest(name_key(name), year), Ratings().read(cells.get("rating"))
        date = self.dates.read(cells.get("watched_date", "").strip() or cells.get("date"))
        stars, before = rating.stars if rating else None, self.latest.get(film)
        matching: Matching
        if "watched_date" in cells or "review" in cells:
            ref, matching = VIEWING + digest(film, cells["letterboxd_uri"].strip() or date), SameViewing()
            wordless = (
                f"{WATCHED}, and rated {rating} on Letterboxd." if rating else f"{WATCHED}, as logged on Letterboxd."
            )
            if ref in self.viewings:
                return
            self.viewings.add(ref)
        elif before and not rating:
            return
        else:
            ref, matching = (
                FILM + digest(film, date, stars),
                SameFilm(is_in_a_viewing=bool(before and before[1] == stars)),
            )
            wordless = f"Rated {rating} on Letterboxd." if rating else "Marked as watched on Letterboxd."
        if before is None or (stars and (not before[1] or date >= before[0])):
            self.latest[film] = date, stars
        tags = [name_in(tag, "tag") for tag in listed_in(cells.get("tags", ""))]
        said = rated(
            title(name, year),
            without_markup(cells.get("review", "")),
            rating,
            wordless=wordless,
            date=date,
            facts=({"year": int(year)} if year.isdecimal() else {}) | ({"tags": tags} if tags else {}),
            source="Letterboxd export",
            source_ref=ref,
        )
        yield Review(said, "film", matching=matching)
