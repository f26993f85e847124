"""What a save says about the subject that it joined, so that a namesake or a second name for a fact gets noticed."""

from evidence import queries
from evidence.known import Known
from evidence.me import PERSONAL_NAMES
from testgraph.kernel.context import Write
from testgraph.kernel.ids import prefix_of
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.schema import Output
from testgraph.kernel.text import name_key, shorten

QUOTED_LENGTH = 80
MOST_FACT_NAMES = 20


class Attachment(Output):
    """It holds no type and no value, so the caller stays blind."""

    name: str | None = None  # if the call named it otherwise
    earlier_text: str | None = None
    fact_names: list[str] | None = None


def attachment(write: Write, subject: Known, named_as: str) -> Attachment | None:
    spaces = {write.space.id, COMMONS_ID}
    shown = Attachment()
    if not prefix_of(named_as) and name_key(named_as) not in (name_key(subject.name), *PERSONAL_NAMES):
        shown.name = subject.name
    if earlier := queries.latest_experience(subject.canonical_id, spaces, other_than=write.receipt_id):
        shown.earlier_text = shorten(earlier.text, QUOTED_LENGTH)
    names = queries.fact_names(subject.canonical_id, spaces, other_than=write.receipt_id, most=MOST_FACT_NAMES)
    shown.fact_names = [shorten(name, 60) for name in names] or None
    return shown if shown.name or shown.earlier_text or shown.fact_names else None
