"""The pieces of a row that each get a vector."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from testgraph.kernel.text import digest
from testgraph.textindex.models import Vector

# In bytes, because those follow the number of tokens more closely than characters do, whatever the script.
PASSAGE_BYTES = 800
MAX_HEADING = 200
# From the best place to cut a text to the worst.
_BREAKS = [regex.compile(pattern, regex.REVERSE) for pattern in (r"\n\s*\n", r"[.!?]\s|[。！？\n]", r"[\s、，]")]


class Passage(NamedTuple):
    kind: Vector.Kind
    part: str  # tells a row's passages apart: where one starts in its text, or the id of what it states
    text: str
    digest: str  # a vector is kept for as long as this stays the same


def text_passages(heading: str, text: str) -> list[Passage]:
    """Each has the heading, so that "It was too salty" still says what was."""
    passages = []
    for start, piece in _pieces(text):
        headed = f"{heading[:MAX_HEADING]}: {piece}" if heading else piece
        passages.append(Passage(Vector.Kind.TEXT, str(start), headed, digest(headed)))
    return passages


def first_piece(text: str) -> str:
    return text[:PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(text):
        piece = first_piece(text[start : start + PASSAGE_BYTES])
        if start + len(piece) < len(text):
            breaks = (pattern.search(piece, pos=len(piece) // 2) for pattern in _BREAKS)
            piece = piece[: next((found.end() for found in breaks if found), None)]
        if piece.strip():
            yield start, piece.strip()
        start += len(piece)
