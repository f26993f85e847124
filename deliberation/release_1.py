"""The first release stored each reason as a sentence. A migration, and the import of its exports, read them here."""

import json
import re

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
