"""Failing each SQL statement of each write in turn."""

from itertools import count

import pytest
from django.db import OperationalError, connection

from accounts.principals import for_key, for_person
from deliberation.models import Claim
from evidence.operations.fetch import fetch
from moderation.operations.rulings import rule_on_case
from portability.erasure import erase_experience
from testgraph.catalogue import OPERATIONS
from testgraph.kernel.errors import Refusal
from testgraph.kernel.executor import execute
from tests import world
from tests.cast import knowledge

WRITES = {one.name: one for one in (*OPERATIONS, rule_on_case, erase_experience) if one.writes}


def examples(owner, known):
    experience, subject, claim = {"id": known["experience_id"]}, known["subject_id"], known["claim_id"]
    thread = {"deliberation_id": known["deliberation_id"]}
    question_id = Claim.objects.get(id=claim).question_id
    version = owner.do(fetch, id=known["deliberation_id"])["metadata"]["version"]
    return {
        "save_experience": {
            "subject": "New",
            "text": "T",
            "subject_type": "a > b",
            "facts": {"n": 1},
            "idempotency_key": "k",
        },
        "correct_experience": experience | {"text": "Other."},
        "delete_experience": experience,
        "share_experience": experience | {"to_space": "crew"},
        "save_assessment": {"experience_id": known["experience_id"], "text": "Glad."},
        "classify_subject": {"subject": subject, "subject_type": "bus"},
        "enrich_subject": {"subject": subject, "facts": {"n": 1}, "aliases": ["Other"]},
        "relate_subjects": {"relations": [{"source": "X", "relation": "same_as", "target": subject}]},
        "answer_work": {"answers": [{"question_id": question_id, "answer": "tram"}]},
        "take_stance": {"claim_id": claim, "stance": "withdraw"},
        "create_deliberation": {"question": "Well?"},
        "submit_contribution": thread | {"kind": "critique", "text": "No."},
        "record_resolution": thread,
        "resolve_subject_hierarchy": {"terms": ["a", "b"]},
        "set_type_relationship": {"source_type": "cruise xyzzy", "relation": "same_as", "target_type": "ferry xyzzy"},
        "register_field": {"name": "leaves", "schema": {}, "many": True},
        "rule_on_case": thread | {"version": version, "verdict": "same_meaning", "reason": "R"},
        "erase_experience": experience,
    }


class FailAt:
    def __init__(self, position):
        self.left = position

    def __call__(self, run, statement, *rest):
        if "SAVEPOINT" not in statement:
            self.left -= 1
            if self.left == -1:
                raise OperationalError("injected")
        return run(statement, *rest)


@pytest.mark.parametrize("name", WRITES)
def test_a_write_that_fails_at_any_statement_leaves_nothing_and_gives_no_receipt(owner, team, name):
    known = world.fill(owner, owner.space)
    operation, arguments = WRITES[name], examples(owner, known)[name] | {"source_model": "openai/gpt"}
    principal = for_person(owner.account) if operation.audience == "person" else for_key(known["ais"][0].key)
    before = knowledge()
    for position in count():
        fault = FailAt(position)
        try:
            with connection.execute_wrapper(fault):
                reply = execute(operation, principal, arguments)
            break
        except Refusal as refusal:
            assert (fault.left < 0, refusal.code.name) == (True, "STORAGE_FAILED"), refusal  # noqa: PT017
        assert knowledge() == before, position
    assert fault.left >= 0, "a failed statement was swallowed"
    assert position > 5
    assert reply["changed"]


def test_a_save_is_reported_as_saved_if_looking_for_near_matches_fails(gpt, monkeypatch):
    def fail(*arguments, **named):
        raise OperationalError("injected")

    gpt.save("Cacilhas ferry")
    monkeypatch.setattr("evidence.similar.look_alikes", fail)
    saved = gpt.save("Cacilhas ferries")
    assert (saved["near_matches"], gpt.fetch(id=saved["experience_id"])["text"]) == ([], "It was fine.")


def test_a_replayed_save_has_the_near_matches_of_the_first_reply(gpt):
    gpt.save("Cacilhas ferry")
    first, again = (gpt.save("Cacilhas ferries", idempotency_key="k") for _ in range(2))
    assert (again, [one["name"] for one in first["near_matches"]]) == (first, ["Cacilhas ferry"])
