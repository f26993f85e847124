"""The written-out SQL for finding what other voices did. It follows the conventions of `evidence/queries.py`."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import connection

from testgraph.kernel import sql

# What others did


class EntryRow(NamedTuple):
    at: datetime
    sequence: int
    id: str
    space_id: str


def entries_of_others(
    after: dict[str, int], connection_id: str, since: datetime | None, *, most: int
) -> list[EntryRow]:
    """The first few past a sequence number in each space, oldest first. Who reported a text is for moderators."""
    recent, start = ("AND e.at >= %s", [connection.ops.adapt_datetimefield_value(since)]) if since else ("", [])
    first_few = f"""
        SELECT e.id FROM kernel_ledgerentry e JOIN kernel_ledgerdetail d ON d.entry_id = e.id
        WHERE e.space_id = place.key AND e.sequence > CAST(place.value AS bigint) AND d.connection_id || '' <> %s
            AND e.operation <> 'report_content' AND e.commitments <> '[]' {recent}
        ORDER BY e.sequence LIMIT %s
    """
    places, among = "json_each(%s)", f"IN ({first_few})"
    if connection.vendor == "postgresql":
        places, among = "json_each_text(%s::json)", f"= ANY(ARRAY({first_few}))"
    statement = (
        f"SELECT n.at, n.sequence, n.id, n.space_id FROM {places} place JOIN kernel_ledgerentry n ON n.id {among}"
    )
    return sorted(sql.select_as(EntryRow, statement, [json.dumps(after), connection_id, *start, most])) if after else []


# Asking in passing


def others_spoke_since(space_id: str, sequence: int, connection_id: str) -> bool:
    """Whether another voice took a stance or added to a deliberation. A note alone asks nothing of anyone."""
    statement = """
        SELECT 1 FROM kernel_ledgerentry e JOIN kernel_ledgerdetail d ON d.entry_id = e.id
        WHERE e.space_id = %s AND e.sequence > %s AND d.connection_id || '' <> %s
            AND (CAST(d.seals AS text) LIKE %s OR CAST(d.seals AS text) LIKE %s)
        LIMIT 1
    """
    return bool(sql.select(statement, [space_id, sequence, connection_id, '%"stn%', '%"ctb%']))


def with_unanswered(space_id: str, voice: str, groups: Sequence[tuple[str, str]], latest: int) -> set[tuple[str, str]]:
    """Those pairs of a kind and a status whose latest questions include one on which the voice has no stance."""
    one_group = """
        SELECT CAST(%s AS text), CAST(%s AS text) WHERE EXISTS (
            SELECT 1 FROM (
                SELECT id FROM deliberation_question WHERE space_id = %s AND kind = %s AND status = %s
                ORDER BY id DESC LIMIT %s
            ) q WHERE NOT EXISTS (
                SELECT 1 FROM deliberation_stance s JOIN deliberation_claim c ON c.id = s.claim_id
                WHERE s.question_id = q.id AND s.voice || '' = %s AND s.live AND c.retired_as = ''
            )
        )
    """
    params = [value for group in groups for value in (*map(str, group), space_id, *map(str, group), latest, voice)]
    return {(kind, status) for kind, status in sql.select(" UNION ALL ".join([one_group] * len(groups)), params)}


def spaces_with_work(space_ids: Iterable[str], voice: str) -> set[str]:
    """Any space in which something could wait for the voice is among these."""
    test, ids = sql.among(space_ids)
    statement = f"""
        SELECT id FROM kernel_space p WHERE id {test} AND (
            EXISTS (SELECT 1 FROM deliberation_deliberation d WHERE d.space_id = p.id AND d.closed_at IS NULL)
            OR EXISTS (SELECT 1 FROM deliberation_question q WHERE q.space_id = p.id AND q.evidence_lost)
            OR EXISTS (
                SELECT 1 FROM deliberation_question q JOIN deliberation_claim c ON c.question_id = q.id
                WHERE q.space_id = p.id AND q.status <> 'retired' AND c.status <> 'retired'
                    AND (q.status IN ('proposed', 'agreed', 'disputed') OR c.status IN ('proposed', 'disputed'))
                    AND q.kind <> 'type_edge'
                    AND (q.status = 'disputed' OR NOT EXISTS (
                        SELECT 1 FROM deliberation_stance s
                        WHERE s.question_id = q.id AND s.claim_id || '' = c.id AND s.voice || '' = %s AND s.live))))
    """
    return {id for (id,) in sql.select(statement, [ids, voice])}
