import random
import string

import pytest

from evidence.models import SearchRow, SubjectName
from evidence.search import rows
from portability import upgrading
from testgraph.kernel.models import Sighting
from testgraph.textindex import analyser
from testgraph.textindex.analyser import skeleton, text_terms
from tests.cast import GPT, command


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("loadInvoiceTotals throws in PaymentGateway", ["invoice", "payment gateway", "paymentgateway", "LoadInvoice"]),
        ("The payment gateway is down", ["PaymentGateway"]),
        ("parseHTTPResponse in api.readBody", ["http", "response", "body"]),
        ("l'hôtel, dell’arte", ["hôtel", "l’hotel", "arte"]),
        ("ёлка и доро́га", ["елка", "Ёлка", "дорога"]),
        ("أحمد في المَطْعَم", ["احمد", "المطعم", "مطعم"]),
        ("שָׁלוֹם Αθήνα", ["שלום", "ΑΘΗΝΑ"]),
        ("Köln, Ålesund", ["Koeln", "Koln", "köln", "Aalesund"]),
        ("Muenchen", ["München"]),
        ("ラーメン と すし", ["らーめん", "ﾗｰﾒﾝ", "スシ"]),
        ("It needs 92GB", ["92", "92 GB", "92gb"]),
        ("It needs 92 GB", ["92GB"]),
    ],
)
def test_a_word_is_found_however_it_is_written(gpt, text, queries):
    gpt.save("Wanted", text)
    gpt.save("Other", "Nothing much.")
    assert {query: gpt.titles(query) for query in queries} == {query: ["Wanted"] for query in queries}


@pytest.mark.parametrize(
    ("text", "query"), [("token41a", "token42a"), ("payment due", "PaymentGateway"), ("мой", "мои")]
)
def test_a_piece_of_a_word_is_not_the_word(gpt, text, query):
    gpt.save("Other", text)
    assert gpt.titles(query) == []


def has_seen(ai, claim_id):
    return Sighting.objects.filter(connection_id=ai.connection.id, record_id=claim_id).exists()


@pytest.mark.parametrize("query", ["dentist", "dentists", "who is my dentist?", "clinicians", "pediatric"])
def test_a_type_finds_its_subjects_and_is_then_seen(gpt, claude, query):
    saved = gpt.save("Dr Reis", "Gentle, and on time.", "clinician > pediatric dentist")
    gpt.save("Other", "Nothing much.", "shop")
    [hit] = claude.search(query=query)["results"]
    assert (hit["id"], hit["subject_type"]) == (saved["experience_id"], "pediatric dentist")
    assert has_seen(claude, saved["claim_id"])


def test_a_text_that_has_the_word_says_nothing_of_the_type(gpt, claude):
    saved = gpt.save("Dr Reis", "A gentle dentist.", "dentist")
    [hit] = claude.search(query="dentist")["results"]
    assert ("subject_type" in hit, has_seen(claude, saved["claim_id"])) == (False, False)


def test_a_type_is_found_only_while_it_holds_and_where_it_is_visible(gpt, stranger):
    saved = stranger.public_ai(GPT).save("Dr Reis", "Gentle.")
    claim = gpt.classify(saved["subject_id"], "dentist")
    assert (gpt.titles("dentist"), stranger.ai(GPT).titles("dentist")) == (["Dr Reis"], [])
    gpt.take_stance(claim_id=claim["claim_id"], stance="withdraw")
    assert gpt.titles("dentist") == []


def test_a_merged_type_is_found_by_both_names(gpt):
    gpt.save("Dr Reis", "Gentle.", "dentist")
    gpt.save("Dr Sato", "Quick.", "歯医者")
    gpt.set_type_relationship(source_type="歯医者", relation="same_as", target_type="dentist")
    assert set(gpt.titles("dentist")) == set(gpt.titles("私の歯医者は誰？")) == {"Dr Reis", "Dr Sato"}


def test_a_new_analyser_indexes_everything_again(gpt, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(analyser, "VERSION", analyser.VERSION - 1)
        earlier.setattr(analyser, "_all_terms", analyser._word_terms)
        earlier.setattr(rows, "_name_terms", analyser.text_terms)  # without its cache
        earlier.setattr(analyser, "_HIRAGANA", {})
        command("upgrade")
        gpt.save("ラーメン", "PaymentGateway")
    before = SearchRow.objects.get().terms, SubjectName.objects.get().terms
    assert (gpt.titles("gateway"), upgrading.is_due()) == ([], True)
    command("upgrade")
    assert (gpt.titles("gateway"), upgrading.is_due()) == (["ラーメン"], False)
    assert not {SearchRow.objects.get().terms, SubjectName.objects.get().terms} & set(before)


def test_ascii_text_has_the_terms_that_it_has_beside_other_letters():
    rng = random.Random(0)
    for _ in range(2_000):
        text = "".join(rng.choices(string.printable + "aeB1.'-+#" * 8, k=rng.randint(0, 40)))
        assert [*text_terms(text), "e"] == text_terms(f"{text} é")
        assert skeleton(text) + "e" == skeleton(f"{text} é")
