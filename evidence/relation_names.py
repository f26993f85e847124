"""The common spellings of the relations that the server follows."""

from typing import NamedTuple

from evidence.models import CAUSES, CONTRADICTS, LOCATED_IN, PART_OF, REQUIRES
from testgraph.kernel.text import unspaced_key


class Reading(NamedTuple):
    term: str
    inverse: bool = False  # it reads from the target to the source


_SPELLINGS = {
    Reading(REQUIRES): "requires require needs need depends_on depend_on depends depends_upon dependent_on "
    "has_dependency imports relies_on rely_on has_prerequisite",
    Reading(REQUIRES, inverse=True): "required_by required_for needed_by needed_for imported_by dependency_of "
    "depended_on_by prerequisite_of prerequisite_for relied_on_by",
    Reading(CAUSES): "causes cause caused can_cause may_cause leads_to lead_to led_to results_in resulted_in triggers "
    "brings_about cause_of",
    Reading(CAUSES, inverse=True): "caused_by results_from resulted_from result_of due_to because_of triggered_by",
    Reading(CONTRADICTS): "contradicts contradict contradicted_by conflicts_with conflict_with conflicts "
    "in_conflict_with incompatible_with clashes_with excludes mutually_exclusive_with",
    Reading(LOCATED_IN): "located_in",
    Reading(PART_OF): "part_of",
}
_READINGS = {
    unspaced_key(f"{start}{spelling}"): reading
    for reading, spellings in _SPELLINGS.items()
    for spelling in spellings.split()
    for start in ("", "is_", "is_a_", "was_")
}


def read_relation(name: str) -> Reading:
    """Any other relation is itself, however its words are joined."""
    key = unspaced_key(name)
    return _READINGS.get(key) or Reading(key)
