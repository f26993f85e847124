import re

import pytest

from tests.cast import knowledge
from tests.pages.reading import read, send, text_of, verify

CHANGED = "It changed over time, and is now “Berlin”"


@pytest.fixture
def ada(owner, gpt):
    saved = gpt.save("Ada", subject_type="person", facts={"city": "Leeds"}, valid_from="2015")
    verify(owner, saved["facts"][0]["claim_id"])
    return saved


def rule(owner, label):
    """Picks a verdict on the case in the queue, and clicks twice. Gives the page's text, and the verdict's effects."""
    queue = owner.page("/review")
    assert "<strong>Challenged ruling" in queue
    address = re.search(r"/deliberations/\w+", queue)[0]
    markup = owner.page(address)
    choices = re.findall(r'name="verdict" value="([^"]*)".*?>(.*?)</label>(.*?)</div>', markup, re.DOTALL)
    [(verdict, effects)] = [(value, text_of(effects)) for value, name, effects in choices if text_of(name) == label]
    fields = {"verdict": verdict, "version": re.search(r'name="version" value="(\w+)"', markup)[1], "reason": "I know."}
    assert "Your ruling is recorded." in send(owner, address, fields)
    ruled = knowledge()
    assert "nothing was ruled" in send(owner, address, fields)
    assert knowledge() == ruled
    return text_of(markup), effects


def cities(ai, saved):
    answers = [answer for fact in ai.about(saved["subject_id"], full=True)["facts"] for answer in fact["answers"]]
    return {answer["value"]: answer.get("retired_as", answer["status"]) for answer in answers}


@pytest.mark.parametrize(
    ("label", "effect", "leeds", "berlin"),
    [
        ("Accept “Leeds”", "“Leeds” stays verified from 2015.", "verified", "overturned"),
        ("Accept “Berlin”", "“Leeds” becomes overturned: it never held.", "overturned", "verified"),
        ("Keep both: each is right", "“Berlin” becomes verified from 2022-06.", "verified", "verified"),
        (CHANGED, "“Leeds” becomes outdated: it held from 2015 until 2022-06.", "outdated", "verified"),
        ("Reject all", "“Berlin” becomes overturned: it never held.", "overturned", "overturned"),
    ],
)
def test_a_new_value_against_a_verified_one(owner, claude, ada, label, effect, leeds, berlin):
    claude.save("Ada", facts={"city": "Berlin"}, valid_from="2022-06")
    page, effects = rule(owner, label)
    assert "claude says that “Berlin” holds from 2022-06." in page
    assert effect in effects
    assert cities(claude, ada) == {"Leeds": leeds, "Berlin": berlin}
    assert "Nothing is waiting" in read(owner, "/review")


@pytest.mark.parametrize(
    ("label", "effect", "leeds"),
    [
        ("It still holds", "stays verified from 2015.", "verified"),
        ("It has ended", "it held from 2015 until 2022-06.", "ended"),
        ("It was never right", "it never held.", "overturned"),
    ],
)
def test_an_end_to_a_verified_value(owner, claude, ada, label, effect, leeds):
    claude.save("Ada", facts={"city": "Leeds"}, valid_until="2022-06")
    page, effects = rule(owner, label)
    assert "claude says that “Leeds” holds until 2022-06." in page
    assert effect in effects
    assert cities(claude, ada) == {"Leeds": leeds}
    assert "Nothing is waiting" in read(owner, "/review")


@pytest.mark.parametrize(("label", "name"), [("Merge them", "Ada 95"), ("Keep them apart", "Ada")])
def test_a_merge_that_would_displace_a_verified_type(owner, gpt, claude, ada, label, name):
    verify(owner, gpt.save("Ada 95", subject_type="language")["claim_id"])
    verify(owner, ada["claim_id"])
    claude.relate(("Ada", "same_as", "Ada 95"))
    page, _ = rule(owner, label)
    assert "would displace a verified type" in page
    assert gpt.about(ada["subject_id"])["name"] == name


def test_a_stance_on_a_value_that_is_not_in_question_says_so(owner, gpt, claude, ada):
    gpt.save("Ada", facts={"city": "York"}, valid_from="2001", valid_until="2005")
    claude.save("Ada", facts={"city": "Leeds"}, valid_until="2022-06")
    page, _ = rule(owner, "It still holds")
    assert "agree with another answer from 2001 until 2005" in page


def test_confirming_a_claim_that_has_ended_is_labelled_as_bringing_it_back(owner, gpt):
    saved = gpt.save("Ada", facts={"city": "Leeds"}, valid_from="2015", valid_until="2020")
    claim_id = saved["facts"][0]["claim_id"]
    assert "It still holds: bring it back" in read(owner, f"/claims/{claim_id}")
    verify(owner, claim_id)
    assert cities(gpt, saved) == {"Leeds": "verified"}
    assert "bring it back" not in read(owner, f"/claims/{claim_id}")
