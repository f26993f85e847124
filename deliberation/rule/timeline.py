"""When each statement of a fact or a relation holds. The order in which dated statements arrived plays no part."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from deliberation.rule.terms import Answer, Authority, Dating, Earlier, Position
from testgraph.kernel.moments import moment_of, span_of, start_of, stop_of

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, eq=False)
class Statement:
    """A voice's word that an answer holds at some time."""

    position: Position
    answer: Answer
    dating: Dating

    @property
    def saved(self) -> datetime:
        return self.position.at

    @cached_property
    def date(self) -> str:
        """The time for which it was said to hold. Empty if that is only its save."""
        if self.dating.valid_from:
            return self.dating.valid_from
        observed = self.dating.observed_at
        return observed if observed and start_of(observed) <= self.saved else ""

    @cached_property
    def time(self) -> datetime:
        return start_of(self.date) if self.date else self.saved

    @cached_property
    def stop(self) -> datetime | None:
        return stop_of(self.dating.valid_until) if self.dating.valid_until else None

    @cached_property
    def only_ends(self) -> bool:
        """It says when the value stopped, and not when it began."""
        return self.stop is not None and self.stop <= self.time

    @cached_property
    def says_it_changed(self) -> bool:
        if self.only_ends or self.dating.earlier == Earlier.STILL_HOLDS:
            return False
        return bool(self.dating.valid_from) or self.dating.earlier == Earlier.ENDED

    @cached_property
    def reach(self) -> datetime:
        """Undated statements that were saved before this are older than it.

        "From today" is newer than what was saved this morning, and `ended` speaks of all that was on record.
        """
        if not self.date or self.dating.earlier == Earlier.ENDED:
            return max(self.time, self.saved)
        return max(self.time, min(self.saved, span_of(self.date).end))


class End(NamedTuple):
    at: datetime
    date: str
    by: Statement | None = None  # None if a resolution ended it
    successor_id: str | None = None


class Spell(NamedTuple):
    """The time for which one statement holds."""

    statement: Statement
    end: End | None

    @property
    def start(self) -> datetime | None:
        """None if all that is known is that it held before its end."""
        return None if self.end and self.end.at <= self.statement.time else self.statement.time

    def covers(self, moment: datetime) -> bool:
        return (self.start or _LONG_AGO) <= moment and (self.end is None or moment < self.end.at)


class Timeline:
    def __init__(self, statements: Sequence[Statement], disputes: Collection[tuple[str, str]]) -> None:
        """`disputes` pairs a voice with each meaning that it calls wrong. It cannot also say that this one ended."""
        self.disputes = disputes
        starting = [one for one in statements if not one.only_ends]
        by_voice = defaultdict(list)
        for one in starting:
            if one.says_it_changed or one.answer.single:
                by_voice[one.position.voice].append(one)
        self.own = {voice: _Successors(own, newest_wins_ties=True) for voice, own in by_voice.items()}
        self.anyones = _Successors(filter(_ends_other_voices_values, starting))
        self.all = _Successors(starting)
        self.endings: dict[str, list[Statement]] = defaultdict(list)
        for one in statements:
            if one.stop:
                self.endings[one.answer.meaning].append(one)

    def end_of(self, statement: Statement, may_end: Callable[[Statement], bool] = lambda other: True) -> End | None:
        ends = [*self._stops(statement, may_end), *self._replacements(statement, may_end)]
        return min(ends, key=lambda end: (end.at, end.successor_id is None), default=None)

    def _stops(self, statement: Statement, may_end: Callable[[Statement], bool]) -> Iterable[End]:
        for ending in self.endings[statement.answer.meaning]:
            if ending.stop and _stops(ending, ending.stop, statement) and may_end(ending):
                yield End(ending.stop, ending.dating.valid_until, ending)

    def _replacements(self, statement: Statement, may_end: Callable[[Statement], bool]) -> Iterable[End]:
        if statement.only_ends:
            return

        def allowed(later: Statement) -> bool:
            return (later.position.voice, statement.answer.meaning) not in self.disputes and may_end(later)

        others = self.all if statement.dating.yields else self.anyones
        for successors in filter(None, (self.own.get(statement.position.voice), others)):
            if later := successors.first_after(statement, allowed):
                yield End(later.time, later.date or moment_of(later.saved), later, later.answer.id)


def _stops(ending: Statement, stop: datetime, statement: Statement) -> bool:
    if ending is statement:
        return True
    if ending.position.voice != statement.position.voice and ending.dating.authority < Authority.EVIDENCE:
        return False
    return statement.time < stop or (not statement.date and statement.saved < ending.saved)


def _ends_other_voices_values(statement: Statement) -> bool:
    if statement.says_it_changed:
        return statement.dating.authority >= Authority.EVIDENCE
    return statement.answer.single and statement.dating.authority >= Authority.RELAYED


class _Successors:
    """Statements that replace older values, sorted, so that a long history costs no more than sorting it."""

    def __init__(self, statements: Iterable[Statement], *, newest_wins_ties: bool = False) -> None:
        def by_time(one: Statement) -> tuple[datetime, datetime]:
            wins_ties = one.dating.earlier == Earlier.ENDED or (newest_wins_ties and one.answer.single)
            return one.time, one.saved if wins_ties else _LONG_AGO

        statements = list(statements)
        self.after_dated = _Sorted(statements, by_time)
        self.after_undated = _Sorted(statements, lambda one: (one.reach, _LONG_AGO))

    def first_after(self, statement: Statement, allowed: Callable[[Statement], bool]) -> Statement | None:
        candidates = self.after_dated if statement.date else self.after_undated
        place = bisect_right(candidates.keys, (statement.time, statement.saved))
        while place < len(candidates.keys):
            later = candidates.statements[place]
            if later.answer.meaning == statement.answer.meaning:
                place = candidates.next_value[place]
            elif allowed(later):
                return later
            else:
                place += 1
        return None


class _Sorted:
    def __init__(self, statements: list[Statement], key: Callable[[Statement], tuple[datetime, datetime]]) -> None:
        self.statements = sorted(statements, key=lambda one: (key(one), one.answer.meaning))
        self.keys = [key(one) for one in self.statements]
        # For each place, the next one with another value.
        self.next_value = list(range(1, len(statements) + 1))
        for place in reversed(range(len(statements) - 1)):
            if self.statements[place].answer.meaning == self.statements[place + 1].answer.meaning:
                self.next_value[place] = self.next_value[place + 1]
