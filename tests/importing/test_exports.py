"""Other products' exports of reviews, and newer exports of the same."""

import json

import pytest
from django.core.management import CommandError

from accounts.teams import create_team
from evidence.models import Experience, Subject
from tests.cast import command
from tests.importing.files import said, values, zipped

GOODREADS = """\
Book Id,Title,Author,ISBN,My Rating,Date Read,Date Added,Bookshelves,Exclusive Shelf,My Review,Private Notes,Binding
1,The Salt Road,A. Writer,"=""0123456789\"\"\",4,2021/05/06,2021/01/01,sea,read,"Slow.<br/>Like [b:Emma|12|A|u|3]<img src=""x""/>.",,
2,Unread,B. Writer,,0,,2021/01/01,to-read,to-read,,,
3,Only Rated,C. Writer,,3,,2021/01/02,,read,,Lent to Bo,
"""  # noqa: E501
FILMS = "Date,Name,Year,Letterboxd URI"
LETTERBOXD = {
    "reviews.csv": f"""{FILMS},Rating,Rewatch,Review,Tags,Watched Date
2024-05-09,Dune,1984,https://boxd.it/r1,0.5,,"<i>Odd</i> &amp; long.\n2 < 3",sand,2024-01-02
2024-05-09,Dune,2021,https://boxd.it/r2,4.5,,Vast.,,
""",
    "diary.csv": f"""{FILMS},Rating,Rewatch,Tags,Watched Date
2024-05-09,Dune,1984,https://boxd.it/r1,0.5,,sand,2024-01-02
2024-06-02,Heat,1995,https://boxd.it/r3,4,,,2024-06-01
""",
    "ratings.csv": f"""{FILMS},Rating
2024-05-09,Dune,1984,https://boxd.it/f1,0.5
2024-05-09,Dune,2021,https://boxd.it/f2,4.5
2024-06-02,Heat,1995,https://boxd.it/f3,4
2024-07-01,Alien,1979,https://boxd.it/f4,3
""",
    "watched.csv": f"{FILMS}\n2024-07-01,Alien,1979,https://boxd.it/f4\n2024-07-02,Up,2009,https://boxd.it/f5\n",
    "watchlist.csv": f"{FILMS}\n2024-07-02,Unseen,2009,https://boxd.it/f6\n",
    "deleted/reviews.csv": f"{FILMS},Rating,Review\n2024-01-01,Gone,2000,https://boxd.it/r9,1,Regret\n",
}
WATCHED = [
    ("Dune", "1984", 0.5, "2024-01-02"),
    ("Dune", "2021", 4.5, "2024-05-09"),
    ("Heat", "1995", 4, "2024-06-01"),
    ("Alien", "1979", 3, "2024-07-01"),
    ("Up", "2009", None, "2024-07-02"),
]
IMDB = """Const,Your Rating,Date Rated,Title,URL,Title Type,IMDb Rating,Runtime (mins),Year,Genres,Directors
tt01,4,2019-01-02,Amélie,https://example.org/1,movie,8.3,122,2001,"Comedy, Romance",A. Director
tt02,1,2019-01-03,Fargo,https://example.org/2,TV Series,8.9,53,2014,Crime,
tt03,5,2019-01-04,Fargo,https://example.org/3,Movie,8.1,98,1996,Crime,
"""
STORYGRAPH = """Title,Authors,ISBN/UID,Format,Read Status,Date Added,Last Date Read,Star Rating,Review,Tags
Home,A. Writer,9780000000002,digital,read,2022/04/04,2022/06/15,3.75,<div>Warm.</div>,
Home,B. Writer,,,read,2022/04/05,,2.0,,
Later,C. Writer,,,to-read,2022/04/06,,,,
"""


def test_goodreads_reviews_are_plain_words_and_what_is_left_out_is_named(load, gpt):
    report = load(GOODREADS)
    assert ("on the to-read shelf (row 3)" in report, "Columns left out: Binding." in report) == (True, True)
    assert said("text", "origin") == [
        ("Slow.\nLike Emma.", "verbatim"),
        ("Rated 3 of 5 on Goodreads.", "observation"),
        ("Lent to Bo", "verbatim"),
    ]
    assert values("tags") == [["sea"]]
    assert gpt.resolve_subject(name="?", identifiers={"isbn": "0123456789"})["match"]["name"] == "The Salt Road"


def test_private_notes_stay_out_of_a_team(owner, tmp_path):
    create_team(owner.account, "crew")
    (tmp_path / "g.csv").write_text(GOODREADS)
    assert "1 skipped: a private note" in command("import_reviews", tmp_path / "g.csv", "--space", "crew")
    assert "Lent to Bo" not in said("text")


def test_a_newer_export_revises_what_it_changed_and_keeps_the_persons_correction(load, gpt):
    load(GOODREADS)
    first = Experience.objects.earliest("id")
    gpt.correct_experience(id=first.id, text="Slow, in a good way.", reason="Asked.", person_said="Add: in a good way")
    for rating, revision in ((2, 3), (5, 4)):
        assert load(GOODREADS.replace(",4,2021", f",{rating},2021")).startswith(
            "0 added, 2 already there, 1 skipped, 1 r"
        )
        assert said("text", "rating", "revision")[0] == ("Slow, in a good way.", rating, revision)
        assert gpt.about(first.subject_id)["average_rating"] == rating


def test_an_older_export_puts_no_value_back(load):
    later_film = "tt04,6,2020-01-01,Heat,https://example.org/4,Movie,8.3,170,1995,Crime,\n"
    load(IMDB.replace("tt01,4", "tt01,8") + later_film)
    assert "1 skipped: a later export has changed it" in load(IMDB)
    assert said("rating")[0] == 4


def test_a_value_that_was_replaced_comes_back_only_from_a_later_export(load):
    load(IMDB)
    load(IMDB.replace("tt01,4", "tt01,8"))
    assert load(IMDB).startswith("0 added, 2 already there, 1 skipped.")
    assert said("rating")[0] == 4
    load(IMDB.replace("2019-01-04", "2021-01-04"))
    assert said("rating")[0] == 2


@pytest.mark.parametrize("way", ["delete", "erase"])
def test_a_newer_export_does_not_bring_back_what_was_deleted(load, owner, gpt, way):
    load(IMDB)
    owner.act(way, Experience.objects.earliest("id").id, confirm="erase")
    load(IMDB.replace("tt01,4", "tt01,8"))
    assert gpt.titles("Amélie") == ([] if way == "delete" else ["Amélie"])


def test_letterboxds_zip_gives_each_viewing_once_on_the_day_watched(load, gpt):
    assert load(zipped(LETTERBOXD), name="letterboxd.zip").startswith("5 added, 0 already there, 0 skipped.")
    assert said("subject", "context", "rating", "day") == WATCHED
    assert said("text", "origin")[0] == ("Odd & long.\n2 < 3", "verbatim")
    assert len(gpt.titles(subject_type="film")) == 5


@pytest.mark.parametrize("step", [1, -1])
def test_letterboxds_files_one_by_one_in_either_order_give_the_same(load, step):
    for name in list(LETTERBOXD)[:4][::step]:
        load(LETTERBOXD[name], name=name)
    assert sorted(said("subject", "context", "rating", "day")) == sorted(WATCHED)
    assert "Odd & long.\n2 < 3" in said("text")
    with pytest.raises(CommandError, match="watchlist holds films that you have not seen"):
        load(LETTERBOXD["watchlist.csv"], name="watchlist.csv")


def test_a_newer_letterboxd_zip_revises_a_review_and_a_rating(load):
    load(zipped(LETTERBOXD), name="a.zip")
    newer = {name: text.replace("Vast.", "Too vast.").replace("f4,3", "f4,5") for name, text in LETTERBOXD.items()}
    newer["ratings.csv"] = newer["ratings.csv"].replace(",1979,", ",1979.0,")
    assert load(zipped(newer), name="b.zip").startswith("0 added, 3 already there, 0 skipped, 2 revised.")
    assert (said("text")[1], said("rating")[3]) == ("Too vast.", 5)


def test_imdb_is_out_of_ten_even_if_no_rating_is_over_five(load, gpt):
    assert "Windows-1252" in load(IMDB.encode("cp1252"))
    assert said("subject", "context", "rating", "day") == [
        ("Amélie", "2001", 2, "2019-01-02"),
        ("Fargo", "2014", 0.5, "2019-01-03"),
        ("Fargo", "1996", 2.5, "2019-01-04"),
    ]
    assert (said("text")[0], gpt.titles(subject_type="TV series")) == ("Rated 4 of 10 on IMDb.", ["Fargo"])


def test_storygraph_keeps_quarter_stars_and_namesakes_apart(load, gpt):
    assert load(STORYGRAPH).startswith("2 added, 0 already there, 1 skipped.")
    assert said("context", "text", "rating", "day") == [
        ("A. Writer", "Warm.", 3.75, "2022-06-15"),
        ("B. Writer", "Rated 2 of 5 on StoryGraph.", 2, "2022-04-05"),
    ]
    assert gpt.titles(subject_type="book") == ["Home", "Home"]


def maps(date, stars, words, place, name):
    places = [("1 Quay St", 5, "Hot soup."), ("2 Hill Rd", 2, None)]
    features = [
        {date: "2023-04-05T10:00:00.123Z", stars: rating, place: {name: "Noodle Bar", "Address": address}}
        | ({words: text} if text else {})
        for address, rating, text in places
    ]
    features.append({date: "2023-04-05T10:00:00Z", stars: 3})
    return {"type": "FeatureCollection", "features": [{"type": "Feature", "properties": one} for one in features]}


def test_maps_reviews_old_and_new_keep_the_branches_of_a_chain_apart(load, gpt):
    old = maps("Published", "Star Rating", "Review Comment", "Location", "Business Name")
    assert "1 skipped: Google left out the name" in load(old, name="Reviews.json")
    assert said("context", "text", "rating", "day") == [
        ("1 Quay St", "Hot soup.", 5, "2023-04-05"),
        ("2 Hill Rd", "Rated 2 of 5 on Google Maps.", 2, "2023-04-05"),
    ]
    new = maps("date", "five_star_rating_published", "review_text_published", "location", "name")
    takeout = {"Takeout/Maps (your places)/Reviews.json": json.dumps(new).replace("Hot", "Cold"), "Takeout/a.html": "x"}
    assert load(zipped(takeout), name="takeout.zip").startswith("0 added, 1 already there, 1 skipped, 1 revised.")
    assert len(gpt.titles(subject_type="place")) == 2


def test_real_goodreads_exports(load, data):
    for path in sorted((data / "export-goodreads").glob("*.csv")):
        counts = load(path.read_bytes()).split()
        assert int(counts[0]) + int(counts[2]) + int(counts[5]) == (5 if "reviews" in path.name else 10)
    assert said("origin").count("verbatim") >= 5


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("letterboxd.zip", 1, ("this is a comment.", 5, "2025-08-07")),
        ("storygraph.csv", 5, ("Rated 4 of 5 on StoryGraph.", 4, "2022-06-15")),
        ("chatgpt-conversations.json", 2, ("What is TypeScript?", None, "2023-11-14")),
        ("claude-conversations.json", 1, ("Turn this into a bash command", None, "2024-10-18")),
    ],
)
def test_real_exports(load, data, name, count, first):
    load((data / "export-others" / name).read_bytes(), name=name)
    assert (Subject.objects.count(), len(said("text")), said("text", "rating", "day")[0]) == (count, count, first)


def test_real_notes_and_a_real_memory_file(owner, data):
    command("import_memory", data / "export-others" / "notes", "--user", "olive")
    assert (said("subject"), values("year"), values("rating")) == (["Blade Runner", "Fushimi Inari"], [1982], [7, 7])
    path = data / "export-others" / "memory-without-type.jsonl"
    records = list(map(json.loads, path.read_text().splitlines()))
    assert " 0 skipped" in command("import_memory", path, "--user", "olive")
    assert set(said("subject", "text")[2:]) == {
        (one["name"], t) for one in records for t in one.get("observations", [])
    }
