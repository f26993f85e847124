"""What a subject's page shows beyond `fetch`: its neighbourhood as a graph, and its history."""

from typing import Any

from accounts.authors import authors_of
from deliberation.claims.merging import names_of
from deliberation.models import Claim, StatusChange
from deliberation.replies.answers import word
from evidence.causal.walking import Graph
from evidence.models import Subject
from moderation.models import Moderation
from testgraph.kernel.context import Read
from testgraph.kernel.operation import operation
from testgraph.kernel.schema import Id, Input, Output
from testgraph.kernel.text import shorten

DEPTH, MOST_LINKS, MOST_EVENTS = 3, 40, 25


class SubjectRef(Input):
    id: Id


class SubjectGraph(Output):
    links: list[dict[str, Any]]
    more_links: bool
    history: list[dict[str, Any]]


@operation("Show a subject's surroundings", audience="page")
def subject_graph(read: Read, args: SubjectRef) -> SubjectGraph:
    subject_id = read.get(Subject, args.id).canonical_id
    walk = Graph(read.principal.visible).walk([subject_id], None, forward=None, depth=DEPTH, most=4 * MOST_LINKS)
    inside = [link for link in dict.fromkeys(walk.links) if {link.source, link.target} <= walk.reached.keys()]
    links = inside[:MOST_LINKS]
    read.show(link.claim_id for link in links)
    names = names_of(Subject, (id for link in links for id in (link.source, link.target)))
    authors = authors_of(link.author_id for link in links)
    return SubjectGraph(
        links=[
            {"claim_id": link.claim_id, "relation": shorten(link.relation, 40), "status": link.status}
            | {"source_id": link.source, "source": shorten(names[link.source], 60)}
            | {"target_id": link.target, "target": shorten(names[link.target], 60)}
            | {"claimed_by": shorten(authors[link.author_id].label, 60)}
            for link in links
        ],
        more_links=len(inside) > len(links) or walk.stopped is not None,
        history=_history(read, subject_id),
    )


def _history(read: Read, subject_id: str) -> list[dict[str, Any]]:
    claims = Claim.objects.visible_to(read.principal).filter(about=subject_id)
    made = list(claims.order_by("-id")[:MOST_EVENTS])
    changes = list(StatusChange.objects.filter(claim__in=claims).select_related("claim").order_by("-id")[:MOST_EVENTS])
    acts = list(Moderation.objects.visible_to(read.principal).filter(target_id=subject_id).order_by("-id")[:5])
    wordings = word(read, list({claim.id: claim for claim in (*made, *(one.claim for one in changes))}.values()))
    authors = authors_of(record.author_id for record in (*made, *acts))

    def said(claim: Claim) -> str:
        field = wordings[claim.id].fields.get("field")
        return shorten(f"{field}: {wordings[claim.id].answer}" if field else wordings[claim.id].answer, 120)

    events: list[dict[str, Any]] = [
        *({"at": c.at, "claim_id": c.claim_id, "text": said(c.claim), "status": c.status} for c in changes),
        *({"at": c.created_at, "claim_id": c.id, "text": said(c), "by": authors[c.author_id].label} for c in made),
        *(
            {"at": a.created_at, "text": shorten(f"{a.get_action_display()}: {a.reason}", 200)}
            | {"by": authors[a.author_id].account}
            for a in acts
        ),
    ]
    return sorted(events, key=lambda event: event["at"], reverse=True)[:MOST_EVENTS]
