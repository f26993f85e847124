"""Facts' values as callers give them, and when two are the same."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_BATCH, MAX_TEXT
from testgraph.kernel.schema import Name
from testgraph.kernel.text import canonical_json, compact_json, digest, name_key, unspaced_key

LIST_MARK = "list:"  # starts the loose key of a list, so that a filter can find the lists and look inside them
NULL_VALUE = "a value is null. To end a fact, repeat it with valid_until"


def _checked_names_and_sizes(facts: dict[str, Any]) -> dict[str, Any]:
    if len(set(map(unspaced_key, facts))) < len(facts):
        raise ValueError("two of the names are spellings of one fact")
    for value in facts.values():
        if len(value if isinstance(value, str) else compact_json(value)) > MAX_TEXT:
            raise Refusal(Code.LIMIT_EXCEEDED, f"A value in facts is over the limit of {MAX_TEXT:,} characters.")
    return facts


def _without_nulls(facts: dict[str, Any]) -> dict[str, Any]:
    if None in facts.values():
        raise ValueError(NULL_VALUE)
    return facts


FactsOrNulls = Annotated[dict[Name, Any], Field(max_length=MAX_BATCH), AfterValidator(_checked_names_and_sizes)]
Facts = Annotated[FactsOrNulls, AfterValidator(_without_nulls)]


def value_key(value: Any) -> str:
    """Equal only for the same spelling, apart from 4.0 and 4."""
    return digest(_with_whole_numbers(value))


def loose_value_key(value: Any) -> str:
    """Equal for "Italian" and "italian", and for 4 and "4", but not for "007" and 7."""
    if isinstance(value, list):
        return LIST_MARK + digest([loose_value_key(item) for item in value])[len(LIST_MARK) :]
    return digest(name_key(value_text(_with_whole_numbers(value))))


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else canonical_json(value)


def _with_whole_numbers(value: Any) -> Any:
    if isinstance(value, str):
        return value
    return json.loads(canonical_json(value), parse_float=_whole)


def _whole(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() else number
