"""How a reply names who did something."""

from collections.abc import Iterable

from testgraph.kernel import sql
from testgraph.kernel.schema import Output

_AUTHORS = """
    SELECT c.id, c.label, c.kind, c.from_export, COALESCE(NULLIF(a.name, ''), a.username)
    FROM accounts_connection c LEFT JOIN accounts_account a ON a.id = c.account_id WHERE c.id {}
"""


class Author(Output):
    """Verified by the server, unless it is `imported` from another one."""

    connection_id: str
    label: str
    kind: str
    account: str | None = None
    imported: bool | None = None


def authors_of(connection_ids: Iterable[str]) -> dict[str, Author]:
    if not (wanted := set(connection_ids)):
        return {}
    test, ids = sql.among(wanted)
    return {
        id: Author(connection_id=id, label=label, kind=kind, account=account, imported=bool(imported) or None)
        for id, label, kind, imported, account in sql.select(_AUTHORS.format(test), [ids])
    }
