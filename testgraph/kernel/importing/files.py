"""Reading files as people save them."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet
import ijson

from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.importing.running import Skipped
from testgraph.kernel.limits import MAX_REQUEST_BYTES

MAX_LINE = MAX_REQUEST_BYTES
MAX_WHOLE_FILE = 100 << 20
ENCODING_SAMPLE = 8 << 20
# What editors and Excel save, around the world.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "mac_roman"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
)
# A lone "£" or "½" fits many of them about equally, and then the commonest is the likeliest.
ODDS = {"Windows-1252": 1.6}


def bad_file(problem: str, option: str = "", field: str = "") -> Refusal:
    """`option` is the advice for someone at the command line, and `field` the same for the website."""
    message, plain = (" ".join(filter(None, [problem, advice, "Nothing was imported."])) for advice in (option, field))
    return Refusal(Code.INVALID_INPUT, message, plain=plain)


@dataclass(frozen=True)
class Source:
    """A file. One that is in a folder or an archive has its path there as its name."""

    name: str
    open: Callable[[], IO[bytes]]
    chosen_encoding: str = ""
    folder: str = ""  # the name of the one that it is in, where that is known

    @classmethod
    def at(cls, path: str | Path, encoding: str = "") -> "Source":
        if Path(path).is_fifo() or Path(path).is_char_device():
            raise bad_file(f"{path} is a pipe, and a file is read twice: once to check it. Save it first.")
        return cls(Path(path).name, lambda: Path(path).open("rb"), encoding, Path(path).resolve().parent.name)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @cached_property
    def encoding(self) -> str:
        if self.chosen_encoding:
            return self.chosen_encoding
        sample = self.first_bytes(ENCODING_SAMPLE)
        guesses = chardet.detect_all(
            sample, ignore_threshold=True, max_bytes=ENCODING_SAMPLE, include_encodings=ENCODINGS
        )
        found = max(guesses, key=lambda one: one["confidence"] * ODDS.get(one["encoding"] or "", 1))["encoding"]
        return "utf-8" if found in (None, "ascii") else found  # an accent may come after the sample

    def first_bytes(self, count: int) -> bytes:
        with self.binary() as raw:
            return raw.read(count)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with self.open() as raw:
                yield raw
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise bad_file(f"{self.name} is damaged ({error}). Download it again.") from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        try:
            with self.binary() as raw, io.TextIOWrapper(raw, self.encoding, newline="") as text:
                yield text
        except UnicodeError:
            raise bad_file(
                f"{self.name} is not text in the {self.encoding} encoding.",
                "If it is text, name its encoding with --encoding, such as cp1252, utf-16 or cp932.",
                "If it is text, name its encoding below, such as cp1252, utf-16 or cp932.",
            ) from None
        except LookupError as error:
            if type(error) is not LookupError:
                raise
            raise bad_file(f"{self.encoding} is not the name of a text encoding.") from None

    def lines(self, limit: int = MAX_LINE) -> Iterator[str]:
        with self.text() as text:
            for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
                if len(line) > limit:
                    message = f"Line {number} of {self.name} is over the limit of {limit >> 20} MB."
                    raise Refusal(Code.LIMIT_EXCEEDED, message)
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

    def json_items(self, path: str) -> Iterator[Any]:
        """Streams the values at an ijson path, such as `item` for those of a list. Only one is held at a time."""
        unfinished = 0

        def chunks(text: IO[str]) -> Iterator[bytes]:
            nonlocal unfinished
            chunk = text.read(1 << 16).removeprefix("\ufeff")
            while chunk:
                if (unfinished := unfinished + len(chunk)) > MAX_WHOLE_FILE:
                    raise Refusal(Code.LIMIT_EXCEEDED, f"A record in {self.name} is over the limit of 100 MB.")
                yield chunk.encode()
                chunk = text.read(1 << 16)

        with self.text() as text:
            try:
                for item in ijson.items(ijson.from_iter(chunks(text)), path):
                    unfinished = 0
                    yield item
            except ijson.JSONError as error:
                raise bad_file(f"{self.name} is not valid JSON: {str(error).splitlines()[0].rstrip('.')}.") from None
