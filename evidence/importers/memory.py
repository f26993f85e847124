"""What other memory tools wrote. Their texts are a model's, so none is stored as a person's words."""

import json
from collections.abc import Iterator
from typing import Any

from evidence.importers.base import GraphImporter, Item, Link, Review, Thing, entry_for
from evidence.recording import NewExperience
from evidence.subjects import Mention
from testgraph.kernel.importing.files import Source, bad_file
from testgraph.kernel.importing.running import Entry, Skipped, Unusable
from testgraph.kernel.importing.values import Dates, date_text, fact_in, name_in, text_in
from testgraph.kernel.text import digest, name_key

MEMORY_SERVER, MEM0 = "MCP memory server", "Mem0"
Found = tuple[int, Any] | Skipped


class MemoryImporter(GraphImporter):
    name = "import_memory"

    def __init__(self, file: Source) -> None:
        self.file, self.records = file, None
        if not file.first_characters():
            raise bad_file(f"{file.name} is empty.")
        self.source = MEMORY_SERVER
        if self._has_a_record_a_line():
            return
        whole = file.json()
        if (
            isinstance(whole, dict)
            and isinstance(whole.get("entities"), list)
            and isinstance(whole.get("relations", []), list)
        ):
            self.records = [*whole["entities"], *whole.get("relations", [])]
            return
        if isinstance(whole, list) and any(isinstance(one, dict) and "entityType" in one for one in whole):
            self.records = whole
            return
        self.source = MEM0
        self.records = whole.get("results") if isinstance(whole, dict) else whole
        if not isinstance(self.records, list) or (
            self.records and not any(isinstance(r, dict) and "memory" in r for r in self.records)
        ):
            raise bad_file(f"{file.name} is neither the MCP memory server's file nor the output of Mem0's get_all.")

    def entries(self) -> Iterator[Entry[Item] | Skipped]:
        for found in self.file.json_lines() if self.records is None else enumerate(self.records, 1):
            if isinstance(found, Skipped):
                yield found
                continue
            row, record = found
            try:
                if not isinstance(record, dict):
                    raise Unusable("not a JSON object")
                yield from self._memory(row, record) if self.source == MEM0 else self._graph_part(row, record)
            except Unusable as problem:
                yield Skipped(row, str(problem))

    def _has_a_record_a_line(self) -> bool:
        for line in self.file.first_characters().split("\n")[:5]:
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if (isinstance(record, dict) and record.get("type") in ("entity", "relation")) or line.startswith(
                '{"type":"entity"'
            ):
                return True
        return False

    def _graph_part(self, row: int, record: dict[str, Any]) -> Iterator[Entry[Item] | Skipped]:
        if "relationType" in record:
            yield entry_for(row, Link(*(name_in(record.get(key), key) for key in ("from", "relationType", "to"))))
            return
        name, observations = name_in(record.get("name"), "name"), record.get("observations") or []
        if not isinstance(observations, list):
            raise Unusable("observations is not a list")
        yield entry_for(
            row, Thing(name, name_in(record["entityType"], "entityType") if record.get("entityType") else "")
        )
        for observation in observations:
            try:
                text = text_in(observation, "observation")
                source = {"source": MEMORY_SERVER, "source_ref": digest(name_key(name), text)}
                yield entry_for(row, Review(NewExperience(Mention(name), text, origin="observation", **source)))  # type: ignore[arg-type]
            except Unusable as problem:
                yield Skipped(row, str(problem))

    def _memory(self, row: int, record: dict[str, Any]) -> Iterator[Entry[Item]]:
        """Mem0 has no subjects, so a memory is filed under whom it is about."""
        text = text_in(record.get("memory"), "memory")
        about = name_in(
            record.get("user_id") or record.get("agent_id") or record.get("run_id") or "Mem0 memories", "user_id"
        )
        kept = ("metadata", "categories", "agent_id", "run_id", "role", "actor_id", "updated_at")
        experience = NewExperience(
            subject=Mention(about),
            text=text,
            origin="paraphrase",
            date=date_text(Dates(()).read(record.get("created_at"))),
            source=MEM0,
            source_ref=f"mem0:{name_in(record.get('id') or '-', 'id')[:100]}:{digest(about, text)[:12]}",
        )
        yield entry_for(
            row,
            Review(experience, metadata=fact_in({key: record[key] for key in kept if record.get(key)})),
        )
