"""Why some statements are written out: the time of each beside that of an ORM query for the same rows.

The recursive queries and the upsert that appends to postings are not here, because the ORM cannot express them.
"""

import argparse
import os
from statistics import median

import django
from django.core.management import call_command
from django.db import connections

from benchmarks.common import milliseconds, scratch_installation

MODEL = "openai/benchmark"


def fill(size):
    """A space of this many subjects, each with an experience, a type, a fact and a place. Returns the AI's key."""
    from accounts.keys import issue_key
    from accounts.principals import for_key
    from accounts.provisioning import create_account, create_connection, personal_space
    from evidence.operations.fields import register_field
    from evidence.operations.saving import save_experience
    from testgraph.kernel.executor import execute

    account = create_account(name="Bench", username="bench", trusted=True)
    key = issue_key(account, connection=create_connection(account, label="bench", spaces=[personal_space(account)]))
    principal = for_key(key)
    execute(register_field, principal, {"source_model": MODEL, "name": "seats", "schema": {"type": "integer"}})
    for number in range(size):
        arguments = {
            "source_model": MODEL,
            "subject": f"Cafe {number}",
            "text": f"Good coffee at table {number}.",
            "subject_type": "place > cafe",
            "located_in": f"Town {number % 10}",
            "identifiers": {"code": f"c{number}"},
            "facts": {"seats": number},
        }
        execute(save_experience, principal, arguments)
    return key


def comparisons(key):
    """Each statement's name, a call of it, and a call that builds the ORM's queries for the same rows."""
    from django.db.models import Exists, F, OuterRef, Q, Subquery

    from accounts import queries as accounts
    from accounts.counting import by_uncounted_author
    from accounts.models import Connection, Key
    from deliberation import queries as deliberation
    from deliberation.models import Citation, Claim, Deliberation, Question, Stance
    from evidence import queries as evidence
    from evidence.models import Experience, Identifier, SearchRow, Subject, SubjectName
    from evidence.search import queries as search
    from mcp_bridge import queries as bridge
    from taxonomy import queries as taxonomy
    from taxonomy.models import FieldName, SubjectType, TypeName
    from testgraph.kernel.models import Deployment
    from testgraph.kernel.principal import COMMONS_ID
    from testgraph.kernel.text import sha256
    from testgraph.textindex import queries as textindex
    from testgraph.textindex.models import Postings, SpaceIndex
    from testgraph.textindex.writing import index_id

    page = list(Experience.objects.order_by("id")[:10])  # what one search shows
    experience_ids = [one.id for one in page]
    subject_ids = [one.subject_id for one in page]
    saved, subject = experience_ids[:1], subject_ids[:1]  # what one save touches
    space_id = page[0].space_id
    spaces = [space_id, COMMONS_ID]
    authors = [page[0].author_id]
    questions = dict(Question.objects.filter(about=subject[0]).values_list("id", "key"))
    codes = [Identifier.objects.get(subject_id=subject[0]).key]
    indexes = [index_id(SearchRow, space_id)]
    terms = SearchRow.objects.get(id=saved[0]).terms.split()
    numbers = list(range(10))
    places = [(space_id, number) for number in numbers]
    subject_columns = ("id", "canonical_id", "space_id", "name", "context", "context_key")

    def holding(kind, ids):
        return Claim.objects.filter(about__among=ids, kind=kind, holds=True)

    def name_of_target(model):
        return Subquery(model.objects.filter(id=OuterRef("toward")).values("name"))

    def located(ids):
        claims = holding("relation", ids).filter(term="located_in")
        return claims.values_list("about", "space_id", "id", name_of_target(Subject))

    def grants():
        keys = Key.objects.filter(digest=sha256(key), revoked_at=None).values("connection_id")
        live = Connection.objects.filter(id__in=keys, revoked_at=None, account__is_active=True)
        own = ("id", "account_id", "label", "can_write", "default_space_id", "account__counted")
        return [live.values_list(*own, "spaces__id", "spaces__kind", "spaces__name")]

    def hit_rows():
        name = Subquery(Subject.objects.filter(id=OuterRef("subject_id")).values("name"))
        text = Subquery(Experience.objects.filter(id=OuterRef("id")).values("current__text"))
        rows = SearchRow.objects.filter(id__among=experience_ids)  # fewer columns than the statement, in its favour
        return [rows.values_list("id", "space_id", "is_subject", "rating", "dated", "subject_id", name, text)]

    def superseded():
        stances = Stance.objects.filter(id=OuterRef("holder_id"), position="agree")
        ended = stances.filter(claim__kind="fact", claim__counted=True, claim__holds=False)
        citations = Citation.objects.filter(Exists(ended), cited_id__among=experience_ids)
        return [citations.values_list("cited_id", "space_id")]

    def subjects_to_index():
        experiences = Experience.objects.filter(subject__canonical_id=OuterRef("id"), space_id=OuterRef("space_id"))
        canonical = Subject.objects.filter(id__among=subject, canonical_id=F("id"))
        return [canonical.values_list("id", "space_id", "author__account_id", "created_at", Exists(experiences))]

    def subject_parts():
        return [
            SubjectName.objects.filter(named__canonical_id__among=subject).values_list("space_id", "id", "text"),
            Subject.objects.filter(canonical_id__among=subject).exclude(context="").values_list("id", "context"),
            Identifier.objects.filter(subject__canonical_id__among=subject).values_list("space_id", "id", "value"),
            holding("fact", subject).values_list("space_id", "id", "content"),
            located(subject),
            holding("classification", subject).values_list("space_id", "id", "toward"),
        ]

    return [
        ("accounts.grants_of_key", lambda: accounts.grants_of_key(sha256(key)), grants),
        (
            "accounts.authors",
            lambda: accounts.authors(authors),
            lambda: [
                Connection.objects.filter(id__among=authors).values_list(
                    "id", "label", "kind", "from_export", "account__name"
                )
            ],
        ),
        (
            "mcp_bridge.deployment_identity",
            lambda: [bridge.deployment_identity()],
            lambda: [Deployment.objects.values_list("identity")],
        ),
        (
            "deliberation.names_of",
            lambda: deliberation.names_of(Subject, subject),
            lambda: [Subject.objects.filter(id__among=subject).values_list("id", "name")],
        ),
        (
            "deliberation.questions_with",
            lambda: deliberation.questions_with(questions.values(), spaces),
            lambda: [Question.objects.filter(key__among=list(questions.values()), space_id__among=spaces)],
        ),
        (
            "deliberation.claims_in",
            lambda: deliberation.claims_in(questions),
            lambda: [Claim.objects.filter(question_id__among=list(questions))],
        ),
        (
            "deliberation.stances_in",
            lambda: deliberation.stances_in(questions),
            lambda: [Stance.objects.filter(question_id__among=list(questions))],
        ),
        (
            "taxonomy.type_names",
            lambda: taxonomy.type_names(["place", "cafe"], spaces),
            lambda: [
                TypeName.objects.filter(key__among=["place", "cafe"])
                .order_by("id")
                .values_list("key", "named__canonical_id", "space_id", "named__sort_key", "author__account__counted")
            ],
        ),
        (
            "taxonomy.field_names",
            lambda: taxonomy.field_names(space_id, ["seats"]),
            lambda: [
                FieldName.objects.usable_in(space_id)
                .filter(~by_uncounted_author(), key__among=["seats"])
                .values_list("key", "space_id", "field_key")
            ],
        ),
        (
            "evidence.subjects_by_name",
            lambda: evidence.subjects_by_name(["cafe 0"], spaces),
            lambda: [Subject.objects.filter(names__key__among=["cafe 0"]).values_list("names__key", *subject_columns)],
        ),
        (
            "evidence.subjects_by_identifier",
            lambda: evidence.subjects_by_identifier(codes),
            lambda: [
                Subject.objects.filter(identifiers__key__among=codes).values_list("identifiers__key", *subject_columns)
            ],
        ),
        (
            "evidence.merged_subjects",
            lambda: evidence.merged_subjects(subject_ids),
            lambda: [
                Subject.objects.filter(id__among=subject_ids).values_list(
                    "id", "context", Subquery(Subject.objects.filter(id=OuterRef("canonical_id")).values("name"))
                )
            ],
        ),
        (
            "evidence.links",
            lambda: evidence.links(subject, spaces, "located_in", forward=True, most=100),
            lambda: [
                holding("relation", subject)
                .filter(leads=True, term="located_in", space_id__within=spaces)
                .values_list("id", "about", "term", "predicate", "toward", "status", "author_id", "space_id")[:100]
            ],
        ),
        (
            "evidence.has_open_contradiction",
            lambda: [True] if evidence.has_open_contradiction(spaces) else [],
            lambda: [
                Deliberation.objects.filter(
                    space_id__among=spaces, closed_at=None, contradiction_id__gt=""
                ).values_list("id")[:1]
            ],
        ),
        ("evidence.hit_rows", lambda: evidence.hit_rows(experience_ids), hit_rows),
        (
            "evidence.classifications_and_disputes",
            lambda: evidence.classifications_and_disputes(subject_ids),
            lambda: [
                Question.objects.filter(Q(kind="classification") | Q(status="disputed"), about__among=subject_ids)
                .exclude(status="retired")
                .values_list("about", "space_id", "kind", "predicate", "status")
            ],
        ),
        (
            "evidence.types_of",
            lambda: evidence.types_of(subject_ids),
            lambda: [
                holding("classification", subject_ids).values_list(
                    "about", "space_id", "id", "leads", "toward", name_of_target(SubjectType)
                )
            ],
        ),
        ("evidence.places_of", lambda: evidence.places_of(subject_ids), lambda: [located(subject_ids)]),
        ("evidence.superseded_facts", lambda: evidence.superseded_facts(experience_ids), superseded),
        (
            "search.experiences_to_index",
            lambda: search.experiences_to_index(saved),
            lambda: [
                Experience.objects.filter(id__among=saved, deleted=False).values_list(
                    "id",
                    "subject__canonical_id",
                    "author__account_id",
                    "created_at",
                    "current__rating",
                    "current__text",
                )
            ],
        ),
        ("search.subjects_to_index", lambda: search.subjects_to_index(subject), subjects_to_index),
        ("search.subject_parts", lambda: search.subject_parts(subject), subject_parts),
        (
            "search.search_row_ids",
            lambda: search.search_row_ids([*saved, *subject]),
            lambda: [
                SearchRow.objects.filter(
                    Q(id__among=saved) | Q(subject_id__among=subject, is_subject=True)
                ).values_list("id")
            ],
        ),
        (
            "textindex.indexes",
            lambda: textindex.indexes(indexes),
            lambda: [SpaceIndex.objects.filter(id__among=indexes)],
        ),
        (
            "textindex.ids_at",
            lambda: textindex.ids_at(SearchRow, places),
            lambda: [
                SearchRow.objects.filter(space_id=space_id, number__among=numbers).values_list(
                    "space_id", "number", "id"
                )
            ],
        ),
        (
            "textindex.postings",
            lambda: textindex.postings(indexes, terms, 0, 1_000),
            lambda: [
                Postings.objects.filter(index_id__among=indexes, term__among=terms)
                .annotate(stamp=Subquery(SpaceIndex.objects.filter(id=OuterRef("index_id")).values("stamp")))
                .values_list("stamp", "index_id", "term", "block", "packed")
            ],
        ),
    ]


def report(key, rounds):
    print(f"{'statement':40}{'rows':>5}{'SQL, µs':>10}{'ORM, µs':>10}{'ratio':>7}")
    totals = [0.0, 0.0]
    for name, written_out, build_queries in comparisons(key):

        def through_orm(build_queries=build_queries):
            return [row for query in build_queries() for row in query]

        rows = len(written_out())
        if rows != len(through_orm()):
            raise RuntimeError(f"The two forms of {name} give different numbers of rows.")
        # In turns, so that the ratio does not depend on the moment.
        times = [(milliseconds(written_out), milliseconds(through_orm)) for _ in range(rounds)]
        sql_time, orm_time = (1000 * median(column) for column in zip(*times, strict=True))
        totals = [totals[0] + sql_time, totals[1] + orm_time]
        print(f"{name:40}{rows:5}{sql_time:10.0f}{orm_time:10.0f}{orm_time / sql_time:7.1f}")
    print(f"{'all':45}{totals[0]:10.0f}{totals[1]:10.0f}{totals[1] / totals[0]:7.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=200)
    args = parser.parse_args()
    with scratch_installation() as installation:
        os.environ.update(installation.environment)
        django.setup()  # only now can the functions above import models
        call_command("migrate", verbosity=0)
        report(fill(args.subjects), args.rounds)
        connections.close_all()


if __name__ == "__main__":
    main()
