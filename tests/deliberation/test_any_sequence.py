"""Random walks through the operations. After each, every cache must equal what the records give."""

import os
import random
from contextlib import suppress

import pytest

from deliberation.models import Claim, Deliberation, Stance
from evidence.models import Experience, Subject
from evidence.operations.fetch import fetch
from moderation.operations import rulings, takedowns
from moderation.operations.account_trust import set_standing
from moderation.operations.queue import review_queue
from moderation.operations.verdicts import preview_verdicts
from portability.erasure import erase_account, erase_experience
from taxonomy.models import SubjectType
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.models import Call
from testgraph.kernel.records import record_models
from tests.cast import CLAUDE, GEMINI, GPT, Person, Refused, command
from tests.conftest import problems

SEEDS = range(int(os.environ.get("WALKS", 6)))
OUTCOMES = ["accept_one", "same_meaning", "keep_both", "changed_over_time", "reject_all"]


class Walk:
    def __init__(self, seed, owner, team, teammate, moderator):
        self.random, self.owner, self.moderator = random.Random(seed), owner, moderator
        self.newcomer = Person("new", trusted=False)
        homes = [
            [(owner, owner.ai(model)) for model in (GPT, CLAUDE, GEMINI)],
            [(owner, owner.ai(GPT, team)), (teammate, teammate.ai(CLAUDE, team)), (owner, owner.ai(GEMINI, team))],
            [(p, p.public_ai(m)) for p, m in ((owner, GPT), (teammate, CLAUDE), (self.newcomer, GEMINI))],
        ]
        self.voices = homes[seed % 3] * 2 + (homes[2] if seed % 2 else [])

    def any(self, model, **conditions):
        ids = list(model.objects.filter(**conditions).order_by("id").values_list("id", flat=True))
        return self.random.choice(ids or ["none"])

    def moves(self):
        pick = self.random.choice
        person, ai = pick(self.voices)
        ruler = self.moderator if ai.connection.default_space.kind == "commons" else self.owner
        subject, other = (pick([*"ABCD", self.any(Subject)]) for _ in range(2))
        kind, parent = pick("pqrs"), pick("pqrs")
        claim, experience, thread = self.any(Claim), self.any(Experience), self.any(Deliberation)
        facts = (
            {pick(["n", "m"]): pick([1, 2])} if self.random.random() < 0.6 else {"active": pick([True, True, False])}
        )
        dated = {"valid_from": pick([None, None, "2020-01-01", "2021-01-01"])}
        relation = pick(["causes", "requires", "contradicts", "located_in", "same_as", "same_as"])
        why = {"reason": "R"}

        def rule():
            choices = ruler.do(preview_verdicts, id=thread)["choices"]
            return choices and ruler.rule(thread, *pick(choices)["value"].split())

        def rule_on_claim():
            version = ruler.do(fetch, id=claim)["metadata"]["question"].get("version", "-")
            ruler.do(rulings.rule_on_claim, id=claim, version=version, right=pick([True, False]), **why)

        def resolve():
            accept = [self.any(Claim, question__deliberations=thread)]
            made = ai.submit_contribution(
                deliberation_id=thread, kind="proposal", text="T", outcome=pick(OUTCOMES), accept=accept
            )
            for _, voter in self.voices[:3]:
                voter.submit_contribution(
                    deliberation_id=thread, kind="vote", vote="approve", text="T", proposal_id=made["proposal_id"]
                )
            ai.record_resolution(deliberation_id=thread)

        target = {"id": ai.connection.id, "space": ai.connection.default_space_id, **why}
        return ai, [
            *[
                lambda: ai.save(
                    subject,
                    pick("xyz"),
                    pick([kind, f"{parent} > {kind}", None]),
                    facts=facts,
                    same_name="reuse",
                    **dated,
                )
            ]
            * 4,
            *[lambda: ai.classify(subject, kind)] * 3,
            *[lambda: ai.relate((subject, relation, other))] * 4,
            *[lambda: ai.take_stance(claim_id=claim, stance=pick(["agree", "disagree", "withdraw"]))] * 4,
            *[
                lambda: ai.set_type_relationship(
                    source_type=kind, relation=pick(["is_a", "is_a", "same_as"]), target_type=parent
                )
            ]
            * 3,
            lambda: ai.enrich_subject(
                subject=subject, facts=facts, aliases=[pick("EF")], evidence=[experience], **dated
            ),
            lambda: ai.register_field(name="n", schema={}, many=pick([True, False]), aliases=pick([[], ["m"]])),
            lambda: ai.delete_experience(id=experience),
            lambda: ai.correct_experience(id=experience, restore=True, subject=subject),
            lambda: ai.save_assessment(experience_id=experience, text="T"),
            lambda: ai.share_experience(id=experience, to_space=pick(["crew", "personal"])),
            lambda: ai.fetch(id=pick([claim, thread, self.any(Subject), self.any(SubjectType)])),
            lambda: (
                ai.list_work(),
                ai.list_changes(),
                ai.search(query="a x"),
                ruler.do(review_queue),
                ai.check_plan(subjects=[subject]),
            ),
            *[rule, rule, rule_on_claim, resolve],
            lambda: ruler.do(pick([takedowns.withdraw_connection, takedowns.restore_connection]), **target),
            lambda: ruler.do(
                pick([rulings.move_type, rulings.merge_type]), id=self.any(SubjectType), subject_type=parent, **why
            ),
            lambda: ruler.do(rulings.rename, id=self.any(pick([Subject, SubjectType])), name=pick("GH"), **why),
            lambda: self.moderator.do(
                set_standing, id=self.newcomer.account.id, action=pick(["trust", "distrust"]), **why
            ),
            lambda: person.do(erase_experience, id=experience),
            lambda: (
                self.random.random() < 0.3
                and ruler.do(
                    takedowns.take_down, id=self.any(pick([Subject, SubjectType, Claim, Stance, Experience])), **why
                )
            ),
        ]

    def step(self):
        _, moves = self.moves()
        try:
            self.random.choice(moves)()
        except Refused as refusal:
            assert refusal.code != "INTERNAL_ERROR"  # noqa: PT017
        except Refusal as refusal:
            assert refusal.code is not Code.INTERNAL_ERROR  # noqa: PT017


@pytest.mark.parametrize("seed", SEEDS)
def test_cached_statuses_equal_recomputed_ones_after_any_sequence(seed, owner, team, teammate, moderator, tmp_path):
    walk = Walk(seed, owner, team, teammate, moderator)
    for number in range(150):
        walk.step()
        if number % int(os.environ.get("WALK_CHECK", 25)) == 0:
            assert problems() == [], (number, Call.objects.latest("id").operation)
    assert Stance.objects.count() > 15
    for space in (["--user", "olive"], ["--space", "crew"]):
        command("export_space", tmp_path / "space.jsonl", *space)
        assert ", 0 skipped" in command("import_space", tmp_path / "space.jsonl", "--user", f"copy{len(space[1])}")
    assert problems() == []
    owner.do(erase_account)


@pytest.mark.parametrize("seed", range(3))
def test_no_voice_can_alter_anothers_records(seed, owner, team, teammate, moderator):
    def sealed(**conditions):
        return {
            row.id: row.sealed() for model in record_models().values() for row in model.objects.exclude(**conditions)
        }

    walk = Walk(seed, owner, team, teammate, moderator)
    for _ in range(40):
        ai, moves = walk.moves()
        before = sealed(author=ai.connection)
        live = Stance.objects.filter(live=True).exclude(author=ai.connection).values_list("voice", flat=True)
        voices = set(live) - {ai.connection.account_id}
        with suppress(Refused):
            walk.random.choice(moves[:23])()
        assert sealed(author=ai.connection) == before
        assert voices <= set(live.all())
