"""Rebuilding an exported space in a space of this server."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import groupby
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import Q

from accounts.models import Connection
from deliberation import reasons
from deliberation.claims.kinds import KINDS, by_kind
from deliberation.claims.loading import QuestionSet, key_of
from deliberation.models import ERASED_KIND, Claim, Deliberation, Judged, Question, Stance, StatusChange
from evidence.me import me_id
from evidence.models import Revision
from portability import format_1
from portability.format import DELIBERATION, STATUS_CHANGE, Line, models_by_line_type
from portability.verify.chains import HASHED
from portability.verify.exports import check_export, header_of, lines_of
from portability.verify.rebuilding import rebuild_space
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.ids import new_id, prefix_of
from testgraph.kernel.importing.files import Source, bad_file
from testgraph.kernel.importing.running import Entry, Importer, Seen, Skipped
from testgraph.kernel.limits import MAX_NAME, check_storable
from testgraph.kernel.models import ImportedEntry, LedgerEntry, Record, Space
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import digest, shorten
from testgraph.textindex.names import NameRecord, add_names

# The references of the lines that are not records.
OTHER_REFERENCES = {"deliberation": ("contradiction_id",), "status_change": ("claim_id",)}
LOW_BITS = 44


class SpaceImporter(Importer[list[Line]]):
    """An entry is one line, or an experience with its revisions."""

    name = "import_space"
    source = "Export of another server"

    def __init__(self, file: Source, space_id: str) -> None:
        self.file, self.space_id, self.header = file, space_id, header_of(file)
        if problem := next(check_export(file), None):
            raise bad_file(f"{file.name} does not verify. {problem}")
        self.models = models_by_line_type()
        self.left_behind = {"header", "end", *(n for n, model in self.models.items() if not model.declaration.restored)}
        self.exporters_me = me_id(self.header["space"]["id"], self.header["exported_by"] or "")
        self.owner_id: str | None = None
        self.embedded: set[str] = set()
        self.in_commons: set[str] = set()
        self.shifted = False
        self._survey()

    def entries(self) -> Iterator[Entry[list[Line]] | Skipped]:
        group: list[Line] = []
        for number, line in lines_of(self.file):
            if group and line["type"] != "revision":
                yield Entry(number - 1, digest(group[0]), group, sum(len(str(one)) for one in group))
                group = []
            is_here = line.get("embedded") and line["sealed"]["id"] in self.in_commons
            if line["type"] not in self.left_behind and not is_here:
                group.append(line)

    def count_new(self, write: Write, contents: list[list[Line]]) -> int:
        heads = groupby((group[0] for group in contents), lambda line: line["type"])
        return sum(len(self._missing([self._row(write, line) for line in lines])) for _, lines in heads)

    def apply(self, write: Write, contents: list[list[Line]]) -> int:
        lines, added = [line for group in contents for line in group], 0
        try:
            for kind, run in groupby(lines, lambda line: line["type"].replace("revision", "experience")):
                rows = [self._row(write, line) for line in run]
                fresh = self._missing([row for row in rows if not isinstance(row, Revision)])
                self._store(write, fresh)
                write.add(self._missing([row for row in rows if isinstance(row, Revision)]))
                self._bring_up_to_date(kind, [row for row in rows if row._state.adding])
                added += len(fresh)
        except IntegrityError:
            raise Refusal(Code.CONFLICT, "it clashes with what the space already holds") from None
        return added

    def finish(self) -> None:
        for space in Space.objects.filter(id=self.space_id):
            rebuild_space(space, indexes=False)

    def _survey(self) -> None:
        """Check every line before the first write, and decide whether the ids can be kept."""
        with closing(Seen()) as defined:
            for found in sql.batches(lines_of(self.file), 500):
                for number, line in found:
                    self._check_line(number, line)
                    fields = line.get("sealed", line)
                    if "id" in fields:
                        defined.is_new(fields["id"])
                for kind, run in groupby((line for _, line in found), lambda line: line["type"]):
                    self._look_here(kind, list(run))
            for number, line in lines_of(self.file):
                for id in self._needed_by(line):
                    if defined.is_new(id):
                        raise bad_file(f"Line {number} of {self.file.name} refers to {id}, which is not in it.")

    def _needed_by(self, line: Line) -> Iterator[str]:
        """The ids that a line refers to, and that the file must therefore hold."""
        if line["type"] in self.left_behind:
            return
        values = self._given(line)
        for column in self._reference_columns(line["type"], loose=False) & values.keys():
            named = values[column] if isinstance(values[column], list) else [values[column]]
            yield from (id for id in named if id and prefix_of(id))

    def _reference_columns(self, kind: str, *, loose: bool) -> set[str]:
        if (model := self.models.get(kind)) is None:
            return set(OTHER_REFERENCES.get(kind, ()))
        columns = {*model.foreign_keys(), *model.declaration.references}
        return columns.union(model.declaration.loose_references) if loose else columns

    def _given(self, line: Line) -> dict[str, Any]:
        """The values that a line gives for its model's columns."""
        if self.header["version"] == 1:
            line = format_1.upgraded(line)
        if (model := self.models.get(line["type"])) is None:
            names = {"deliberation": DELIBERATION, "status_change": STATUS_CHANGE, "voice": ("label",)}
            return {name: line[name] for name in names.get(line["type"], ())}
        declaration, sealed = model.declaration, line["sealed"]
        values = {name: sealed[name] for name in (*model.STAMP, *declaration.sealed)}
        values |= {name: sealed[name] for name in declaration.sealed_if_set if name in sealed}
        return values | {name: line["state"][name] for name in declaration.exported_state}

    def _check_line(self, number: int, line: Line) -> None:
        try:
            check_storable(line)
            if line["type"] not in self.left_behind:
                row = self._unsaved(line)
                given = self._given(line)
                fields = [f for f in row._meta.concrete_fields if f.attname in given and not f.is_relation]
                for field in fields:
                    field.run_validators(getattr(row, field.attname))
                    if getattr(row, field.attname) is None and not field.null:
                        raise ValueError(field.name)
                if isinstance(row, Judged):
                    reasons.in_words(row.reason, row.figures)  # or its page would fail later
                prefix = row.declaration.id_prefix if isinstance(row, Record) else None
                if (prefix and prefix_of(row.id) != prefix) or (isinstance(row, Claim) and row.kind not in KINDS):
                    raise ValueError(row.id)
        except (KeyError, TypeError, ValueError, AttributeError, ValidationError, Refusal):
            raise bad_file(f"Line {number} of {self.file.name} is not in the format.") from None

    def _look_here(self, kind: str, lines: list[Line]) -> None:
        if kind not in (*self.models, "ledger_entry", "earlier_ledger_entry", "deliberation"):
            return
        embedded = {line["sealed"]["id"] for line in lines if line.get("embedded")}
        ids = [line.get("sealed", line)["id"] for line in lines]
        models: Any = (self.models[kind],) if kind in self.models else (LedgerEntry, ImportedEntry, Deliberation)
        self.embedded |= embedded
        for model in models:
            for id, space_id in model.objects.filter(id__among=ids).values_list("id", "space_id"):
                if id in embedded and space_id == COMMONS_ID:
                    self.in_commons.add(id)
                elif id not in embedded and space_id != self.space_id:
                    self.shifted = True

    def _id(self, id: str) -> str:
        """An id is kept unless another space here has the file's ids. Shifting all alike keeps their order."""
        prefix = prefix_of(id)
        if id == self.exporters_me and self.owner_id:
            return me_id(self.space_id, self.owner_id)
        is_voice = prefix in ("con", "acc") and self.header["space"]["id"] != self.space_id
        if not prefix or id in self.in_commons or not (self.shifted or is_voice or id in self.embedded):
            return id
        high, low = divmod(int(id[4:], 16), 1 << LOW_BITS)
        return f"{prefix}_{high << LOW_BITS | (low + _offset(self.space_id)) % (1 << LOW_BITS):022x}"

    def _unsaved(self, line: Line) -> Any:
        kind = line["type"]
        if kind == "voice":
            is_own = line["account_id"] is not None and line["account_id"] == self.header["exported_by"]
            label = line["label"] if is_own or not line["account"] else f"{line['label']} ({line['account']})"
            return Connection(
                id=self._id(line["id"]),
                account_id=self.owner_id if is_own else None,
                kind=Connection.Kind(line["kind"]),
                label=shorten(label, MAX_NAME),
                can_write=False,
                default_space_id=self.space_id,
                from_export=True,
            )
        if kind.endswith("ledger_entry"):
            content = {name: line[name] for name in (*HASHED, "hash")}
            return ImportedEntry(id=self._id(line["id"]), original_id=line["id"], content=content)
        model: Any = {"deliberation": Deliberation, "status_change": StatusChange}.get(kind) or self.models[kind]
        values = {name: model._meta.get_field(name).to_python(value) for name, value in self._given(line).items()}
        for name in {"id", *self._reference_columns(kind, loose=True)} & values.keys():
            if isinstance(value := values[name], list):
                values[name] = [self._id(id) for id in value]
            elif value:
                values[name] = self._id(value)
        row = model(**values)
        if kind == "deliberation":
            row.on_question, row.answer_id = line["on_question"], line["claim_id"] and self._id(line["claim_id"])
        return row

    def _row(self, write: Write, line: Line) -> Any:
        self.space_id, self.owner_id = write.space.id, write.principal.account_id  # a new account has them only now
        row = self._unsaved(line)
        if isinstance(row, Connection):
            row.created_at = row.revoked_at = write.now
        else:
            row.space_id, row.receipt_id = write.space.id, write.receipt_id
        return row

    def _missing(self, rows: list[Any]) -> list[Any]:
        if not rows:
            return []
        model = type(rows[0])
        if model is StatusChange:
            stored = StatusChange.objects.filter(claim_id__among={row.claim_id for row in rows})
            known = set(stored.values_list("claim_id", "at"))
            return [row for row in rows if (row.claim_id, row.at) not in known]
        ids = [row.id for row in rows]
        there = set(model.objects.filter(id__among=ids).values_list("id", flat=True))
        if model is ImportedEntry:
            there |= set(LedgerEntry.objects.filter(id__among=ids).values_list("id", flat=True))
        return [row for row in rows if row.id not in there]

    def _store(self, write: Write, rows: list[Any]) -> None:
        first = rows[0] if rows else None
        if isinstance(first, Claim):
            _file_under_questions(write, rows)
        elif isinstance(first, Stance):
            homes = dict(Claim.objects.filter(id__among={s.claim_id for s in rows}).values_list("id", "question_id"))
            for stance in rows:  # `finish` works out which are live
                stance.question_id, stance.live = homes[stance.claim_id], False
        elif isinstance(first, Deliberation):
            _attach_to_questions(write, rows)
        if isinstance(first, NameRecord):
            add_names(write, rows)
        elif isinstance(first, Record):
            write.add(rows)
        else:
            sql.insert(rows)

    def _bring_up_to_date(self, kind: str, rows: list[Any]) -> None:
        """A later export of the same space may have settled what an earlier one left open."""
        for row in rows:
            if kind == "claim" and row.resolution_id:
                older = Claim.objects.filter(id=row.id, space_id=self.space_id, resolution_id__lt=row.resolution_id)
                older.update(resolution_id=row.resolution_id)
            elif kind == "deliberation" and row.closed_at:
                running = Deliberation.objects.filter(id=row.id, space_id=self.space_id, closed_at=None)
                running.update(closed_at=row.closed_at, ending=row.ending)


@cache
def _offset(space_id: str) -> int:
    return int(digest(space_id), 16) % (1 << LOW_BITS - 1) + 1


def _file_under_questions(write: Write, claims: list[Claim]) -> None:
    placed = [(c, place) for kind, group in by_kind(claims) for c, place in zip(group, kind.place(group), strict=True)]
    question_set = QuestionSet((write.space.id, key_of(claim.kind, place)) for claim, place in placed)
    for claim, place in placed:
        question = question_set.case_for(write.space.id, claim.kind, place, key_of(claim.kind, place)).question
        question.status = question.status or "proposed"
        claim.question_id = question.id
        claim.about, claim.term, claim.toward = place.about, place.term, place.toward
    sql.insert([case.question for case in question_set if case.question._state.adding])


def _attach_to_questions(write: Write, deliberations: list[Any]) -> None:
    homes = dict(
        Claim.objects.filter(id__among={d.answer_id or "" for d in deliberations}).values_list("id", "question")
    )
    for one in deliberations:
        if one.on_question and not one.answer_id:  # a merge or an erasure has emptied its question
            id = new_id("qst")
            sql.insert([Question(id=id, space_id=one.space_id, kind=ERASED_KIND, key=id, about=id, status="retired")])
            one.question_id = id
        elif one.on_question:
            one.question_id = homes[one.answer_id]
        same = Q(question_id=one.question_id) if one.question_id else Q(contradiction_id=one.contradiction_id or "")
        if not one.closed_at and Deliberation.objects.filter(same, space_id=one.space_id, closed_at=None).exists():
            one.closed_at, one.ending = write.now, Deliberation.Ending.NO_LONGER_IN_CONFLICT
