"""Who counts. In a private space everyone does. In the commons it takes a counted account, or the operator's import.

The one decision is written for Python, the ORM and SQL, side by side. A test holds the three equal.
"""

from django.db.models import Q

from accounts.models import Account
from testgraph.kernel.principal import COMMONS_ID


def counts(space_id: str, account_is_counted: bool | None) -> bool:
    """`account_is_counted` is None for a voice without an account."""
    return space_id != COMMONS_ID or account_is_counted is not False


def account_counts(space_id: str, account: Account | None) -> bool:
    return counts(space_id, account.counted if account else None)


def by_uncounted_author() -> Q:
    """A condition on records."""
    return Q(space_id=COMMONS_ID, author__account__counted=False)


def counted_sql(record: str) -> str:
    """A condition on the record with this alias."""
    return f"""({record}.space_id <> '{COMMONS_ID}' OR NOT EXISTS (
        SELECT 1 FROM accounts_connection author JOIN accounts_account account ON account.id = author.account_id
        WHERE author.id = {record}.author_id AND NOT account.counted))"""
