"""Search's filters, as conditions on search rows. A filter on an answer reveals it, so each says which claims."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import Field, model_validator

from deliberation.models import Claim, Question
from deliberation.rule import Status
from evidence import queries
from evidence.kinds.facts import Facts, loose_value_key
from evidence.models import CLASSIFICATION_KIND, FACT_KIND, LOCATED_IN, PART_OF, RELATION_KIND, Subject
from evidence.subjects import Directory, Mention, near_matches
from taxonomy.lookup import existing_types, split_path
from taxonomy.models import FieldName
from taxonomy.operations.browsing import TypeRef
from taxonomy.queries import subtree_ids
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.schema import Cursor, Input, Instant, Name, Remark
from testgraph.kernel.text import name_key, predicate_key


class SearchInput(Input):
    query: Remark = Field("", description="Words or a whole question, in any language")
    subject_type: TypeRef | None = Field(None, description="Includes the types under it")
    related_to: Name | None = Field(None, description="A subject, such as a city")
    facts: Facts = {}
    status: Literal["unclassified", "proposed", "agreed", "confirmed", "verified", "disputed"] | None = None
    mine: bool = False
    space: Name | None = None
    since: Instant | None = None
    until: Instant | None = None
    dates: Literal["experienced", "saved"] = Field("experienced", description="What since, until and sort go by")
    min_rating: float | None = Field(None, ge=0, le=5)
    sort: Literal["relevance", "newest", "oldest", "rating"] = "relevance"
    limit: int = Field(10, ge=1, le=200)
    cursor: Cursor | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _until_a_day_includes_it(cls, data: Any, handler: Any) -> "SearchInput":
        args = handler(data)
        if args.until and isinstance(data, dict) and len(str(data["until"]).strip()) <= len("2026-01-31"):
            args.until += timedelta(days=1, microseconds=-1)
        return args

    @property
    def date_column(self) -> str:
        return "saved" if self.dates == "saved" else "dated"


@dataclass
class Filters:
    """`sifting` suits checking a few rows; `seeking` lets the database start from the filter."""

    sifting: Q = field(default_factory=Q)
    seeking: Q = field(default_factory=Q)
    type_ids: list[str] = field(default_factory=list)
    matched_facts: list[Q] = field(default_factory=list)
    related_by: dict[str, list[str]] = field(default_factory=dict)

    def require(self, sifting: Q, seeking: Q | None = None) -> None:
        self.sifting &= sifting
        self.seeking &= seeking or sifting

    def require_claim(self, claims: QuerySet[Claim], targets: list[str]) -> None:
        self.require(
            Q(Exists(claims.filter(about=OuterRef("subject_id"), toward__within=targets))),
            Q(subject_id__in=claims.filter(toward__among=targets).values("about")),
        )


def filters_for(read: Read, args: SearchInput) -> Filters:
    filters = Filters()
    holding = Claim.objects.visible_to(read.principal).filter(holds=True)
    if args.subject_type and split_path(args.subject_type):
        filters.type_ids = subtree_ids(found.canonical_id for found in existing_types(read, args.subject_type))
        filters.require_claim(holding.filter(kind=CLASSIFICATION_KIND), filters.type_ids)
    for name, value in args.facts.items():
        named = Q(kind=FACT_KIND, predicate__within=_spellings(read, predicate_key(name)))
        filters.require_claim(holding.filter(named), [loose_value_key(value)])
        filters.matched_facts.append(named & Q(toward__within=[loose_value_key(value)]))
    if args.related_to:
        filters.related_by = _related_subjects(read, args.related_to)
        filters.require(Q(subject_id__within=filters.related_by), Q(subject_id__among=filters.related_by))
    if args.status:
        filters.require(_has_status(read, args.status))
    if args.mine:
        filters.require(Q(account_id=read.principal.account_id or "-"))
    if args.min_rating:
        filters.require(Q(rating__gte=args.min_rating))
    if args.since:
        filters.require(Q(**{f"{args.date_column}__gte": args.since}))
    if args.until:
        filters.require(Q(**{f"{args.date_column}__lte": args.until}))
    return filters


def _has_status(read: Read, status: str) -> Q:
    """A subject is disputed if anything about it is. Otherwise it has its classification's status."""
    questions = Question.objects.visible_to(read.principal).filter(about=OuterRef("subject_id"))
    disputed = Exists(questions.filter(status=Status.DISPUTED))
    classified = questions.filter(kind=CLASSIFICATION_KIND).exclude(status=Status.RETIRED)
    if status == Status.DISPUTED:
        return Q(disputed)
    if status == "unclassified":
        return ~Q(disputed) & ~Q(Exists(classified))
    return ~Q(disputed) & Q(Exists(classified.filter(status=status)))


def _spellings(read: Read, key: str) -> set[str]:
    names = FieldName.objects.visible_to(read.principal)
    return {key, *names.filter(field_key__in=names.filter(key=key).values("field_key")).values_list("key", flat=True)}


def _related_subjects(read: Read, name: str) -> dict[str, list[str]]:
    """What lies within the subject, is related to it, or has it as context; each with the claims that say so."""
    mention = Mention(name)
    centres = Directory(read, [mention], read.principal.visible).matches(mention)
    keys = {name_key(name), *(name_key(centre.name) for centre in centres)}
    in_context = set(
        Subject.objects.visible_to(read.principal)
        .filter(context_key__among=keys)
        .values_list("canonical_id", flat=True)
    )
    if not centres and not in_context:
        raise not_found(
            "subject for related_to", "Use a candidate, or put the word in query.", candidates=near_matches(read, name)
        )

    centre_ids = {centre.canonical_id for centre in centres}
    related: dict[str, list[str]] = {}
    for row in queries.subjects_inside(centre_ids | in_context, read.principal.visible):
        claim_ids = related.setdefault(row.subject_id, [])
        if row.claim_id != row.subject_id:
            claim_ids.append(row.claim_id)
    links = Claim.objects.visible_to(read.principal).filter(Q(about__among=centre_ids) | Q(toward__among=centre_ids))
    links = links.filter(kind=RELATION_KIND, holds=True).exclude(predicate__in=(LOCATED_IN, PART_OF))
    for claim_id, *ends in links.values_list("id", "about", "toward"):
        for subject_id in set(ends) - centre_ids:
            related.setdefault(subject_id, []).append(claim_id)
    return related
