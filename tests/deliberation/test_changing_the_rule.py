from deliberation import reasons, rule
from deliberation.rule import Reason, votes
from tests.cast import command
from tests.conftest import problems


def test_every_reason_has_words():
    assert all(reasons.in_words(reason, "").endswith(".") for reason in Reason)


def test_rewording_a_reason_changes_what_is_read_and_nothing_stored(gpt, monkeypatch):
    claim_id = gpt.save("Tram 28", subject_type="tram")["claim_id"]
    monkeypatch.setitem(reasons.WORDING, Reason.ONE_VOICE, "Only one voice says so.")
    assert gpt.about(claim_id)["why"] == "Only one voice says so."
    assert problems() == []


def test_a_new_version_settles_the_claims_again_and_their_history_says_so(gpt, claude, monkeypatch):
    confirmed = gpt.save("Tram 28", subject_type="tram")["claim_id"]
    claude.classify("Tram 28", "tram")
    untouched = gpt.save("Cacilhas", subject_type="ferry")["claim_id"]
    old = rule.VERSION
    monkeypatch.setattr(votes.Tally, "passes", property(lambda tally: tally.families >= 3))
    monkeypatch.setattr(rule, "VERSION", old + 1)
    assert problems() != []

    assert command("verify").startswith("OK")
    claim = gpt.about(confirmed)
    assert (claim["status"], claim["rule_version"]) == ("agreed", old + 1)
    assert [change["status"] for change in claim["history"]] == ["confirmed", "agreed"]
    assert claim["history"][0]["why"].startswith("Independent voices agree.")
    assert claim["history"][1]["why"].startswith(f"Settled again under version {old + 1} of the rule.")
    assert gpt.about(untouched)["history"] == []
