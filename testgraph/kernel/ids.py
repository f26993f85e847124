"""Public ids: a prefix that names the kind of thing, the time, and random bits. They sort by age."""

import re
import secrets
import threading
import time
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from testgraph.kernel.moments import read_moment

ID_PATTERN = re.compile(r"([a-z]{3})_[0-9a-f]{22}")
_lock = threading.Lock()
_last = 0


def new_id(prefix: str) -> str:
    global _last
    millisecond = time.time_ns() // 1_000_000 << 44
    with _lock:
        _last = _last + 1 if _last >= millisecond else millisecond | secrets.randbits(43)
        return f"{prefix}_{_last:022x}"


def prefix_of(text: str) -> str | None:
    """The kind of id that the text is, or None for ordinary text."""
    match = ID_PATTERN.fullmatch(text)
    return match[1] if match else None


class KeyField(models.CharField):
    """Text that sorts by code point on both databases, and needs no second index for LIKE on PostgreSQL."""

    def __init__(self, *args: Any, max_length: int = 32, **kwargs: Any) -> None:
        super().__init__(*args, max_length=max_length, **kwargs)

    def db_type(self, connection: Any) -> str | None:
        if connection.vendor == "postgresql":
            return f'character varying({self.max_length}) COLLATE "C"'
        return super().db_type(connection)


class MomentField(KeyField):
    """A time at the precision given, as kernel/moments.py writes it, or nothing."""

    def __init__(self, *args: Any, max_length: int = 48, blank: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, max_length=max_length, blank=blank, **kwargs)

    def run_validators(self, value: Any) -> None:
        super().run_validators(value)
        if value and read_moment(value) != value:
            raise ValidationError("It is not a time in its one spelling.")
