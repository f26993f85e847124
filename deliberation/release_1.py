"""Reading what the first release stored: reasons as sentences, and dates in claims instead of stances."""

import json
import re
from typing import Any

from deliberation.rule import Authority, Dating
from testgraph.kernel.moments import moment_of, start_of

_CODES = {
    "One voice says": "one_voice",
    "No counted account": "not_counted",
    "are of one model family": "one_family",
    "fewer than two answered blind": "not_blind",
    "The voices settled it": "deliberated",
    "Independent voices agree": "independent",
    "A person ruled so": "ruled",
    "passing takes": "dissent",
    "A rival answer is confirmed": "rival_confirmed",
    "A person ruled for a rival": "rival_ruled",
    "A person ruled against": "ruled_against",
    "A deliberation was resolved against": "resolved_against",
    "A resolution found": "resolved_changed",
    "A later period": "replaced",
    "Its proposer now gives": "refined",
    "It was erased": "erased",
}
_FIGURES = {
    "supporters": r"^(\d+) voice",
    "dissenters": r"for and (\d+) against",
    "blind_weight": r"weighs (\d+(?:\.\d+)?)",
    "families": r"from (\d+) model",
    "against": r", against (\d+(?:\.\d+)?)",
}


def read_reason(why: str) -> dict[str, str]:
    """The columns `reason` and `figures` for a sentence."""
    reason = next((code for words, code in _CODES.items() if words in why), "unsupported")
    figures = {name: json.loads(found[1]) for name, pattern in _FIGURES.items() if (found := re.search(pattern, why))}
    if "needs review" in why:
        figures["evidence_lost"] = True
    return {"reason": reason, "figures": json.dumps(figures) if figures else ""}


def dating(stance: Any, claim: Any, *, yields: bool) -> Dating:
    """What its proposer's stance on a fact said about time. The dates were in the claim then."""
    given = json.loads(claim.content).get("valid_from", "") if claim.content.startswith('{"name"') else ""
    if not given and claim.period == claim.created_at.isoformat():  # a resolution switched something off
        authority = Authority.RULED if stance.source_model == "person" else Authority.EVIDENCE
        return Dating(valid_from=moment_of(claim.created_at), authority=authority)
    is_restated = stance.created_at > claim.created_at
    if not given or (is_restated and start_of(given) < stance.created_at):
        return Dating(observed_at=stance.observed_at)
    began_a_period = claim.period == start_of(given).isoformat()
    authority = Authority.EVIDENCE if began_a_period else Authority.NONE
    return Dating(valid_from=given.removesuffix("T00:00:00Z"), authority=authority, yields=yields)
