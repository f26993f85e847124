"""This process's copy of the vectors that it has searched lately, in blocks that are ready for arithmetic.

Every search compares the stamps of its copies with the database's, so it sees exactly the vectors of its snapshot.
"""

import hashlib
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from testgraph.textindex import queries
from testgraph.textindex.meaning import storing
from testgraph.textindex.meaning.vectors import inverse_lengths
from testgraph.textindex.models import Vector
from testgraph.textindex.queries import Stamp, VectorRow

KEPT_UNUSED_SECONDS = 3600


@dataclass(frozen=True)
class Block:
    """Some vectors of one space. All but `total` have one entry for each."""

    space_id: str
    numbers: np.ndarray
    kinds: np.ndarray
    groups: np.ndarray
    parts: list[str]
    matrix: np.ndarray
    inverse_lengths: np.ndarray
    total: np.ndarray  # the sum of the texts' unit vectors
    text_count: int

    @classmethod
    def of(cls, space_id: str, rows: Sequence[VectorRow]) -> "Block":
        numbers, kinds, groups, parts, packed = zip(*rows, strict=True)
        matrix = np.frombuffer(b"".join(packed), np.int8).reshape(len(rows), -1)
        inverses = inverse_lengths(matrix)
        is_text = np.array(kinds) == Vector.Kind.TEXT
        return cls(
            space_id,
            numbers=np.array(numbers, np.int32),
            kinds=np.array(kinds, np.int8),
            groups=np.array(groups, np.int64),
            parts=list(parts),
            matrix=matrix,
            inverse_lengths=inverses,
            total=(inverses * is_text) @ matrix,
            text_count=int(is_text.sum()),
        )


_copies: dict[tuple[str, int], tuple[Stamp, Block | None]] = {}
_last_used: dict[str, float] = {}
_lock = threading.Lock()


def group_number(group_id: str) -> int:
    """Rows of one group are about the same thing. A number stands for it, because numpy compares those quickly."""
    return int.from_bytes(hashlib.sha256(group_id.encode()).digest()[:7], "big") + 1


def load_blocks(stamps: Sequence[Stamp]) -> list[Block]:
    blocks = []
    with _lock:  # or each of many first searches would load the same blocks
        for stamp in stamps:
            key = stamp.space_id, stamp.block
            if key not in _copies or _copies[key][0] != stamp:
                first = stamp.block * storing.BLOCK_SIZE
                rows = queries.vectors_between(stamp.space_id, first, first + storing.BLOCK_SIZE)
                _copies[key] = stamp, Block.of(stamp.space_id, rows) if rows else None
            if block := _copies[key][1]:
                blocks.append(block)
        _last_used.update(dict.fromkeys({stamp.space_id for stamp in stamps}, time.monotonic()))
    return blocks


def drop_stale_blocks() -> None:
    """An erased vector must leave memory even if nobody searches its space again."""
    with _lock:
        held = dict(_copies)
        in_use = [space for space, used in _last_used.items() if used > time.monotonic() - KEPT_UNUSED_SECONDS]
    current = set(queries.stamps(in_use)) if held else set()
    with _lock:
        for key, copy in held.items():
            if copy[0] not in current and _copies.get(key) is copy:
                del _copies[key]
