"""A person's own reviews: a table, JSON Lines, or a Goodreads export."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from deliberation.rule import Dating
from evidence.importers.base import GraphImporter, Item, Review, entry_for
from evidence.recording import NewExperience
from evidence.stating import NO_TERMS
from evidence.subjects import Mention
from testgraph.kernel.errors import Refusal
from testgraph.kernel.importing.files import MAX_COLUMNS, Source, Table, bad_file, column_key
from testgraph.kernel.importing.running import Entry, Skipped, Unusable
from testgraph.kernel.importing.values import (
    Dates,
    Numbers,
    date_text,
    fact_in,
    name_in,
    rating_in,
    text_in,
    without_markup,
)
from testgraph.kernel.text import digest, name_key

COLUMNS = {
    "subject": ("subject", "name", "title", "item", "product", "place"),
    "text": ("text", "review", "review text", "comment", "notes", "note", "body"),
    "type": ("type", "subject type", "category"),
    "rating": ("rating", "stars", "my rating"),
    "date": ("date", "experienced at", "created at"),
    "context": ("context",),
}
ADVICE = "Name them with --subject-column and --text-column."
Cells = dict[str, Any]


def reviews_importer(
    source: Source, *, columns: dict[str, str], date_order: str = "", origin: str = "verbatim"
) -> GraphImporter:
    if not columns and not _is_json(source):
        try:
            return GoodreadsImporter(
                Table(source, {n: [n] for n in ("book id", "title", "my rating", "my review")}), date_order
            )
        except Refusal:
            pass  # the general reader says what is wrong, if anything is
    return ReviewsImporter(source, columns, date_order, origin)


class ReviewsImporter(GraphImporter):
    name = "import_reviews"

    def __init__(self, file: Source, columns: dict[str, str], date_order: str, origin: str) -> None:
        self.file, self.source, self.origin = file, file.name, origin
        self.names = {role: [columns[role]] if role in columns else names for role, names in COLUMNS.items()}
        required = {role: self.names[role] for role in ("subject", "text", *columns)}
        self.table = None if _is_json(file) else Table(file, required, ADVICE)
        if self.table is None:
            for role, names in required.items():
                if not any(
                    self._take(dict(row[1]), role) is not None for row in self._rows() if not isinstance(row, Skipped)
                ):
                    raise bad_file(f"No record in {file.name} has the key {names[0]}. {ADVICE}")
        cells = (cell for row in self._rows() if not isinstance(row, Skipped) for cell in row[1].values())
        self.read_fact = Numbers(cells).read if self.table else fact_in
        self.dates = Dates(
            (self._take(row[1], "date") for row in self._rows() if not isinstance(row, Skipped)), date_order
        )

    def entries(self) -> Iterator[Entry[Item] | Skipped]:
        for found in self._rows():
            try:
                yield found if isinstance(found, Skipped) else entry_for(found[0], self._review(found[1]))
            except Unusable as problem:
                yield Skipped(found[0], str(problem))  # type: ignore[index]

    def _rows(self) -> Iterator[tuple[int, Cells] | Skipped]:
        if self.table:
            yield from self.table.rows()
            return
        for found in _json_records(self.file):
            if isinstance(found, Skipped):
                yield found
            elif len(cells := {column_key(key): value for key, value in found[1].items()}) < len(found[1]):
                yield Skipped(found[0], "two keys are spellings of one name")
            else:
                yield (found[0], cells) if len(cells) <= MAX_COLUMNS else Skipped(found[0], f"over {MAX_COLUMNS} keys")

    def _take(self, cells: Cells, role: str) -> Any:
        return next((cells.pop(key) for key in map(column_key, self.names[role]) if key in cells), None)

    def _review(self, cells: Cells) -> Review:
        given = {role: self._take(cells, role) for role in COLUMNS}
        subject, text = name_in(given["subject"], "subject"), text_in(given["text"]).strip()
        context, subject_type = (
            name_in(given[role], role) if _filled(given[role]) else "" for role in ("context", "type")
        )
        rating, date = rating_in(given["rating"]), self.dates.read(given["date"])
        experience = NewExperience(
            subject=Mention(subject, context, is_a_title=True),
            text=text,
            origin=self.origin,
            rating=rating,
            date=date_text(date),
            facts={name_in(k, "column name"): self.read_fact(v) for k, v in cells.items() if _filled(v)},
            # A price that differs on a later visit has changed; it is not in dispute.
            terms=replace(NO_TERMS, dating=Dating(valid_from=date_text(date))),
            source=self.file.name[:300],
            source_ref=digest(name_key(subject), name_key(context), text, rating, date),
        )
        return Review(experience, subject_type)


class GoodreadsImporter(GraphImporter):
    name = "import_reviews"
    source = "Goodreads"
    FACTS = (
        "author",
        "additional_authors",
        "publisher",
        "number_of_pages",
        "year_published",
        "original_publication_year",
    )

    def __init__(self, table: Table, date_order: str) -> None:
        self.table, self.numbers = table, Numbers(())
        cells = (
            row[1].get(name)
            for row in table.rows()
            if not isinstance(row, Skipped)
            for name in ("date_read", "date_added")
        )
        self.dates = Dates(cells, date_order)

    def entries(self) -> Iterator[Entry[Item] | Skipped]:
        for found in self.table.rows():
            try:
                yield found if isinstance(found, Skipped) else entry_for(found[0], self._review(found[1]))
            except Unusable as problem:
                yield Skipped(found[0], str(problem))  # type: ignore[index]

    def _review(self, cells: Cells) -> Review:
        written, rating = without_markup(cells["my_review"]), rating_in(cells["my_rating"])
        shelf = cells.get("exclusive_shelf", "").strip().lower() or "read"
        if not written and not rating and shelf != "read":
            raise Unusable("on the to-read shelf" if shelf == "to-read" else "not finished, rated or reviewed")
        book_id = name_in(cells["book_id"], "Book Id")
        # Goodreads writes ISBNs as spreadsheet formulas, ="0439023483", to keep their leading zeros.
        isbns = {name: re.sub(r'[="\s]', "", cells.get(name, "")) for name in ("isbn", "isbn13")}
        identifiers = {"goodreads": book_id} | {
            n: isbn for n, isbn in isbns.items() if re.fullmatch(r"\d{9}[\dXx]|\d{13}", isbn)
        }
        text = (
            text_in(written)
            if written
            else f"Rated {rating:g} of 5 on Goodreads."
            if rating
            else "Marked as read on Goodreads."
        )
        experience = NewExperience(
            subject=Mention(name_in(cells["title"], "Title"), identifiers=identifiers, is_a_title=True),
            text=text,
            origin="verbatim" if written else "observation",  # the sentence above is not the person's
            rating=rating,
            date=date_text(self.dates.read(cells.get("date_read", "").strip() or cells.get("date_added"))),
            facts={name: self.numbers.read(cells[name]) for name in self.FACTS if _filled(cells.get(name))},
            source="Goodreads library export",
            source_ref=f"goodreads:{book_id[:100]}:{digest(text, rating)[:12]}",
        )
        return Review(experience, "book")


def _is_json(source: Source) -> bool:
    return bool(re.match(r'\{\s*["}]|\[\s*[{\]]', source.first_characters())) or source.name.lower().endswith(
        (".jsonl", ".ndjson")
    )


def _json_records(source: Source) -> Iterator[tuple[int, Cells] | Skipped]:
    if not source.first_characters().startswith("["):
        yield from source.json_lines()
        return
    for number, record in enumerate(source.json(), 1):
        yield (number, record) if isinstance(record, dict) else Skipped(number, "not a JSON object")


def _filled(cell: Any) -> bool:
    return cell is not None and not (isinstance(cell, str) and not cell.strip())
