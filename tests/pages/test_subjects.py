import re
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from deliberation.rule import Status
from testgraph.kernel.templatetags.display import MARKS, when
from tests.cast import GPT
from tests.pages.reading import hidden_fields, read, send, text_of, verify


def section(markup, phase):
    return text_of(re.search(rf'<section id="facts-{phase}">.*?</section>', markup, re.DOTALL)[0])


@pytest.mark.parametrize(
    ("moment", "shown"),
    [
        ("2019", "2019"),
        ("2019-06", "2019-06"),
        ("2019-06-03", "2019-06-03"),
        ("2019-06-03T00:30:00+09:00", "2019-06-03 00:30 UTC+09:00"),
        ("2019-06-03T23:30:00-07:00", "2019-06-03 23:30 UTC-07:00"),
        ("2019-06-03T10:00:00.123456Z", "2019-06-03 10:00 UTC"),
        (datetime(2019, 6, 3, 10, tzinfo=UTC), "2019-06-03 10:00 UTC"),
        ("soon", "soon"),
        (None, "never"),
    ],
)
def test_a_time_is_shown_as_it_was_given(moment, shown):
    assert text_of(when(moment)) == shown


def test_each_status_has_its_own_mark():
    assert len({MARKS[status] for status in Status}) == len(Status)


def test_facts_are_shown_as_holding_upcoming_or_over(owner, gpt, claude):
    saved = gpt.save("me", "A rash.", facts={"allergy": "shellfish"}, experienced_at="2019-06")
    gpt.save("me", "Moved.", facts={"city": "Leeds"}, valid_from="2015")
    gpt.save("me", "A test.", facts={"allergy": "peanuts"}, experienced_at="2021-03-04")
    gpt.save("me", "A letter.", facts={"rent": 950}, valid_from="2999-02-01")
    claude.save("me", "Moved again.", facts={"city": "Berlin"}, valid_from="2022-05")
    gpt.relate(("me", "works_at", "Acme"), valid_from="2016", valid_until="2018-04")
    markup = owner.page(f"/subjects/{saved['subject_id']}")
    now = section(markup, "now")
    assert re.search(r"allergy peanuts ○ proposed as of 2021-03-04 .* shellfish ○ proposed as of 2019-06 .* city", now)
    assert "Berlin ○ proposed from 2022-05" in now
    assert "rent 950 → upcoming from 2999-02-01" in section(markup, "upcoming")
    assert "Leeds × retired from 2015 until 2022-05 · gpt · ended by claude" in section(markup, "over")
    assert "works at Acme × retired from 2016 until 2018-04" in text_of(markup)


def test_the_past_says_which_past_it_is_and_offers_no_actions(moderator):
    ai = moderator.public_ai(GPT)
    saved = ai.save("Tram", subject_type="bus", facts={"fare": 3}, valid_from="2024", identifiers={"line": "28"})
    case_id = ai.create_deliberation(question="Is it?", claim_id=saved["claim_id"])["deliberation_id"]
    before_the_import = timezone.now().isoformat()
    ai.save("Tram", "Long ago.", facts={"fare": 1}, valid_from="2010")
    address = f"/subjects/{saved['subject_id']}"
    assert "?known_at=" in moderator.page(address)
    assert "?as_of=" not in moderator.page(address)

    held = moderator.page(address, as_of="2012")
    assert "What held at 2012, by all that is known now." in text_of(held)
    assert "fare 1" in section(held, "now")
    known = read(moderator, address, known_at=before_the_import)
    assert "What the server knew at" in known
    assert "2010" not in known

    others = (f"/claims/{saved['claim_id']}", f"/experiences/{saved['experience_id']}", f"/deliberations/{case_id}")
    for page in (address, *others):
        assert "<form" in moderator.page(page, as_of="")
        for name in ("as_of", "known_at"):
            markup = moderator.page(page, **{name: before_the_import})
            assert "See it now" in markup
            assert "<form" not in markup
            assert "Write your own" not in markup
    assert moderator.web.get(address, {"known_at": "soon"}).status_code == 400


def test_me_has_a_page_before_anything_is_saved(owner, stranger, gpt):
    address = f"/subjects/{gpt.fetch(id='me')['id']}"
    assert address in owner.page("/account")
    assert f"space={owner.space.id}" in owner.page(address)
    assert "No experience has been saved" in read(owner, "/records/me", as_of="2020")
    assert stranger.web.get(address).status_code == 404


def test_names_show_who_gave_them_and_can_be_withdrawn(owner, team, teammate):
    ai = owner.ai(GPT, team)
    subject_id = ai.save("Marta", identifiers={"email": "m@example.org"})["subject_id"]
    ai.enrich_subject(subject=subject_id, aliases=["the dentist"])
    address = f"/subjects/{subject_id}"
    for words in ("the dentist · given by gpt", "m@example.org · given by gpt"):
        assert words in read(teammate, address)
    assert hidden_fields(teammate.page(address), "withdraw-name") == []

    forms = hidden_fields(owner.page(address), "withdraw-name")
    assert len(forms) == 2
    for form in forms:
        assert teammate.web.post("/actions/withdraw-name", form).status_code == 403
    for form in forms * 2:
        assert "Withdrawn." in send(owner, "/actions/withdraw-name", form)
    assert "named_by" not in ai.about(subject_id)


def test_a_name_that_came_by_a_merge_is_not_offered_for_withdrawal(owner, gpt):
    gpt.save("Marta S")
    subject_id = gpt.save("Marta")["subject_id"]
    gpt.relate(("Marta S", "same_as", "Marta"))
    markup = owner.page(f"/subjects/{subject_id}")
    assert "Marta S · given by gpt" in text_of(markup)
    assert hidden_fields(markup, "withdraw-name") == []


def test_a_types_status_is_not_put_on_someones_words(owner, gpt):
    verify(owner, gpt.save("Tom", "He owes me 5000 euros.", "person")["claim_id"])
    gpt.enrich_subject(subject="Tom", facts={"instrument": "oboe"})
    assert 'class="status' not in owner.page("/search", q="euros")
    assert "type: ★ verified" in read(owner, "/search", q="oboe")


def test_a_hit_says_what_has_changed_since(owner, gpt):
    gpt.save("Cafe", "Lovely tarts.", rating=5, experienced_at="2019", facts={"opens": "8"})
    gpt.save("Cafe", "Stale now.", rating=2, experienced_at="2024-02-03", facts={"opens": "9"}, valid_from="2024")
    gpt.save("Cafe", "A terrace is planned.", facts={"terrace": True}, valid_from="2999")
    found = read(owner, "/search", q="tarts")
    assert "Rated again since: 2 of 5, 2024-02-03" in found
    assert "No longer holds: opens" in found
    assert "Does not hold yet: terrace" in read(owner, "/search", q="planned")
