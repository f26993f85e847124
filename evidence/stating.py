"""Stating facts: with their dates, and with what becomes of their earlier values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, model_validator

from deliberation.claims.asserting import Assertion, assert_claims, call_values_wrong
from deliberation.claims.batch import Taken
from deliberation.models import Claim
from deliberation.rule import Dating, Earlier
from evidence.kinds.facts import fact_place
from evidence.known import Known
from evidence.models import FACT_KIND
from evidence.values import value_key
from taxonomy.fields import check_value
from taxonomy.models import FieldVersion
from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.moments import moment_of, start_of, stop_of
from testgraph.kernel.schema import Input, Moment
from testgraph.kernel.text import compact_json, predicate_key

# What all the claims of one call share: its grounds, its dates, its experience and the person's words.
Terms = Assertion
NO_TERMS = Assertion("", "", "")


class Period(Input):
    valid_from: Moment | None = Field(None, description="Since when; may be in the future")
    valid_until: Moment | None = Field(None, description="When it stopped, or will. Repeat a claim with it to end it")

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> Self:
        check_period(self.valid_from, self.valid_until)
        return self


class FactDates(Period):
    valid_from: Moment | None = Field(None, description="When the facts changed, or will. It replaces older values")
    earlier: Earlier | None = Field(None, description="About these facts' earlier values. Default: they stay")

    def dating(self, observed_at: str = "") -> Dating:
        return Dating(self.valid_from or "", self.valid_until or "", observed_at, self.earlier or "")


def check_period(valid_from: str | None, valid_until: str | None) -> None:
    if valid_from and valid_until and stop_of(valid_until) <= start_of(valid_from):
        raise ValueError("valid_until must be after valid_from; it is the first day on which it no longer holds")


def values_of(field: FieldVersion | None, given: Any) -> list[Any]:
    return given if field and field.many and isinstance(given, list) else [given]


def fact_assertions(
    subject: Known, facts: dict[str, Any], fields: dict[str, FieldVersion], terms: Terms = NO_TERMS
) -> list[Assertion]:
    """`fields` is what `fields_named` gives for the facts' names."""
    assertions = []
    for name, given in facts.items():
        field = fields.get(name)
        for value in values_of(field, given):
            check_value(name, field, value)
            content = {"name": name, "value": value}
            if field:
                content["schema_version"] = field.version
            assertion = replace(
                terms,
                kind=FACT_KIND,
                topic=subject.id,
                target=value_key(value),
                predicate=predicate_key(name),
                content=compact_json(content),
                place=fact_place(subject.canonical_id, name, field, value),
            )
            assertions.append(assertion)
    if len(assertions) > MAX_BATCH:
        raise Refusal(Code.LIMIT_EXCEEDED, f"facts is over the limit of {MAX_BATCH} values.")
    return assertions


def settle_other_values(write: Write, taken: Sequence[Taken], terms: Terms) -> list[Claim]:
    """`earlier`, for fields whose values are questions of their own. Returns the values that it was about."""
    dating = terms.dating
    facts = [one.claim for one in taken if one.claim.kind == FACT_KIND]
    if not facts or dating.earlier not in (Earlier.ENDED, Earlier.WRONG):
        return []
    siblings = Claim.objects.filter(about=facts[0].about, kind=FACT_KIND, term__within={one.term for one in facts})
    siblings = siblings.filter(space_id__within=[write.space.id], holds=True)
    others = list(siblings.exclude(question_id__within={one.question_id for one in facts}))
    if not others:
        return []
    if dating.earlier == Earlier.WRONG:
        call_values_wrong(write, others, terms.grounds, terms.relay)
    else:
        ending = replace(terms, dating=Dating(valid_until=dating.valid_from or moment_of(write.now)), source_id="")
        assert_claims(write, [restated(claim, ending) for claim in others])
    return list(Claim.objects.filter(id__among=[claim.id for claim in others]))


def restated(claim: Claim, terms: Terms) -> Assertion:
    said = {name: getattr(claim, name) for name in ("kind", "topic", "target", "predicate", "content")}
    return replace(terms, **said)
