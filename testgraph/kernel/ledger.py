"""Each space's hash chain. An entry commits to its records through salted hashes, so a record can be erased."""

import secrets
from datetime import datetime
from typing import Any

from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.models import LedgerDetail, LedgerEntry, Space
from testgraph.kernel.text import canonical_json, sha256


def commitment(salt: str, sealed: dict[str, Any]) -> str:
    return sha256(salt + canonical_json(sealed))


def entry_hash(
    *, id: str, space_id: str, sequence: int, at: datetime | str, operation: str, previous_hash: str, commitments: Any
) -> str:
    return sha256(canonical_json([id, space_id, sequence, at, operation, previous_hash, commitments]))


def append(write: Write, operation: str) -> LedgerEntry:
    seals = [(record.id, secrets.token_hex(16)) for record in write.records]
    content: dict[str, Any] = {
        "id": write.receipt_id,
        "space_id": write.space.id,
        "sequence": write.sequence,
        "at": write.now,
        "operation": operation,
        "previous_hash": write.previous_hash,
        "commitments": [
            commitment(salt, record.sealed()) for (_, salt), record in zip(seals, write.records, strict=True)
        ],
    }
    entry = LedgerEntry(**content, hash=entry_hash(**content))
    actor = {"connection_id": write.principal.connection_id, "source_model": write.source_model}
    sql.insert([entry])
    sql.insert([LedgerDetail(entry_id=entry.id, seals=seals, **actor)])
    head = Space(id=write.space.id, ledger_sequence=entry.sequence, ledger_hash=entry.hash, ledger_time=entry.at)
    sql.update([head], ["ledger_sequence", "ledger_hash", "ledger_time"])
    return entry
