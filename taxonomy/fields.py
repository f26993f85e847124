"""Fields: reusable fact names with versioned schemas."""

import json
from collections.abc import Iterable
from typing import Any

from accounts.authors import authors_of
from taxonomy.models import FieldName, FieldVersion
from taxonomy.schemas import checked_schema, misfit
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import predicate_key

ACTIVE = "active"
# An uncounted account's field in the commons must not start refusing other people's facts.
_NAMES = """
    SELECT n.key, n.space_id, n.field_key FROM taxonomy_fieldname n
    JOIN accounts_connection c ON c.id = n.author_id LEFT JOIN accounts_account a ON a.id = c.account_id
    WHERE n.key {} AND (n.space_id = %s OR (n.space_id = %s AND a.counted IS NOT FALSE))
"""


def fields_for(space_id: str, keys: Iterable[str]) -> dict[str, FieldVersion]:
    """The newest version of the field that each name means in the space. Its own fields hide the commons'."""
    if not (keys := set(keys)):
        return {}
    test, wanted = sql.among(keys)
    rows = sql.select(_NAMES.format(test), [wanted, space_id, COMMONS_ID])
    meant = {key: (home, field_key) for key, home, field_key in sorted(rows, key=lambda row: row[1] == space_id)}
    if not meant:
        return {}
    versions = FieldVersion.objects.usable_in(space_id).filter(key__among={key for _, key in meant.values()})
    newest = {(version.space_id, version.key): version for version in versions.order_by("version")}
    return {key: newest[field] for key, field in meant.items()}


def check_value(name: str, field: FieldVersion | None, value: Any) -> None:
    schema = {"type": "boolean"} if predicate_key(name) == ACTIVE else json.loads(field.schema) if field else None
    if schema is not None and (problem := misfit(schema, value)):
        message = "A fact does not fit its field's schema. Correct the value, or use another fact name."
        raise Refusal(Code.INVALID_VALUE, message, field=name, **problem, schema=schema)


def register(
    write: Write, *, name: str, schema: dict[str, Any], many: bool, description: str, aliases: list[str], replaces: int
) -> FieldVersion:
    names = {predicate_key(text): text for text in (name, *aliases)}
    if ACTIVE in names:
        raise Refusal(Code.CONFLICT, "`active` is built in: true or false, for whether a subject holds now.")
    if write.space.is_commons and not write.principal.counted:
        raise Refusal(
            Code.FORBIDDEN, "A schema binds everyone, so only a counted account registers one in the commons."
        )
    in_space = FieldName.objects.filter(space_id=write.space.id, key__among=names)
    taken = dict(in_space.values_list("key", "field_key"))
    key = taken.get(predicate_key(name), predicate_key(name))
    if clashes := [names[alias] for alias, field_key in taken.items() if field_key != key]:
        raise Refusal(Code.CONFLICT, "An alias is the name of another field. Leave it out.", aliases=clashes)

    text = checked_schema(schema)
    current = FieldVersion.objects.filter(space_id=write.space.id, key=key).order_by("version").last()
    if (
        current is None
        or (current.schema, current.many) != (text, many)
        or description not in ("", current.description)
    ):
        if current:
            _check_replacement(write, current, replaces)
        current = write.create(
            FieldVersion,
            key=key,
            name=current.name if current else name,
            version=current.version + 1 if current else 1,
            schema=text,
            many=many,
            description=description or (current.description if current else ""),
        )
    write.add([write.new(FieldName, key=k, text=text, field_key=key) for k, text in names.items() if k not in taken])
    return current


def describe_field(field: FieldVersion) -> dict[str, Any]:
    names = FieldName.objects.filter(space_id=field.space_id, field_key=field.key).exclude(key=field.key)
    return {
        "id": field.id,
        "name": field.name,
        "version": field.version,
        "schema": json.loads(field.schema),
        "many": field.many,
        "description": field.description,
        "aliases": list(names.order_by("id").values_list("text", flat=True)[:20]),
        "author": authors_of([field.author_id])[field.author_id].model_dump(exclude_none=True),
    }


def _check_replacement(write: Write, current: FieldVersion, replaces: int) -> None:
    if replaces != current.version and (replaces or current.author_id != write.principal.connection_id):
        raise Refusal(
            Code.CONFLICT,
            f"This field is at version {current.version}, with another definition. Use it as it is, or pass "
            f"replaces_version={current.version} to supersede it on record. Stored values stay valid.",
            current=describe_field(current),
        )
