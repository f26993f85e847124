"""Routes through the causal graph as replies show them."""

from accounts.authors import authors_of
from deliberation.queries import names_of
from deliberation.replies.parts import Chain, ChainLink
from deliberation.rule import strength
from evidence.causal.walking import Route
from evidence.models import Subject
from testgraph.kernel.context import Read

MAX_SHOWN_LINKS = 20


def chain_views(read: Read, routes: list[Route]) -> list[Chain]:
    """Each route's end, the path to it, who claimed each link, and the weakest."""
    tails = [Route(route.subject_ids[-MAX_SHOWN_LINKS - 1 :], route.links[-MAX_SHOWN_LINKS:]) for route in routes]
    names = names_of(Subject, (id for tail in tails for id in tail.subject_ids))
    authors = authors_of(link.author_id for tail in tails for link in tail.links)
    chains = []
    for route, tail in zip(routes, tails, strict=True):
        read.show(link.claim_id for link in tail.links)
        chain = Chain(
            id=route.subject_ids[-1],
            name=names[route.subject_ids[-1]],
            depth=len(route.links),
            path=[names[id] for id in tail.subject_ids],
            links=[
                ChainLink(
                    claim_id=link.claim_id,
                    relation=link.name,
                    status=link.status,
                    claimed_by=authors[link.author_id].label,
                    reversed=link.target != far_end or None,
                )
                for link, far_end in zip(tail.links, tail.subject_ids[1:], strict=True)
            ],
        )
        if route.links:
            weakest = min(route.links, key=lambda link: strength(link.status))
            read.show([weakest.claim_id])
            chain.weakest_status = weakest.status
            chain.weakest_claim_id = weakest.claim_id
        chains.append(chain)
    return chains
