"""The derived columns of this app's records, worked out from sealed ones."""

from deliberation.claims.citations import CITABLE
from deliberation.models import Citation, Claim, Stance


def derive_stances(stances: list[Stance]) -> None:
    claims = Claim.objects.filter(id__among={stance.claim_id for stance in stances})
    question_of = dict(claims.values_list("id", "question_id"))
    beside = Stance.objects.filter(question_id__among={*question_of.values(), *(s.question_id for s in stances)})
    rows = beside.order_by("created_at", "id").values_list("claim__question_id", "voice", "id")
    newest = {(question_id, voice): id for question_id, voice, id in rows}
    citations = Citation.objects.filter(holder_id__among=[stance.id for stance in stances])
    cites = set(citations.values_list("holder_id", "lost"))
    for stance in stances:
        stance.question_id = question_of[stance.claim_id]
        stance.live = newest[stance.question_id, stance.voice] == stance.id
        stance.grounded = (stance.id, False) in cites or (stance.id, True) not in cites


def derive_citations(citations: list[Citation]) -> None:
    lost: set[str] = set()
    for prefix, citable in CITABLE.items():
        cited_ids = {citation.cited_id for citation in citations if citation.cited_id.startswith(prefix)}
        if cited_ids and citable.gone is not None:
            lost.update(citable.model.objects.filter(citable.gone, pk__among=cited_ids).values_list("pk", flat=True))
    for citation in citations:
        citation.lost = citation.cited_id in lost
