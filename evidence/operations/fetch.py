from typing import Any

from django.conf import settings
from pydantic_core import to_jsonable_python

from evidence.documents import TEXT_BUDGET, FetchInput, reader_for
from taxonomy.models import ROOT
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.links import url_of
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import PAGE_BUDGET, fit, read_cursor, size_of, write_cursor
from testgraph.kernel.schema import Output
from testgraph.kernel.text import compact_json, shorten


class Fetched(Output):
    id: str
    title: str
    text: str
    url: str
    metadata: dict[str, Any]
    next_cursor: str | None = None
    next: str | None = None


@operation("Fetch anything by id")
def fetch(read: Read, args: FetchInput) -> Fetched:
    """The whole record behind any id. An experience gives its exact text; a subject its type, facts, relations and
    evidence; a claim or deliberation its whole story; a receipt what really happened. After fetching a subject you
    are no longer blind on its questions."""
    position = read_cursor(args.cursor, [0, 0, 0, 0])
    if args.id == ROOT:
        return Fetched(
            id=ROOT,
            title=ROOT,
            text="The root of all types.",
            url=f"{settings.BASE_URL}/types",
            metadata={"kind": "type"},
        )
    if (reader := reader_for(args.id)) is None:
        raise not_found("id", "fetch takes an id that another tool returned. To find one by name, use search.")
    lists_read = position[1:]
    document = reader(read, args, lists_read)
    metadata = _without_nulls(to_jsonable_python({"kind": document.kind, **document.metadata}))

    text = _slice(document.text, position[0])
    more = document.more or position[0] + len(text) < len(document.text)
    if name := document.long_list:
        rest = metadata.pop(name)[lists_read[0] :]
        metadata[name] = fit(rest, PAGE_BUDGET - size_of(text) - size_of(metadata))
        lists_read[0] += len(metadata[name])
        more = more or len(metadata[name]) < len(rest)
    return Fetched(
        id=document.id or args.id,
        title=shorten(document.title, 700),
        text=text,
        url=url_of(document.id or args.id),
        metadata=metadata,
        next_cursor=write_cursor([position[0] + len(text), *lists_read]) if more else None,
        next="There is more: fetch again with next_cursor as cursor." if more else None,
    )


def _slice(text: str, start: int) -> str:
    """As much as fits once JSON has escaped it."""
    part = text[start : start + TEXT_BUDGET]
    while len(compact_json(part)) > TEXT_BUDGET + 2_000:
        part = part[: len(part) * 3 // 4]
    return part


def _without_nulls(value: Any) -> Any:
    """Users' own values, under `value`, `data` and `schema`, are left as they are."""
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    if isinstance(value, dict):
        return {
            key: item if key in ("value", "data", "schema") else _without_nulls(item)
            for key, item in value.items()
            if item is not None or key == "subject_type"
        }
    return value
