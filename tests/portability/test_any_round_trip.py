"""What you take out is whole, and comes back the same: after any sequence of operations."""

import pytest

from deliberation.models import Claim
from evidence.operations.fetch import fetch
from moderation.operations import rulings
from portability.takeout.parts import SOMEONE_ELSE
from testgraph.kernel.errors import Refusal
from testgraph.kernel.models import Space
from tests.cast import CLAUDE, GEMINI, GPT, Person, Refused, command
from tests.comparing import space_of
from tests.conftest import problems
from tests.portability.pictures import Picture, another_server
from tests.portability.takeouts import Takeout, erase_and_list_what_is_lost
from tests.walk import SEEDS, Walk

# Between the two exports, a merge of types is undone within a cycle, and a voice that did not count is moderated.
TELLING_SEEDS = (22, 26, 38)


class MergingWalk(Walk):
    """Every other step makes, supports, disputes or rules on a merge or a type edge."""

    def run(self, steps):
        for _ in range(steps // 2):
            self.step()
            try:
                self.merging_move()()
            except Refused as refusal:
                assert refusal.code != "INTERNAL_ERROR"  # noqa: PT017
            except Refusal as refusal:
                assert refusal.code.name != "INTERNAL_ERROR"  # noqa: PT017

    def merging_move(self):
        pick = self.random.choice
        _, ai = pick(self.voices)
        ruler = self.moderator if ai.connection.default_space.kind == "commons" else self.owner
        one, other = self.random.sample("ABCDPQ", 2)
        kind, parent = self.random.sample("pqrstu", 2)
        link = self.any(Claim, kind__in=("subject_merge", "type_merge", "type_edge"))

        def rule():
            version = ruler.do(fetch, id=link)["metadata"]["question"].get("version", "-")
            ruler.do(rulings.rule_on_claim, id=link, version=version, right=pick([True, True, False]), reason="R")

        return pick(
            [
                lambda: ai.save(one, pick("xyz"), kind, facts={"n": pick([1, 2])}, same_name="reuse"),
                *[lambda: ai.relate((one, "same_as", other))] * 2,
                lambda: ai.set_type_relationship(source_type=kind, relation="same_as", target_type=parent),
                lambda: ai.set_type_relationship(source_type=kind, relation="is_a", target_type=parent),
                *[lambda: ai.take_stance(claim_id=link, stance=pick(["agree", "agree", "disagree", "withdraw"]))] * 2,
                rule,
            ]
        )


@pytest.fixture
def walk(seed, owner, team, teammate, moderator):
    return MergingWalk(seed, owner, team, teammate, moderator)


def home_of(walk, owner, team):
    """Where the walk's first voice writes, and how to name that to a command."""
    space = walk.voices[0][1].connection.default_space
    return space, ["--user", "olive"] if space == owner.space else ["--space", space.name]


def restore(file, user):
    assert ", 0 skipped" in command("import_space", file, "--user", user)
    return space_of(user)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_space_comes_back_the_same_and_so_does_its_copy(seed, walk, owner, team, tmp_path):
    space, naming = home_of(walk, owner, team)
    walk.run(120)
    command("export_space", tmp_path / "first.jsonl", *naming)
    before = Picture(space)
    copy = restore(tmp_path / "first.jsonl", "copy")
    before.assert_same_as(copy)
    command("export_space", tmp_path / "second.jsonl", "--user", "copy")
    assert ", 0 skipped" in command("import_space", tmp_path / "second.jsonl", "--user", "again", "--space", "new")
    Picture(copy).assert_same_as(Space.objects.get(name="new"))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_space_comes_back_the_same_on_a_server_with_another_commons(seed, owner, team, teammate, moderator, tmp_path):
    with another_server():
        walk = MergingWalk(seed, owner, team, teammate, moderator)
        private = walk.voices[:3] if seed % 3 < 2 else [(owner, owner.ai(model)) for model in (GPT, CLAUDE)]
        public = [
            (one, one.public_ai(model)) for one, model in ((owner, GPT), (teammate, CLAUDE), (walk.newcomer, GEMINI))
        ]
        walk.voices = public
        walk.run(40)
        walk.voices = private * 2 + public
        space, naming = home_of(walk, owner, team)
        walk.run(120)
        assert problems() == []
        command("export_space", tmp_path / "space.jsonl", *naming)
        before = Picture(space, with_commons=False)
    before.assert_same_as(restore(tmp_path / "space.jsonl", "copy"))


@pytest.mark.parametrize("seed", sorted({*SEEDS, *TELLING_SEEDS}))
def test_a_copy_follows_later_exports_and_ignores_older_ones(seed, walk, owner, team, tmp_path):
    space, naming = home_of(walk, owner, team)
    for name in ("older", "newer"):
        walk.run(70)
        command("export_space", tmp_path / name, *naming)
    before = Picture(space)
    restore(tmp_path / "older", "copy")
    for name in ("newer", "older", "newer"):
        before.assert_same_as(restore(tmp_path / name, "copy"))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_download_holds_all_that_erasure_takes_and_can_be_restored(seed, walk, owner, teammate, tmp_path):
    walk.run(120)
    person = teammate if seed % 3 else owner
    takeout = Takeout(person)
    for name in takeout.spaces:
        others = [line for line in takeout.lines(name) if line.get("sealed", {}).get("author_id") == SOMEONE_ELSE]
        if name.startswith("team"):
            assert {line["type"] for line in others} <= {
                "subject",
                "subject_name",
                "type",
                "type_name",
                "claim",
                "revision",
            }
            assert not any(line["sealed"].get("reason") for line in others)
    assert erase_and_list_what_is_lost(person) == []
    for number, name in enumerate(takeout.spaces):  # apart, since two of them can have a field of the same name
        takeout.restore(tmp_path, Person(f"back{number}").name, [name])
