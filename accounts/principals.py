"""From a credential to a Principal."""

from django.conf import settings
from django.utils import timezone
from oauth2_provider.models import AccessToken

from accounts.keys import is_well_formed
from accounts.models import Account, Connection, Key, Membership, OAuthConsent
from testgraph.kernel import sql
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.principal import COMMONS, COMMONS_ID, Principal, SpaceRef
from testgraph.kernel.text import sha256

# Written out because it runs on every call, and building it costs the ORM more than running it.
_CONNECTION = """
    SELECT c.id, c.account_id, c.label, c.can_write, c.default_space_id, a.counted, s.id, s.kind, s.name
    FROM accounts_connection c
    JOIN accounts_account a ON a.id = c.account_id
    LEFT JOIN accounts_connection_spaces cs ON cs.connection_id = c.id
    LEFT JOIN kernel_space s ON s.id = cs.space_id
    WHERE c.id = {} AND c.revoked_at IS NULL AND a.is_active
"""
_BY_KEY = _CONNECTION.format("(SELECT connection_id FROM accounts_key WHERE digest = %s AND revoked_at IS NULL)")


def for_key(secret: str) -> Principal:
    if not is_well_formed(secret):
        raise _unauthenticated("That is not a whole tg_ key. Copy the AI key again, or make one on /account.")
    if principal := _for_ai(_BY_KEY, sha256(secret)):
        return principal
    if Key.objects.filter(digest=sha256(secret), connection=None, revoked_at=None).exists():
        raise _unauthenticated("That is a person's sign-in key. An AI needs an AI key, which /account makes.")
    raise _unauthenticated("That key is revoked or unknown. Make a new AI key on /account.")


def for_bearer(token: str) -> Principal:
    """MCP takes an AI key or an OAuth access token."""
    if token.startswith("tg_"):
        return for_key(token)
    live = AccessToken.objects.filter(token_checksum=sha256(token), expires__gt=timezone.now())
    for scope, resources, family in live.values_list("scope", "resource", "refresh_token__token_family"):
        is_for_us = family and settings.MCP_URL in resources
        consent = OAuthConsent.objects.filter(token_family=family).first() if is_for_us else None
        query, may_write = _CONNECTION.format("%s"), "write" in scope.split()
        if consent and (principal := _for_ai(query, consent.connection_id, may_write=may_write)):
            return principal
    raise _unauthenticated("The access token is expired, revoked or unknown. Refresh it, or connect again.")


def for_person(account: Account) -> Principal:
    """A person signed in on the website. Moderating the commons opens no other space."""
    memberships = list(Membership.objects.filter(account=account).select_related("space").order_by("id"))
    spaces = {m.space_id: SpaceRef(m.space_id, m.space.kind, m.space.name) for m in memberships}
    rules_in = {m.space_id for m in memberships if m.is_owner} | ({COMMONS_ID} if account.is_staff else set())
    return Principal(
        connection_id=account.connections.get(kind=Connection.Kind.PERSON, from_export=False).id,
        account_id=account.id,
        label=str(account),
        kind=Connection.Kind.PERSON,
        can_write=True,
        spaces={**spaces, COMMONS_ID: COMMONS},
        default_space_id=next(space.id for space in spaces.values() if space.kind == "personal"),
        counted=account.counted,
        rules_in=frozenset(rules_in),
    )


def for_import(source: str, space: SpaceRef, account: Account | None) -> Principal:
    """One voice for each source, space and importing person."""
    connection, _ = Connection.objects.get_or_create(
        kind=Connection.Kind.IMPORT, label=source, default_space_id=space.id, account=account, from_export=False
    )
    return Principal(
        connection_id=connection.id,
        account_id=account.id if account else None,
        label=source,
        kind=Connection.Kind.IMPORT,
        can_write=True,
        spaces={space.id: space},
        default_space_id=space.id,
        counted=account.counted if account else True,
    )


def _for_ai(query: str, parameter: str, *, may_write: bool = True) -> Principal | None:
    if not (rows := sql.select(query, [parameter])):
        return None
    connection_id, account_id, label, can_write, default_space_id, counted = rows[0][:6]
    return Principal(
        connection_id=connection_id,
        account_id=account_id,
        label=label,
        kind=Connection.Kind.AI,
        can_write=bool(can_write) and may_write,
        spaces={row[6]: SpaceRef(*row[6:]) for row in rows if row[6]},
        default_space_id=default_space_id,
        counted=bool(counted),
    )


def _unauthenticated(message: str) -> Refusal:
    return Refusal(Code.UNAUTHENTICATED, message)
