"""The forms in which a space can be taken out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from accounts.models import Account
from portability import standards
from portability.exporting import space_lines
from portability.format import as_text
from portability.provenance import write_prov
from testgraph.kernel.context import Read
from testgraph.kernel.freshness import Freshness
from testgraph.kernel.locks import read_snapshot
from testgraph.kernel.models import Space
from testgraph.kernel.principal import Principal, SpaceRef


@dataclass(frozen=True)
class Form:
    label: str
    suffix: str
    write: Callable[[Read, str, IO[bytes]], None]


def _write_lines(read: Read, space_id: str, file: IO[bytes]) -> None:
    exported_by = Account.objects.filter(id=read.principal.account_id or "").first()
    file.writelines(text.encode() for text in as_text(space_lines(space_id, exported_by)))


FORMS = {
    "jsonl": Form("JSON Lines", ".jsonl", _write_lines),
    "csv": Form("CSV", ".csv", standards.write_csv),
    "graphml": Form("GraphML", ".graphml", standards.write_graphml),
    "skos": Form("SKOS", ".ttl", standards.write_skos),
    "prov": Form("PROV", ".prov.json", write_prov),
}


def export(space: Space, form: str, account: Account | None, file: IO[bytes]) -> None:
    reader = Principal(
        account_id=account.id if account else None, spaces={space.id: SpaceRef(space.id, space.kind, space.name)}
    )
    Freshness(reader.visible).bring_up_to_date()
    with read_snapshot():
        FORMS[form].write(Read(reader), space.id, file)
