"""JSON Schemas from strangers. The subset allowed here cannot fetch a URL, and runs in time linear in the value."""

from collections.abc import Iterator
from typing import Any

import re2
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match

from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.text import canonical_json, shorten

MAX_SCHEMA_LENGTH = 10_000
MAX_SUBSCHEMAS = 100
_ONE = ("items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else")
_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_MAPS = ("properties", "dependentSchemas")
_REFUSED = (
    *("$ref", "$dynamicRef", "$recursiveRef", "$id", "$schema"),
    *("patternProperties", "unevaluatedProperties", "unevaluatedItems"),
)
_QUIET = re2.Options()
_QUIET.log_errors = False


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not re2.search(pattern, instance, _QUIET):
        yield ValidationError("does not match the pattern")


def _unique_items(validator: Any, unique: bool, instance: Any, schema: Any) -> Iterator[ValidationError]:
    # The library compares every pair of objects.
    if unique and isinstance(instance, list) and len(set(map(canonical_json, instance))) < len(instance):
        yield ValidationError("has repeated items")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern, "uniqueItems": _unique_items})
_FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


def checked_schema(schema: dict[str, Any]) -> str:
    """The schema as it is stored."""
    schema = {keyword: value for keyword, value in schema.items() if keyword not in ("$schema", "$id")}
    text = canonical_json(schema)
    if len(text) > MAX_SCHEMA_LENGTH:
        raise Refusal(Code.LIMIT_EXCEEDED, f"schema is over the limit of {MAX_SCHEMA_LENGTH:,} characters.")
    try:
        Draft202012Validator.check_schema(schema, format_checker=None)
    except SchemaError as error:
        message = "schema is not a valid JSON Schema (draft 2020-12)."
        raise Refusal(Code.INVALID_INPUT, message, at=error.json_path, problem=shorten(error.message, 300)) from None
    for count, part in enumerate(_subschemas(schema)):
        if count >= MAX_SUBSCHEMAS:
            raise Refusal(Code.LIMIT_EXCEEDED, f"schema is over the limit of {MAX_SUBSCHEMAS} subschemas.")
        if refused := [keyword for keyword in _REFUSED if keyword in part]:
            raise Refusal(Code.INVALID_INPUT, f"schema may not use {refused[0]}. Write the schema out in place.")
        try:
            re2.compile(part.get("pattern", ""), _QUIET)
        except re2.error:
            message = "A pattern in schema is not valid RE2, which has no back-references or look-around."
            raise Refusal(Code.INVALID_INPUT, message, pattern=shorten(part["pattern"], 300)) from None
    return text


def misfit(schema: dict[str, Any], value: Any) -> dict[str, Any] | None:
    """Where the value fails the schema and what was expected there, or None if it fits."""
    try:
        error = best_match(
            error
            for error, _ in zip(_Validator(schema, format_checker=_FORMATS).iter_errors(value), range(20), strict=False)
        )
    except OverflowError:
        return {"at": "$", "expected": "a number of ordinary size"}
    return {"at": error.json_path, "expected": {error.validator: error.validator_value}} if error else None


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, dict):
        yield schema
        nested = [
            *(schema.get(keyword) for keyword in _ONE),
            *(part for keyword in _LISTS for part in schema.get(keyword, ())),
            *(part for keyword in _MAPS for part in schema.get(keyword, {}).values()),
        ]
        for part in nested:
            yield from _subschemas(part)
