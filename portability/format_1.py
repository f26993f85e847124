"""Reading version 1 of the export format, which the first release wrote."""

from deliberation.release_1 import read_reason
from portability.format import Line


def upgraded(line: Line) -> Line:
    """The line as today's version has it. What is sealed stays as it is."""
    if line["type"] == "claim":
        return line | {"state": line["state"] | read_reason(line["state"]["why"]) | {"rule_version": 1}}
    if line["type"] == "status_change":
        return line | read_reason(line["why"]) | {"rule_version": 1, "by_upgrade": False}
    return line
