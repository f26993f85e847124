"""Times as people give them: a year, a month, a day, or an instant with its offset. Each is kept as ISO text."""

import re
from datetime import MAXYEAR, UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

_CALENDAR = re.compile(r"(\d{4})(?:[-/.](\d{1,2})(?:[-/.](\d{1,2}))?)?", re.ASCII)
_YEAR, _MONTH, _DAY = len("2026"), len("2026-03"), len("2026-03-01")
_LENGTH = {_YEAR: relativedelta(years=1), _MONTH: relativedelta(months=1), _DAY: relativedelta(days=1)}
_EXPECTED = "must be an ISO 8601 date or time, such as 2026, 2026-03, 2026-03-01 or 2026-03-01T09:00+09:00"


class Span(NamedTuple):
    """`end` is the first instant after it. A date has no time zone, so it is read in UTC."""

    start: datetime
    end: datetime


def read_moment(value: Any) -> str:
    """The one spelling of a time, at the precision given. Raises ValueError."""
    if isinstance(value, bool) or not isinstance(value, (str, int, date)):
        raise ValueError(_EXPECTED)
    text = str(value).strip()
    try:
        if calendar := _CALENDAR.fullmatch(text):
            moment = "-".join(part.zfill(2) for part in calendar.groups() if part)
        elif len(text) <= _DAY:
            moment = date.fromisoformat(text).isoformat()
        else:
            moment = moment_of(datetime.fromisoformat(text))
        span_of(moment)
    except (ValueError, OverflowError):
        raise ValueError(_EXPECTED) from None
    return moment


def moment_of(instant: datetime) -> str:
    aware = instant if instant.tzinfo else instant.replace(tzinfo=UTC)
    return aware.isoformat().replace("+00:00", "Z")


def moment_or_day(instant: datetime) -> str:
    """For a time that was stored or read without its precision. Midnight UTC stands for a day."""
    return moment_of(instant).removesuffix("T00:00:00Z")


def is_instant(moment: str) -> bool:
    return len(moment) > _DAY


@lru_cache(maxsize=10_000)
def span_of(moment: str) -> Span:
    if is_instant(moment):
        instant = datetime.fromisoformat(moment).astimezone(UTC)
        return Span(instant, instant)
    start = datetime.fromisoformat(f"{moment}-01-01"[:_DAY]).replace(tzinfo=UTC)
    if start.year == MAXYEAR:  # "9999-12-31" is a common way to say never
        return Span(start, start)
    return Span(start, start + _LENGTH[len(moment)])


def start_of(moment: str) -> datetime:
    return span_of(moment).start


def stop_of(until: str) -> datetime:
    """When something that holds until then stops: as that day begins, or as that month or year ends."""
    return span_of(until).start if len(until) >= _DAY else span_of(until).end


def last_instant_of(moment: str) -> datetime:
    start, end = span_of(moment)
    return max(start, end - timedelta(microseconds=1))


def days_of(moment: str) -> tuple[date, date]:
    """The first and the last day, where the person was."""
    if is_instant(moment):
        day = date.fromisoformat(moment[:_DAY])
        return day, day
    return start_of(moment).date(), last_instant_of(moment).date()


def short(moment: str) -> str:
    """Without the time of day."""
    return moment[:_DAY]
