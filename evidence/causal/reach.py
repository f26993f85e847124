"""How far a plan reaches: what it needs, brings about, may break and may stop."""

from collections.abc import Sequence
from typing import Literal, get_args

from evidence.causal.walking import MAX_TRACED_LINKS, Graph, Route, Way
from evidence.models import CAUSES, REQUIRES

Role = Literal["named", "prerequisite", "dependent", "effect"]
ROLES: tuple[Role, ...] = get_args(Role)
# What stops takes with it its dependents and its effects, and then theirs.
STOPPING = (Way(REQUIRES, forward=False), Way(CAUSES, forward=True))


class Reach:
    def __init__(self, graph: Graph, on: Sequence[str], off: Sequence[str]) -> None:
        self.named = list(dict.fromkeys([*on, *off]))
        self.needed = graph.walk(on, REQUIRES, forward=True, most=MAX_TRACED_LINKS)
        running = [id for id in self.needed.reached if id not in off]
        self.caused = graph.walk(running, CAUSES, forward=True, most=MAX_TRACED_LINKS)
        dependents = graph.walk(self.named, REQUIRES, forward=False, most=MAX_TRACED_LINKS)
        self.stopping = graph.walk_ways(off, STOPPING, most=MAX_TRACED_LINKS)
        self.walks = (self.needed, self.caused, dependents, self.stopping)

        # Each subject that may break, with the walk that leads to it
        self.affected = dict.fromkeys(dependents.found(), dependents)
        self.stopped_effects = []
        past_an_effect: set[str] = set()
        for id, step in self.stopping.reached.items():
            if step.link and step.link.relation == CAUSES:
                past_an_effect.add(id)
                self.stopped_effects.append(id)
            elif step.previous in past_an_effect:
                past_an_effect.add(id)
                self.affected.setdefault(id, self.stopping)

        groups = (self.named, self.needed.found(), self.affected, [*self.caused.found(), *self.stopped_effects])
        self.roles: dict[str, Role] = {}
        for role, ids in zip(ROLES, groups, strict=True):
            for id in ids:
                self.roles.setdefault(id, role)

    @property
    def stopped(self) -> bool:
        return any(walk.stopped for walk in self.walks)

    def rank(self, subject_id: str) -> int:
        """Lower for a subject that is closer to the plan."""
        return ROLES.index(self.roles[subject_id]) if subject_id in self.roles else len(ROLES)

    def routes_to_affected(self, subject_ids: Sequence[str]) -> list[Route]:
        return [self.affected[id].route_to(id) for id in subject_ids]
