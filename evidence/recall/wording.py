"""Claims and experiences as lines: `date subject: what it says (marks) [whose words, id]`."""

import json
import re
from collections.abc import Sequence

from accounts.authors import Author
from deliberation.models import Claim
from deliberation.rule import Status
from evidence.models import Experience
from testgraph.kernel.moments import moment_of, short
from testgraph.kernel.text import compact_json, shorten

NAME_LENGTH, VALUE_LENGTH, RIVAL_LENGTH = 60, 160, 40
_ONE_WORD = re.compile(r"\w{1,40}")
_WORTH_SAYING = (Status.CONFIRMED, Status.VERIFIED)


def quoted(text: str, length: int) -> str:
    """Stored text can neither leave its quotation marks nor begin a line of its own."""
    return compact_json(shorten(" ".join(text.split()), length))


def named(name: str) -> str:
    """The name of a field, a relation, an AI or a space."""
    return name if _ONE_WORD.fullmatch(name) else quoted(name, NAME_LENGTH)


def value_of(claim: Claim) -> object:
    return json.loads(claim.content)["value"]


def field_of(claim: Claim) -> str:
    return json.loads(claim.content)["name"]


def shown_value(claim: Claim, length: int = VALUE_LENGTH) -> str:
    value = value_of(claim)
    if isinstance(value, str):
        return quoted(value, length)
    text = " ".join(compact_json(value).split())
    return text if len(text) <= length else quoted(text, length)


def date_of(claim: Claim) -> str:
    return short(claim.date or moment_of(claim.created_at))


def claim_marks(claim: Claim, rivals: Sequence[Claim]) -> list[str]:
    marks = []
    if claim.status == Status.UPCOMING:
        marks.append(f"NOT YET, from {short(claim.valid_from)}")
    elif claim.status == Status.DISPUTED:
        against = ", ".join(shown_value(rival, RIVAL_LENGTH) for rival in rivals[:3])
        marks.append(f"DISPUTED, against {against}" if rivals else "DISPUTED")
    elif not claim.holds:
        marks.append("NO LONGER HOLDS")
    elif claim.status in _WORTH_SAYING:
        marks.append(claim.status)
    if claim.status == Status.VERIFIED and claim.question.challenged:
        marks.append("challenged")
    if claim.valid_until:
        marks.append(f"until {short(claim.valid_until)}")
    return marks


def whose_claim(author: Author, own_account: str | None) -> str:
    if author.kind == "person":
        return "person" if author.account == own_account else named(author.account or author.label)
    if author.account and author.account != own_account:
        return f"{named(author.account)}'s {named(author.label)}"
    return named(author.label)


def whose_words(author: Author, origin: str | None, own_account: str | None) -> str:
    saver = whose_claim(author, own_account)
    if author.kind == "person":
        return saver
    if author.kind == "import":  # a file may hold anyone's words
        return f"imported, {saver}"
    if origin == Experience.Origin.VERBATIM:
        speaker = "person" if author.account == own_account else named(author.account or "someone")
        return f"{speaker} via {named(author.label)}"
    return f"{saver} {origin}"


def line_text(date: str, said: str, marks: Sequence[str], source: Sequence[str]) -> str:
    marked = f" ({'; '.join(marks)})" if marks else ""
    return f"{date} {said}{marked} [{', '.join(filter(None, source))}]"
