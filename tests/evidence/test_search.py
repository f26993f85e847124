import json
import math
import random
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from evidence.models import SearchRow
from testgraph.textindex import corpus, postings
from testgraph.textindex.analyser import query_terms, text_terms
from testgraph.textindex.ranking import best_entries
from tests.cast import CLAUDE, GPT, command


@pytest.mark.parametrize(
    ("text", "query"),
    [
        *(
            ("環境変数を変更すると接続テストが失敗する", query)
            for query in ("接続", "変数", "ﾃｽﾄ", "接続テストはなぜ失敗するのですか")
        ),
        ("The ferry leaves at nine", "leaves ferry"),
        ("The ferry leaves at nine", "When does the FERRY leave?"),
        ("Pastéis de Belém", "pasteis belem"),
        ("Edit config.py first", "config.py"),
        ("Edit config.py first", "config"),
        ("Written in C++", "c++"),
        ("猫がいる", "猫"),
        ("To be or not to be", "to be"),
    ],
)
def test_text_is_found(gpt, text, query):
    gpt.save("Wanted", text)
    gpt.save("Other", "Written in C, about nothing much. 犬の話。")
    assert gpt.titles(query) == ["Wanted"]


@pytest.mark.parametrize(
    "query", ["a-b", '"x', "a AND", "foo:bar (", "100%", "_", "", "  ", "*", "\\", "'; --", "NEAR(a b)"]
)
def test_no_query_is_a_syntax_error(gpt, query):
    gpt.save("A")
    assert gpt.post("search", {"query": query}).status_code == 200


def test_names_aliases_and_facts_are_searched(gpt):
    saved = gpt.save("config.py", "Changed today.", facts={"owner": "Mina"})
    gpt.enrich_subject(subject="config.py", aliases=["the settings file", "設定ファイル"])
    for query in ("settings", "設定", "mina"):
        assert [hit["subject_id"] for hit in gpt.search(query=query)["results"]] == [saved["subject_id"]]


def test_the_three_everyday_questions(owner, gpt, stranger):
    gpt.save("Café A", "Loved it.", "cafe", located_in="Alfama", rating=5)
    gpt.save("Café B", "Grim.", "cafe", located_in="Lisbon", rating=1)
    gpt.save("Café C", "Loved it.", "cafe", located_in="Porto", rating=5)
    gpt.relate(("Alfama", "part_of", "Lisbon"))
    gpt.save("Soup", subject_type="food > recipe", rating=3, experienced_at="2020-01-01")
    gpt.save("Pie", subject_type="recipe > baking", rating=5, experienced_at="2019-01-01")
    stranger.public_ai(GPT).save("Their pie", subject_type="recipe", rating=5)
    assert gpt.titles(related_to="Lisbon", min_rating=4, mine=True) == ["Café A"]
    assert gpt.titles(subject_type="recipe", sort="rating", mine=True) == ["Pie", "Soup"]
    last_week = (timezone.now() - timedelta(days=7)).isoformat()
    assert "Pie" in gpt.titles(since=last_week, dates="saved", limit=50)
    assert gpt.titles(until="2020-01-01", sort="oldest") == ["Pie", "Soup"]
    assert gpt.titles("pie", space="commons") == ["Their pie"]


def test_status_filters(dispute, gpt):
    gpt.save("Plain")
    gpt.save("Typed", subject_type="thing")
    assert [gpt.titles(status=status) for status in ("disputed", "unclassified", "proposed", "verified")] == [
        ["Cacilhas"],
        ["Plain"],
        ["Typed"],
        [],
    ]


def test_a_hit_has_what_a_research_client_cites(dispute, claude):
    [hit] = claude.search(query="orange")["results"]
    assert hit["url"].endswith(f"/experiences/{hit['id']}")
    assert {"title", "snippet", "subject_id", "status", "author", "space", "date"} <= hit.keys()


@pytest.fixture
def many(owner, gpt, tmp_path, monkeypatch):
    """Invented reviews over several blocks of the index, which are scored in two stretches."""
    monkeypatch.setattr(corpus, "BLOCKS_AT_ONCE", 2)
    for module in ("writing", "corpus", "postings"):
        monkeypatch.setattr(f"testgraph.textindex.{module}.BLOCK_SIZE", 256)
    monkeypatch.setattr("portability.verify.derived.BLOCK_SIZE", 256)
    monkeypatch.setattr(postings, "KEPT_FROM_ROWS", 100)
    rng, words = random.Random(1), [f"w{number}" for number in range(60)]
    rows = [
        {
            "subject": f"Dish {n % 40}",
            "type": "rare" if n % 40 == 7 else "usual",
            "text": "common " + " ".join(rng.choices(words, range(60, 0, -1), k=rng.randint(3, 40))),
        }
        for n in range(700)
    ]
    (tmp_path / "r.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command("import_reviews", tmp_path / "r.jsonl", "--space", "commons")
    yield
    assert "OK" in command("verify")


@pytest.mark.tampers
def test_the_ranking_is_exhaustive_bm25(many, gpt):
    documents = {id: terms.split() for id, terms in SearchRow.objects.values_list("id", "terms")}
    holding = Counter(term for terms in documents.values() for term in set(terms))
    average = sum(map(len, documents.values())) / len(documents)

    def score(id, query):
        terms = documents[id]
        return sum(
            math.log(1 + (len(documents) - holding[t] + 0.5) / (holding[t] + 0.5))
            * 2.2
            * terms.count(t)
            / (terms.count(t) + 1.2 * (0.25 + 0.75 * len(terms) / average))
            for t in query.split()
        )

    for query in ("w59", "common", "w1 w30 w58 common"):
        found = [score(hit["id"], query) for hit in gpt.search(query=query)["results"]]
        assert found == pytest.approx(
            sorted(filter(None, (score(id, query) for id in documents)), reverse=True)[:10], rel=1e-4
        )


@pytest.mark.tampers
def test_scoring_in_stretches_finds_what_scoring_at_once_does(many, owner, gpt, monkeypatch):
    public = owner.public_ai(CLAUDE)
    public.classify_subject(subject="Dish 7", subject_type="rare")
    public.enrich_subject(subject="Dish 7", aliases=["Hotpot"])
    for number in range(3):
        gpt.save(f"Supper {number}", f"w{number} w59 at home")
    searches = [{"query": query} for query in ("w59", "common w2", "hotpot", "rare", "W1W2", "nothing")]
    searches += [{"query": "w3", "subject_type": "rare"}, {"query": "w50", "sort": "oldest"}]
    found = []
    for blocks in (1, 2, 64):
        monkeypatch.setattr(corpus, "BLOCKS_AT_ONCE", blocks)
        found.append([[hit["id"] for hit in gpt.search(limit=25, **one)["results"]] for one in searches])
    assert found[0] == found[1] == found[2]
    assert [len(ids) for ids in found[0][1:4]] == [25, 18, 18]


def test_the_best_entries_are_those_of_a_full_sort():
    rng = np.random.default_rng(0)
    for _ in range(300):
        scores = rng.integers(-3, rng.integers(1, 50), rng.integers(0, 900)).clip(0).astype(np.float32)
        count = int(rng.integers(1, 60))
        expected = sorted(np.flatnonzero(scores), key=lambda entry: (scores[entry], entry), reverse=True)
        assert best_entries(scores, count).tolist() == expected[:count]


@pytest.mark.tampers
def test_a_common_word_gives_bounded_pages_that_lose_nothing(many, gpt):
    for filters, total in (({}, 700), ({"subject_type": "rare"}, 18), ({"sort": "newest"}, 700)):
        pages = [gpt.search(query="common", limit=200, **filters)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(gpt.search(query="common", limit=200, cursor=cursor, **filters))
        assert len({hit["id"] for page in pages for hit in page["results"]}) == total
        assert max(len(json.dumps(page, ensure_ascii=False)) for page in pages) < 40_000


@pytest.mark.tampers
def test_a_small_space_is_not_crowded_out_by_a_large_commons(many, gpt):
    gpt.save("Mine", "A long and rambling note in which the word common turns up only once, " + "and so on " * 50)
    assert gpt.titles("common", space="personal") == gpt.titles("common", mine=True) == ["Mine"]
    assert "Mine" in gpt.titles("common")


@given(st.text(max_size=60))
def test_any_text_is_found_by_itself(text):
    held = set(text_terms(text))
    assert query_terms(text).keys() <= held
    assert bool(query_terms(text)) == bool(held)
    assert all(term == "".join(term.split()) and len(term) <= 64 for term in held)


def test_a_hit_says_when_a_fact_saved_with_it_no_longer_holds(gpt, claude):
    old = gpt.save("Ferry", "It leaves at nine.", facts={"leaves": "09:00"}, experienced_at="2026-06")
    assert claude.list_work()["items"][0]["expects"] == "the value, as text like NN:NN"
    new = claude.save("Ferry", "It leaves at ten now.", facts={"leaves": "10:00"}, valid_from="2026-12-01")
    assert new["facts"][0]["outdates"] == [old["facts"][0]["claim_id"]]
    found = gpt.search(query="when does it leave")
    assert {hit["id"]: hit["superseded"] for hit in found["results"] if "superseded" in hit} == {
        old["experience_id"]: ["leaves"]
    }
    assert "superseded" in found["next"]
