"""`me`: each person has one subject for themselves in each space. It has its id from the start, and a row once used."""

from accounts.models import Account
from evidence.models import Subject
from testgraph.kernel.context import Read, Write
from testgraph.kernel.models import Space
from testgraph.kernel.principal import Principal, SpaceRef
from testgraph.kernel.text import digest, name_key

ME = "me"
# In a team, "user" could be anyone, or a table in a database.
PERSONAL_NAMES = frozenset({ME, "i", "myself", "user", "the user", "私", "わたし", "僕", "自分"})


def me_id(space_id: str, account_id: str) -> str:
    return f"{Subject.declaration.id_prefix}_{digest(ME, space_id, account_id)[:22]}"


def home_of(read: Read) -> SpaceRef | None:
    """The space whose `me` a call means."""
    if isinstance(read, Write):
        return read.space
    return read.principal.visible.get(read.principal.default_space_id or "")


def space_of_me(read: Read, name: str, context: str = "") -> SpaceRef | None:
    """If the name or id means the caller's person: the space in which it does."""
    account_id, home = read.principal.account_id, home_of(read)
    if account_id is None or home is None:
        return None
    key = name_key(name)
    if not context and (key == ME or (key in PERSONAL_NAMES and home.kind == Space.Kind.PERSONAL)):
        return home
    if not name.startswith(Subject.declaration.id_prefix):
        return None
    spaces = [home] if isinstance(read, Write) else read.principal.visible.values()
    return next((space for space in spaces if name == me_id(space.id, account_id)), None)


def name_of_me(space: SpaceRef, account_id: str) -> str:
    """Where others read it, it goes by the person's name."""
    return ME if space.kind == Space.Kind.PERSONAL else str(Account.objects.get(id=account_id))


def account_names(principal: Principal) -> set[str]:
    """The keys of the names by which an AI might call the person."""
    name, username = principal.account_names
    return {name_key(text) for text in (name, username, *name.split()[:1]) if text}
