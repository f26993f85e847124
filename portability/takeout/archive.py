"""The ZIP file: for each space a page to read and a file to restore, and the account's own details."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.template.loader import render_to_string
from django.utils import timezone

from accounts.models import Account
from accounts.provisioning import personal_space
from portability.exporting import space_lines
from portability.format import Line, as_text
from portability.takeout.details import activity_of, details_of
from portability.takeout.pages import page_of
from portability.takeout.parts import Part
from testgraph.kernel.freshness import Freshness
from testgraph.kernel.locks import read_snapshot
from testgraph.kernel.models import LedgerDetail, Space
from testgraph.kernel.text import compact_json, instant


@dataclass(frozen=True)
class Section:
    stem: str  # of its files' names, which never hold a user's text
    title: str
    lines: Callable[[], Iterator[Line]]


def write_takeout(account: Account, file: IO[bytes]) -> None:
    Freshness([personal_space(account).id]).bring_up_to_date()
    with read_snapshot(), ZipFile(file, "w") as archive:
        sections, details = list(_sections(account)), details_of(account)
        context = {"title": f"Everything of {account}", "account": details, "files": sections, "now": timezone.now()}
        _add(archive, "index.html", [render_to_string("portability/takeout/index.html", context)])
        _add(archive, "account.json", [json.dumps(details, indent=2, ensure_ascii=False, default=instant)])
        _add(archive, "activity.jsonl", (compact_json(line) + "\n" for line in activity_of(account)))
        for section in sections:
            _add(archive, f"{section.stem}.html", page_of(section.title, section.lines()))
            _add(archive, f"{section.stem}.jsonl", as_text(section.lines()))


def _sections(account: Account) -> Iterator[Section]:
    personal = personal_space(account)
    yield Section("personal", "Your personal space", partial(space_lines, personal.id, account))
    writes = LedgerDetail.objects.filter(connection_id__in=account.connections.values("id"))
    for space in Space.objects.filter(id__in=writes.values("entry__space_id")).exclude(id=personal.id).order_by("id"):
        if space.kind == Space.Kind.COMMONS:
            yield Section("commons", "What you wrote in the commons", Part(account, space).lines)
        else:
            yield Section(f"team-{space.id}", f"What you wrote in the team {space.name}", Part(account, space).lines)


def _add(archive: ZipFile, name: str, texts: Iterable[str]) -> None:
    entry = ZipInfo(name, timezone.now().timetuple()[:6])
    entry.compress_type = ZIP_DEFLATED
    with archive.open(entry, "w", force_zip64=True) as member:  # its size is not known yet
        member.writelines(text.encode() for text in texts)
