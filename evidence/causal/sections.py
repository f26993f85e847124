"""Several lists that share one page and one cursor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.paging import PAGE_BUDGET, read_cursor, size_of, write_cursor

Found = TypeVar("Found")
View = TypeVar("View")


@dataclass
class Section(Generic[Found, View]):
    found: list[Found]
    views_of: Callable[[list[Found]], list[View]]
    most: int = MAX_BATCH  # on one page
    page: list[View] = field(default_factory=list)
    end: int = 0  # how many this page and the earlier ones hold


def fill_page(sections: Sequence[Section[Any, Any]], cursor: str | None) -> str | None:
    """Fill each section's page, and return the next cursor. The section that has had the least room goes next."""
    offsets = read_cursor(cursor, [0] * len(sections))
    waiting = {}
    for number, (section, offset) in enumerate(zip(sections, offsets, strict=True)):
        section.end = offset
        if found := section.found[offset : offset + section.most]:
            waiting[number] = section.views_of(found)
    used = [0] * len(sections)
    while waiting:
        number = min(waiting, key=used.__getitem__)
        view = waiting[number].pop(0)
        size = size_of(view) + 1
        fits = sum(used) + size <= PAGE_BUDGET or not any(used)  # the first always does, so that paging moves on
        if fits:
            sections[number].page.append(view)
            sections[number].end += 1
            used[number] += size
        if not fits or not waiting[number]:
            del waiting[number]
    is_cut = any(section.end < len(section.found) for section in sections)
    return write_cursor([section.end for section in sections]) if is_cut else None
