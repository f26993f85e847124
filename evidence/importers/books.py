"""Goodreads' and StoryGraph's library exports."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from evidence.importers.base import Entries, GraphImporter, entries_from
from evidence.importers.items import SAME_REFERENCE, Imported, Matching, Review, title
from evidence.importers.options import Options
from evidence.importers.rated import left_out, listed_in, rated
from evidence.recording import NewExperience
from testgraph.kernel.importing.ratings import Ratings
from testgraph.kernel.importing.running import Unusable
from testgraph.kernel.importing.tables import Cells, Table
from testgraph.kernel.importing.values import Dates, Numbers, is_filled, name_in, text_in, whole_number, without_markup
from testgraph.kernel.limits import MAX_NAME
from testgraph.kernel.text import digest, name_key, shorten

GOODREADS_COLUMNS = {name: [name] for name in ("book id", "title", "my rating", "my review")}
STORYGRAPH_COLUMNS = {name: [name] for name in ("title", "authors", "read status", "star rating")}
_GOODREADS_LINK = re.compile(r"\[(?:b|bc|a|ai|book|bookcover|author|authorimage):([^|\]]{1,500})(?:\|[^\]]{0,2000})?\]")


@dataclass(frozen=True)
class SameBook(Matching):
    """Earlier releases ended a reference with a digest of the review."""

    family: str = field()

    def older_version(self, review: Review, earlier: list[Imported], sources: set[str]) -> Imported | None:
        return earlier[-1] if earlier else None


class _BooksImporter(GraphImporter):
    is_export = True
    name = "import_reviews"
    DATES: tuple[str, ...]
    FACTS: tuple[str, ...]
    READ: tuple[str, ...]

    def __init__(self, table: Table, options: Options) -> None:
        super().__init__()
        self.table, self.options, self.numbers = table, options, Numbers(())
        self.notes = [table.how_read(), *left_out(table.headers, (*self.DATES, *self.FACTS, *self.READ))]

    def entries(self) -> Entries:
        self.dates = Dates(self.table.column(*self.DATES), self.options.date_order)
        return entries_from(self.table.rows(), self.reviews)

    @abstractmethod
    def reviews(self, cells: Cells) -> Iterator[Review]: ...

    def date_of(self, cells: Cells) -> str:
        return self.dates.read(next(filter(is_filled, map(cells.get, self.DATES)), ""))

    def facts_of(self, cells: Cells, tags: list[str]) -> dict[str, object]:
        facts = {name: self.numbers.read(cells[name]) for name in self.FACTS if is_filled(cells.get(name))}
        return facts | ({"tags": [name_in(tag, "tag") for tag in tags]} if tags else {})


class GoodreadsImporter(_BooksImporter):
    source, format = "Goodreads", "a Goodreads export"
    DATES = ("date_read", "date_added")
    FACTS = (
        "author",
        "additional_authors",
        "publisher",
        "number_of_pages",
        "year_published",
        "original_publication_year",
    )
    READ = (
        *("book_id", "title", "my_rating", "my_review", "private_notes"),
        *("isbn", "isbn13", "bookshelves", "exclusive_shelf"),
    )

    def reviews(self, cells: Cells) -> Iterator[Review]:
        words, private = (_plain(cells.get(name, "")) for name in ("my_review", "private_notes"))
        rating, book_id = Ratings().read(cells["my_rating"]), name_in(whole_number(cells["book_id"]), "Book Id")[:100]
        shelf = cells.get("exclusive_shelf", "").strip().lower() or "read"
        book = title(
            name_in(cells["title"], "Title"), goodreads=book_id, **_isbns(cells.get("isbn"), cells.get("isbn13"))
        )
        about: dict[str, Any] = {"date": self.date_of(cells), "source": "Goodreads library export"}
        if words or rating or shelf == "read":
            shelves = [one for one in listed_in(cells.get("bookshelves", "")) if one.lower() != shelf]
            wordless = f"Rated {rating} on Goodreads." if rating else "Marked as read on Goodreads."
            ref = f"goodreads:{book_id}:"
            said = rated(
                book, words, rating, wordless=wordless, facts=self.facts_of(cells, shelves), source_ref=ref, **about
            )
            yield Review(said, "book", matching=SameBook(ref), older_ref=ref + digest(said.text, said.rating)[:12])
        elif not private:
            raise Unusable(_why_not(shelf))
        if private:
            note = NewExperience(book, text_in(private), "verbatim", source_ref=f"goodreads-note:{book_id}", **about)
            yield Review(note, "book", matching=SAME_REFERENCE, is_private=True)


class StoryGraphImporter(_BooksImporter):
    source, format = "StoryGraph", "a StoryGraph export"
    DATES = ("last_date_read", "date_added")
    FACTS = ("format", "moods", "pace")
    READ = ("title", "authors", "isbn/uid", "read_status", "star_rating", "review", "tags")

    def reviews(self, cells: Cells) -> Iterator[Review]:
        words, rating = without_markup(cells.get("review", "")), Ratings().read(cells["star_rating"])
        status = cells["read_status"].strip().lower() or "read"
        if not words and not rating and status != "read":
            raise Unusable(_why_not(status))
        name, authors = name_in(cells["title"], "Title"), shorten(" ".join(cells["authors"].split()), MAX_NAME)
        edition = cells.get("isbn/uid", "").strip()
        said = rated(
            title(name, authors and name_in(authors, "Authors"), **_isbns(edition)),
            words,
            rating,
            wordless=f"Rated {rating} on StoryGraph." if rating else "Marked as read on StoryGraph.",
            date=self.date_of(cells),
            facts=({"author": authors} if authors else {}) | self.facts_of(cells, listed_in(cells.get("tags", ""))),
            source="StoryGraph export",
            source_ref=f"storygraph:{digest(name_key(name), name_key(authors), edition.lstrip('0'))}",
        )
        yield Review(said, "book", matching=SAME_REFERENCE)


def _plain(text: str) -> str:
    return without_markup(_GOODREADS_LINK.sub(r"\1", text))


def _isbns(*cells: str | None) -> dict[str, str]:
    """Goodreads writes them as spreadsheet formulas, ="0439023483", to keep their leading zeros."""
    numbers = (re.sub(r'[="\s]', "", cell or "") for cell in cells)
    return {"isbn" if len(one) == 10 else "isbn13": one for one in numbers if re.fullmatch(r"\d{9}[\dXx]|\d{13}", one)}


def _why_not(shelf: str) -> str:
    return "on the to-read shelf" if shelf == "to-read" else "not finished, rated or reviewed"
