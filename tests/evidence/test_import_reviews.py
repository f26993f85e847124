import csv
import io
import json
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from deliberation.models import Claim
from evidence.importers.base import GraphImporter
from evidence.models import Experience
from testgraph.kernel.importing import running
from testgraph.kernel.importing.files import Source, Table
from testgraph.kernel.importing.values import Dates, Numbers
from tests.cast import command, knowledge

ROWS = [
    ["subject", "text", "type", "rating", "date", "price"],
    ["Café Luz", 'Bright; "loud",\nand good', "place > cafe", "4.5", "2024-03-31", "2.5"],
    ["Tram 28", "=1+1 packed", "tram", "", "2024-04-02", "3"],
]
EXPECTED = (
    [("Café Luz", 'Bright; "loud",\nand good', 4.5, "2024-03-31"), ("Tram 28", "=1+1 packed", None, "2024-04-02")],
    [2.5, 3],
)


def table(rows=ROWS, separator=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(rows)
    return text.getvalue()


def stored():
    said = [
        (e.subject.name, e.current.text, e.current.rating, f"{e.current.experienced_at:%Y-%m-%d}")
        for e in Experience.objects.order_by("id")
    ]
    return said, [json.loads(claim.content)["value"] for claim in Claim.objects.filter(kind="fact").order_by("id")]


@pytest.fixture
def load(owner, tmp_path):
    def load(content, *options, name="reviews.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("import_reviews", tmp_path / name, "--user", "olive", *options)

    return load


def dates(first, second):
    return table().replace("2024-03-31", first).replace("2024-04-02", second)


SAVED_AS = {
    "clean": table(),
    "byte-order mark": "\ufeff" + table(),
    "CRLF": table().replace("\n", "\r\n"),
    "semicolons and decimal commas": table(separator=";").replace("4.5", "4,5").replace("2.5", "2,5"),
    "tabs": table(separator="\t"),
    "header case": table([[f" {name.upper()}" for name in ROWS[0]], *ROWS[1:]]),
    "blank rows": table([[], ROWS[0], [""] * 6, ROWS[1], [], ROWS[2], [""] * 6]),
    "a title": "My reviews, 2024\n\n" + table(),
    "separator hint": "sep=;\n" + table(separator=";"),
    "day first": dates("31.03.2024", "02.04.2024"),
    "month first": dates("3/31/2024", "4/2/2024"),
    "month names": dates("31 March 2024", "Apr 2 2024"),
    "Japanese dates": dates("2024年3月31日", "2024/04/02"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_result(load, way):
    assert load(SAVED_AS[way]).startswith("2 added, 0 already there, 0 skipped.")
    assert stored() == EXPECTED
    before = knowledge()
    assert load(table()).startswith("0 added, 2 already there")
    assert knowledge() == before


@pytest.mark.parametrize(
    ("content", "cause", "options"),
    [
        (dates("03/04/2024", "02/04/2024"), "ambiguous.*--date-order", ["--date-order", "dmy"]),
        (table().encode("cp1252"), "not in the UTF-8 encoding.*--encoding", ["--encoding", "cp1252"]),
        (table().encode("utf-16"), "--encoding", ["--encoding", "utf-16"]),
        (
            table().replace("subject,text", "what,words"),
            "--subject-column",
            ["--subject-column", "What", "--text-column", "words"],
        ),
    ],
    ids=["dates", "cp1252", "utf-16", "columns"],
)
def test_what_is_in_doubt_names_its_cause_and_the_option_that_settles_it(load, content, cause, options):
    before = knowledge()
    with pytest.raises(CommandError, match=cause):
        load(content)
    assert knowledge() == before
    assert load(content, *options).startswith("2 added")


def test_a_broken_quote_late_in_the_file_writes_nothing(load):
    with pytest.raises(CommandError, match=r"line 602 .* quotes"):
        load("subject,text\n" + "".join(f"s{n},t\n" for n in range(600)) + 'x,"never closed\n')
    assert stored() == ([], [])


def test_bad_rows_are_skipped_with_their_numbers_and_reasons(load, gpt):
    gpt.register_field(name="price", schema={"type": "number"})
    report = load("subject,text,rating,price\nA,ok,,1\n,no name,,\nB,,,\nC,ok,11,\nD,ok,,dear\nE,ok,,,extra\n")
    assert report.startswith("1 added, 0 already there, 5 skipped.")
    for words in ("no subject (row 3)", "no text (row 4)", "1 to 5 (row 5)", "schema (row 6)", "needs quotes (row 7)"):
        assert words in report


def test_json_lines_keep_a_raw_line_separator_in_one_record(load, gpt):
    record = json.dumps({"Subject": "A", "Text": "one\u2028two", "tags": ["x"]}, ensure_ascii=False)
    assert load(f"{record}\r\n\r\n[1]\n", name="r.jsonl").startswith("1 added, 0 already there, 1 skipped.")
    fetched = gpt.fetch(id=Experience.objects.get().id)
    assert (fetched["text"], fetched["metadata"]["source"], fetched["metadata"]["author"]["kind"]) == (
        "one\u2028two",
        "r.jsonl",
        "import",
    )


def test_a_dry_run_counts_and_writes_nothing_not_even_the_account(store, tmp_path):
    (tmp_path / "r.csv").write_text(table())
    before = knowledge()
    assert command("import_reviews", tmp_path / "r.csv", "--user", "new", "--dry-run").startswith("2 would be added")
    assert knowledge() == before


def test_a_second_run_finishes_an_interrupted_one(load, monkeypatch):
    monkeypatch.setattr(running, "BATCH_ROWS", 1)
    with monkeypatch.context() as patch:
        patch.setattr(GraphImporter, "committed", lambda self: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(CommandError, match="run it again"):
            load(table())
    assert load(table()).startswith("1 added, 1 already there")
    assert stored() == EXPECTED


GOODREADS = """Book Id,Title,Author,ISBN,ISBN13,My Rating,Date Read,Date Added,Exclusive Shelf,My Review
1,The Salt Road,A. Writer,"=""0123456789\"\"\","=\"\"\"\"\",4,2021/05/06,2021/01/01,read,"Slow.<br/>Then ""grand""."
2,Unread,B. Writer,,,0,,2021/01/01,to-read,
3,Only Rated,C. Writer,,,3,,2021/01/02,read,
"""


def test_goodreads_reviews_are_the_persons_words_and_bare_ratings_are_not(load, gpt):
    assert "2 added, 0 already there, 1 skipped.\n1 skipped: on the to-read shelf (row 3)" in load(GOODREADS)
    said = [(one.current.text, one.current.origin) for one in Experience.objects.order_by("id")]
    assert said == [('Slow.\nThen "grand".', "verbatim"), ("Rated 3 of 5 on Goodreads.", "observation")]
    assert gpt.resolve_subject(name="?", identifiers={"isbn": "0123456789"})["match"]["name"] == "The Salt Road"


def test_real_goodreads_exports(owner, data):
    for path in sorted((data / "export-goodreads").glob("*.csv")):
        counts = [command("import_reviews", path, "--user", "olive").split() for _ in range(2)]
        assert (int(counts[0][0]) + int(counts[0][2]) + int(counts[0][5]), counts[1][0]) == (
            5 if "reviews" in path.name else 10,
            "0",
        )
    assert Experience.objects.filter(current__origin="verbatim").count() >= 5


def upload(person, content, **fields):
    return person.web.post(
        "/account/import", {"file": SimpleUploadedFile("mine.csv", content.encode()), "kind": "reviews", **fields}
    )


def test_an_upload_is_previewed_before_anything_is_stored(owner):
    preview = upload(owner, table())
    assert ("2 would be added" in preview.content.decode(), "Café Luz" in preview.content.decode(), stored()) == (
        True,
        True,
        ([], []),
    )
    confirm = {"confirm": preview.context["confirm"]}
    assert "2 added" in owner.web.post("/account/import", confirm).content.decode()
    assert stored() == EXPECTED
    assert owner.web.post("/account/import", confirm).status_code == 404


def test_an_upload_in_doubt_names_the_field_that_settles_it(owner):
    assert "the Dates field" in upload(owner, dates("03/04/2024", "02/04/2024")).content.decode()
    assert "1 would be added" in upload(owner, '[{"memory": "Likes tea"}]', kind="memory").content.decode()


CELLS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)


@given(st.lists(st.tuples(CELLS.filter(str.strip), CELLS), max_size=5), st.sampled_from(",;\t|"))
def test_any_cells_read_back_under_any_separator(rows, separator):
    content = table([("subject", "text"), *rows], separator, "\r\n").encode()
    read = Table(Source("t.csv", lambda: io.BytesIO(content)), {"subject": ["subject"], "text": ["text"]})
    assert [tuple(cells.values()) for _, cells in read.rows()] == rows


@given(
    st.dates(datetime(1980, 1, 1, tzinfo=UTC).date(), datetime(2060, 1, 1, tzinfo=UTC).date()),
    st.sampled_from(
        [
            ("%Y-%m-%d", ""),
            ("%Y/%m/%d", "dmy"),
            ("%d.%m.%Y", "dmy"),
            ("%m/%d/%Y", "mdy"),
            ("%b %d, %Y", "dmy"),
            ("%Y%m%d", ""),
        ]
    ),
)
def test_any_date_reads_back_in_each_spelling(day, spelling):
    assert Dates((), spelling[1]).read(day.strftime(spelling[0])).date() == day


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,200", "2.5"], [1200, 2.5]),
        (["1.200", "2,5"], [1200, 2.5]),
        (["1.234,5", "1\u00a0200"], [1234.5, 1200]),
        (["1,200", "7"], ["1,200", 7]),
        (["007", "1.10", "1.2.3", "$2"], ["007", "1.10", "1.2.3", "$2"]),
    ],
)
def test_numbers_are_read_by_the_tables_own_decimal_mark(cells, values):
    assert list(map(Numbers(cells).read, cells)) == values
