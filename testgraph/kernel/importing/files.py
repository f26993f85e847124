"""Reading files as people save them."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.importing.running import Skipped
from testgraph.kernel.limits import MAX_REQUEST_BYTES
from testgraph.kernel.text import predicate_key

MAX_LINE = MAX_REQUEST_BYTES
MAX_WHOLE_FILE = 100 * 1024 * 1024
MAX_COLUMNS = 200
HEADER_WITHIN = 30
SEPARATORS = ",;\t|"
csv.field_size_limit(MAX_LINE)


def bad_file(message: str) -> Refusal:
    return Refusal(Code.INVALID_INPUT, f"{message} Nothing was imported.")


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], IO[bytes]]
    encoding: str = ""

    @classmethod
    def at(cls, path: str | Path, encoding: str = "") -> "Source":
        if Path(path).is_fifo() or Path(path).is_char_device():
            raise bad_file(f"{path} is a pipe, and a file is read twice: once to check it. Save it first.")
        return cls(Path(path).name, lambda: Path(path).open("rb"), encoding)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        try:
            with self.open() as raw, io.TextIOWrapper(raw, self.encoding or "utf-8", newline="") as text:
                yield text
        except UnicodeError:
            raise bad_file(
                f"{self.name} is not in the {self.encoding or 'UTF-8'} encoding. Name its encoding with --encoding, "
                "such as cp1252, utf-16 or cp932."
            ) from None
        except LookupError as error:
            if type(error) is not LookupError:
                raise
            raise bad_file(f"--encoding {self.encoding} is not a text encoding that Python knows.") from None

    def lines(self, limit: int = MAX_LINE) -> Iterator[str]:
        with self.text() as text:
            for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
                if len(line) > limit:
                    message = f"Line {number} of {self.name} is over the limit of {limit >> 20} MB."
                    raise Refusal(Code.LIMIT_EXCEEDED, message)
                if number == 1 and "\0" in line[:4]:  # UTF-16 without its mark is valid UTF-8
                    raise UnicodeError
                yield line.removeprefix("\ufeff") if number == 1 else line

    def first_characters(self) -> str:
        with self.text() as text:
            return text.read(10_000).lstrip("\ufeff").lstrip()

    def whole(self) -> str:
        with self.text() as text:
            content = text.read(MAX_WHOLE_FILE + 1)
        if len(content) > MAX_WHOLE_FILE:
            raise Refusal(
                Code.LIMIT_EXCEEDED, f"{self.name} is over the limit of 100 MB for a file that is read whole."
            )
        return content.removeprefix("\ufeff")

    def json(self) -> Any:
        try:
            return json.loads(self.whole())
        except (ValueError, RecursionError) as error:
            raise bad_file(f"{self.name} is not valid JSON: {error}.") from None

    def json_lines(self, limit: int = MAX_LINE) -> Iterator[tuple[int, dict[str, Any]] | Skipped]:
        for number, line in enumerate(self.lines(limit), 1):
            if line.strip():
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError):
                    record = None
                yield (number, record) if isinstance(record, dict) else Skipped(number, "not a JSON object")


@lru_cache(maxsize=1_000)
def column_key(header: str) -> str:
    return re.sub("_+", "_", predicate_key(header)).strip("_")


class Table:
    """A delimited file. Its header is the first row that, under some separator, has the required columns."""

    def __init__(self, source: Source, required: Mapping[str, Sequence[str]], advice: str = "") -> None:
        """`required` maps each column to the names it may go by, best first."""
        self.source = source
        top = list(islice(source.lines(), HEADER_WITHIN))
        for self.header_line, line in enumerate(top):
            for self.separator in SEPARATORS:
                self.columns = [
                    column_key(cell)
                    for cell in next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
                ]
                if all(self.find(names) for names in required.values()):
                    self._check_columns()
                    return
        if not any(map(str.strip, top)):
            raise bad_file(f"{source.name} is empty.")
        wanted = " and ".join(names[0] for names in required.values())
        raise bad_file(f"{source.name} has no header row with the columns {wanted}. {advice}".strip())

    def find(self, names: Sequence[str]) -> str | None:
        return next((column_key(name) for name in names if column_key(name) in self.columns), None)

    def rows(self) -> Iterator[tuple[int, dict[str, str]] | Skipped]:
        """Each row with the line that it starts on. Blank rows are left out."""
        reader = csv.reader(
            islice(self.source.lines(), self.header_line + 1, None),
            delimiter=self.separator,
            strict=True,
            skipinitialspace=self._is_padded(),
        )
        start = self.header_line + 2
        try:
            for cells in reader:
                if any(map(str.strip, cells[len(self.columns) :])):
                    yield Skipped(start, "more cells than the header has; a separator in a text needs quotes")
                elif any(map(str.strip, cells)) and [column_key(cell[:300]) for cell in cells[:2]] != self.columns[:2]:
                    yield start, dict(zip(self.columns, chain(cells, [""] * len(self.columns)), strict=False))
                start = self.header_line + 2 + reader.line_num
        except csv.Error as error:
            raise bad_file(
                f"The row at line {start} of {self.source.name} is broken ({error}). Check its quotes."
            ) from None

    def _is_padded(self) -> bool:
        return f"{self.separator} " in next(islice(self.source.lines(), self.header_line, None))

    def _check_columns(self) -> None:
        named = [column for column in self.columns if column]
        if len(named) > MAX_COLUMNS:
            raise Refusal(Code.LIMIT_EXCEEDED, f"{self.source.name} is over the limit of {MAX_COLUMNS} columns.")
        if repeated := [column for column in named if named.count(column) > 1]:
            raise bad_file(f"{self.source.name} has two columns named {repeated[0]}. Rename one.")
        self.columns = [column or f"column_{position}" for position, column in enumerate(self.columns, 1)]
