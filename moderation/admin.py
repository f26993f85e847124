"""The admin's lists."""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.dateparse import parse_date
from django.utils.html import format_html

from accounts.admin_base import InSpaces, ReadOnly, SpaceFilter, link_to
from accounts.models import Account, Connection, Membership
from accounts.pages import principal_of
from deliberation.models import Claim, Contribution, Deliberation, Resolution, Stance
from evidence.models import Assessment, Experience, Revision, Subject, SubjectName
from moderation.models import AbuseReport, Moderation
from taxonomy.models import FieldVersion, SubjectType, TypeName
from testgraph.kernel.models import Call, LedgerDetail, LedgerEntry, Space
from testgraph.kernel.text import name_key, predicate_key, shorten


def _named(request: Any, model: type[SubjectName | TypeName], term: str) -> list[str]:
    """The things with this id, or with a name that starts so. It reads along the index of names."""
    key = name_key(term)
    names = model.objects.visible_to(principal_of(request)).filter(key__gte=key, key__lt=key + "\U0010ffff")
    return [term, *names.order_by("key").values_list("named_id", flat=True)[:200]]


def _name_of(model: type[Subject | SubjectType], column: str) -> Subquery:
    return Subquery(model.objects.filter(id=OuterRef(column)).values("name"))


class Subjects(InSpaces):
    list_display = ("subject", "context", "space", "author", "created_at")
    list_select_related = ("space", "author")
    search_help_text = "The start of a name or alias, or an id"
    names: Any = SubjectName

    @admin.display(description="name")
    def subject(self, row: Subject) -> str:
        return link_to(row.id, row.name)

    def matching(self, request: Any, term: str) -> Q:
        return Q(id__among=_named(request, self.names, term))


class Types(Subjects):
    list_display = ("subject", "description", "space", "author", "created_at")
    names = TypeName


class Experiences(InSpaces):
    list_display = ("said", "subject", "deleted", "space", "author", "created_at")
    list_select_related = ("current", "subject", "space", "author")
    list_filter = (SpaceFilter, "deleted")
    search_help_text = "The start of a subject's name, or an id"
    exclude = ("fingerprint",)

    def said(self, row: Experience) -> str:
        return link_to(row.id, "(hidden)" if row.deleted else row.current.text)

    def matching(self, request: Any, term: str) -> Q:
        return Q(subject_id__among=_named(request, SubjectName, term))


class Claims(InSpaces):
    list_display = ("claim", "about_what", "status", "space", "author", "created_at")
    list_select_related = ("space", "author")
    list_filter = (SpaceFilter, "status")
    search_help_text = "The start of a subject's or type's name, or an id"
    reveals = "id"

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        names = {"subject_name": _name_of(Subject, "about"), "type_name": _name_of(SubjectType, "about")}
        return super().get_queryset(request).annotate(**names)

    def claim(self, row: Claim) -> str:
        return link_to(row.id, str(row))

    @admin.display(description="about")
    def about_what(self, row: Any) -> str:
        return link_to(row.about, row.subject_name or row.type_name or "")

    def matching(self, request: Any, term: str) -> Q:
        return Q(about__among=[*_named(request, SubjectName, term), *_named(request, TypeName, term)])


class Stances(InSpaces):
    list_display = ("stance", "author", "source_model", "blind", "live", "confidence", "created_at")
    list_select_related = ("author",)
    list_filter = (SpaceFilter, "position", "blind")
    reveals = "claim_id"

    def stance(self, row: Stance) -> str:
        return link_to(row.claim_id, row.position)


class Deliberations(InSpaces):
    list_display = ("deliberation", "subject", "ending", "space", "opened_at", "closed_at")
    list_select_related = ("space", "question")
    list_filter = (SpaceFilter, "ending")
    search_help_text = "The start of a subject's name, or an id"

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return super().get_queryset(request).annotate(subject_name=_name_of(Subject, "question__about"))

    def deliberation(self, row: Deliberation) -> str:
        return link_to(row.id, str(row.question or ("contradiction" if row.contradiction_id else "free question")))

    def subject(self, row: Any) -> str:
        return row.subject_name

    def matching(self, request: Any, term: str) -> Q:
        return Q(question__about__among=_named(request, SubjectName, term))


class Texts(InSpaces):
    """A list gives no argument away: the text is on the record's page, where reading it is recorded."""

    list_display: Any = ("record", "source_model", "space", "author", "created_at")
    list_select_related = ("space", "author")
    fields = ("record", "space", "author", "created_at")

    def record(self, row: Any) -> str:
        return link_to(row.id, str(row))


class Resolutions(Texts):
    list_display = ("record", "subject", "by_person", "space", "author", "created_at")
    list_filter = (SpaceFilter, "outcome", "by_person")

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return super().get_queryset(request).annotate(subject_name=_name_of(Subject, "deliberation__question__about"))

    @admin.display(description="outcome (open to inspect or overturn)")
    def record(self, row: Resolution) -> str:
        return link_to(row.deliberation_id, str(row))

    def subject(self, row: Any) -> str:
        return row.subject_name


class Fields(InSpaces):
    list_display = ("field", "many", "space", "author", "created_at")
    list_select_related = ("space", "author")
    search_help_text = "A name, or an id"

    def field(self, row: FieldVersion) -> str:
        return link_to(row.id, str(row))

    def matching(self, request: Any, term: str) -> Q:
        return Q(key=predicate_key(term))


class Acts(InSpaces):
    list_display = ("act", "why", "by", "created_at")
    list_select_related = ("author__account",)

    def act(self, row: Any) -> str:
        if row.target_id.startswith("acc_"):
            return format_html('<a href="/admin/contributors/{}">{}</a>', row.target_id, row)
        return str(row) if row.target_id.startswith("con_") else link_to(row.target_id, str(row))

    def why(self, row: Any) -> str:
        return shorten(row.reason, 200)

    def by(self, row: Any) -> str:
        return str(row.author.account or row.author)


class Ledger(InSpaces):
    list_display = ("receipt", "at", "operation", "connection", "space")
    list_select_related = ("space",)
    list_filter = (SpaceFilter, "at")
    search_help_text = "A connection, the start of a subject's name, a day (2026-01-31), or an id"

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        label = Subquery(Connection.objects.filter(id=OuterRef("detail__connection_id")).values("label"))
        return super().get_queryset(request).defer("commitments").annotate(connection_label=label)

    def receipt(self, row: LedgerEntry) -> str:
        return link_to(row.id, f"{row.sequence}: {row.hash[:12]}")

    def connection(self, row: Any) -> str:
        return row.connection_label

    def matching(self, request: Any, term: str) -> Q:
        try:
            if day := parse_date(term):
                return Q(at__date__gte=day, at__date__lt=day + timedelta(days=1))
        except (ValueError, OverflowError):
            return Q(pk__in=[])
        connections = Connection.objects.filter(Q(id=term) | Q(label__iexact=term)).values("id")
        subjects = _named(request, SubjectName, term)
        sources: list[QuerySet[Any]] = [
            LedgerDetail.objects.filter(connection_id__in=connections).values("entry_id"),
            Subject.objects.filter(id__among=subjects).values("receipt_id"),
            Revision.objects.filter(experience__subject_id__among=subjects).values("receipt_id"),
            Stance.objects.filter(question__about__among=subjects).values("receipt_id"),
            Stance.objects.filter(question__claims__toward__among=subjects).values("receipt_id"),
            Resolution.objects.filter(deliberation__question__about__among=subjects).values("receipt_id"),
        ]
        return Q(id__in=sources[0].union(*sources[1:], all=True))


class Accounts(ReadOnly):
    list_display = ("account", "counted", "trusted", "is_active", "is_staff", "date_joined")
    list_display_links = None
    list_filter = ("counted", "is_active")
    search_fields = ("name", "username", "=id")
    fields = ("name", "username", "counted", "trusted", "is_active", "is_staff", "date_joined")

    def account(self, row: Account) -> str:
        return format_html('<a href="/admin/contributors/{}">{}</a>', row.id, row)


class Connections(ReadOnly):
    """A moderator's own, and those that wrote in a space which the moderator can see."""

    list_display = ("label", "account", "kind", "created_at", "revoked_at")
    list_select_related = ("account",)
    search_fields = ("label", "=id")
    fields = ("id", "label", "account", "kind", "created_at", "revoked_at")

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        wrote = LedgerDetail.objects.filter(connection_id=OuterRef("id"))
        wrote = wrote.filter(entry__space_id__within=principal_of(request).visible)
        return super().get_queryset(request).filter(Q(account=request.user) | Exists(wrote))


class Spaces(ReadOnly):
    list_display = ("name", "kind", "ledger_sequence", "ledger_time")

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return super().get_queryset(request).filter(id__in=list(principal_of(request).visible))


class Memberships(InSpaces):
    list_display = ("account", "space", "is_owner")
    list_select_related = ("account", "space")
    search_fields = ()


class Calls(ReadOnly):
    """A call is in no space, so a moderator sees only those of their own connections."""

    list_display = ("at", "operation", "outcome", "connection_id", "receipt_id")

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return super().get_queryset(request).filter(connection_id__in=request.user.connections.values("id"))


LISTS: dict[Any, type[ReadOnly]] = {
    Subject: Subjects,
    Experience: Experiences,
    Assessment: Texts,
    SubjectType: Types,
    FieldVersion: Fields,
    Claim: Claims,
    Stance: Stances,
    Deliberation: Deliberations,
    Contribution: Texts,
    Resolution: Resolutions,
    AbuseReport: Acts,
    Moderation: Acts,
    LedgerEntry: Ledger,
    Call: Calls,
    Space: Spaces,
    Account: Accounts,
    Connection: Connections,
    Membership: Memberships,
}
