"""System checks: a record whose declaration is missing or incomplete would be left out of exports or erasure."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.core import checks
from django.db import models
from django.utils.module_loading import import_string

from testgraph.kernel.ids import KeyField
from testgraph.kernel.models import Record
from testgraph.kernel.records import PLAIN_READER, record_models

RECORDS_TAG = "records"


def check_records(**options: Any) -> list[checks.Error]:
    errors, declared = [], []
    for model in apps.get_models():
        if not issubclass(model, Record):
            continue
        if "declaration" in vars(model):
            declared.append(model)
            errors += [checks.Error(problem, obj=model, id="kernel.E002") for problem in _problems_of(model)]
        else:
            hint = "Give it `declaration = Declaration(...)`; see testgraph/kernel/records.py."
            errors.append(checks.Error("This record has no declaration.", hint, model, "kernel.E001"))
    for name in ("id_prefix", "export_name"):
        uses = Counter(getattr(model.declaration, name) for model in declared)
        repeated = (value for value, count in uses.items() if count > 1)
        errors += [checks.Error(f"Two records have the {name} {value}.", id="kernel.E003") for value in repeated]
    return errors


def _problems_of(model: type[Record]) -> Iterator[str]:
    declaration = model.declaration
    fields = {field.attname: field for field in model._meta.concrete_fields}
    derived = [column for one in declaration.derived for column in one.columns]
    sealed = [*declaration.sealed, *declaration.sealed_if_set]
    accounted_for = {*model.STAMP, "receipt_id", *sealed, *derived, *declaration.maintained}
    named = {*accounted_for, *declaration.blanks, *declaration.kept, *declaration.exported_state}
    named |= {*declaration.references, *declaration.loose_references}

    if not re.fullmatch("[a-z]{3}", declaration.id_prefix):
        yield "Its id_prefix must be three small letters."
    for column in sorted(named - fields.keys()):
        yield f"Its declaration names {column}, which is not one of its columns."
    for column in sorted(fields.keys() - accounted_for):
        yield f"The column {column} is not declared as sealed, derived or maintained."
    for column, field in fields.items():
        if _can_hold_words(field) and column not in (*declaration.blanks, *declaration.kept):
            yield f"The text column {column} is in neither `blanks` nor `kept`, so erasure would miss it."
    if declaration.parent and declaration.parent not in model.foreign_keys():
        yield f"Its parent, {declaration.parent}, is not the column of a foreign key."

    order = list(record_models().values())
    for column, target in model.foreign_keys().items():
        if column in sealed and target in order and model in order and order.index(target) > order.index(model):
            yield f"An export would hold it before the {target._meta.verbose_name} that it refers to."

    for path in (declaration.reader, *(one.by for one in declaration.derived)):
        if isinstance(path, str) and path != PLAIN_READER:
            try:
                import_string(path)
            except ImportError:
                yield f"Its declaration names {path}, which cannot be imported."


def _can_hold_words(field: models.Field) -> bool:
    is_text = isinstance(field, (models.CharField, models.TextField))
    return is_text and not isinstance(field, KeyField) and not field.choices
