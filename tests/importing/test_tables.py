"""Any table of reviews, as people save it."""

import io
import json
from datetime import UTC, date, datetime

import openpyxl
import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from evidence.importers.base import GraphImporter
from evidence.models import Experience, Subject
from testgraph.kernel.importing import running
from testgraph.kernel.importing.files import Source
from testgraph.kernel.importing.ratings import Ratings
from testgraph.kernel.importing.tables import table_in
from testgraph.kernel.importing.values import Dates, Numbers
from tests.cast import command, knowledge
from tests.importing import files
from tests.importing.files import said, values, zipped

ROWS = [
    ["subject", "text", "type", "rating", "date", "price"],
    ["Café Luz", 'Bright; "loud",\nand good', "place > cafe", "4.5", "2024-03-31", "2.5"],
    ["Tram 28", "=1+1 packed", "tram", "", "2024-04-02", "3"],
]
EXPECTED = (
    [("Café Luz", 'Bright; "loud",\nand good', 4.5, "2024-03-31"), ("Tram 28", "=1+1 packed", None, "2024-04-02")],
    [2.5, 3],
)


def table(rows=ROWS, **how):
    return files.table(rows, **how)


def stored():
    return said("subject", "text", "rating", "day"), values()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Reviews")
    for row in (["My reviews"], [], ROWS[0], [*ROWS[1][:3], 4.5, date(2024, 3, 31), 2.5], [*ROWS[2][:5], 3]):
        sheet.append(row)
    sheet["B5"].data_type = "s"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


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
    "copied from a chat": f"```csv\n{table()}```\n",
    "exponents": table().replace(",4.5,", ",45e-01,"),
    "a title": "My reviews, 2024\n\n" + table(),
    "separator hint": "sep=;\n" + table(separator=";"),
    "day first": dates("31.03.2024", "02.04.2024"),
    "month first": dates("3/31/2024", "4/2/2024"),
    "month names": dates("31 March 2024", "Apr 2 2024"),
    "Japanese dates": dates("2024年3月31日", "2024/04/02"),
    "Windows-1252": table().encode("cp1252"),
    "UTF-16": table(separator="\t").encode("utf-16"),
    "a workbook": workbook(),
    "a zip": zipped({"export/reviews.csv": table(), "export/README.md": "Hello", "__MACOSX/._reviews.csv": "x"}),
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
        (table().replace("4.5", "9"), "up to 9.*--rating-scale", ["--rating-scale", "10"]),
        (
            table().replace("subject,text", "what,words"),
            "--subject-column",
            ["--subject-column", "What", "--text-column", "words"],
        ),
    ],
    ids=["dates", "scale", "columns"],
)
def test_what_is_in_doubt_names_its_cause_and_the_option_that_settles_it(load, content, cause, options):
    before = knowledge()
    with pytest.raises(CommandError, match=cause):
        load(content)
    assert knowledge() == before
    assert load(content, *options).startswith("2 added")


def test_prose_is_no_table(load):
    with pytest.raises(CommandError, match=r"no header row.*import_memory"):
        load("Dune\nHeat\n", name="films.txt")


def test_a_broken_quote_late_in_the_file_writes_nothing(load):
    with pytest.raises(CommandError, match=r"Row 602 .* quotes"):
        load("subject,text\n" + "".join(f"s{n},t\n" for n in range(600)) + 'x,"never closed\n')
    assert stored() == ([], [])


def test_bad_rows_are_skipped_with_their_numbers_and_reasons(load, gpt):
    gpt.register_field(name="price", schema={"type": "number"})
    report = load("subject,text,rating,price\nA,ok,,1\n,no name,,\nB,,,\nC,ok,lots,\nD,ok,,dear\nE,ok,,,extra\n")
    assert report.startswith("1 added, 0 already there, 5 skipped.")
    for words in ("no subject (row 3)", "no text (row 4)", "(row 5)", "schema (row 6)", "needs quotes (row 7)"):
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


@pytest.mark.parametrize(
    ("content", "encoding", "name"),
    [
        ("店名,感想,評価,日付\n一蘭,とても美味しい,4,2024/03/01\n", "cp932", "CP932"),
        ("Restaurant,My thoughts,Score,Visited\nSão João,ótimo – 5 €,4,1 Mar 2024\n", "cp1252", "Windows-1252"),
        ("Title,Review,Star Rating,Last Date Read\nEmma,Sly,4.0,2024/03/01\n", "ascii", "utf-8"),
    ],
)
def test_columns_and_encodings_are_worked_out_and_named(load, content, encoding, name):
    assert f"encoding: {name}.".lower() in load(content.encode(encoding)).lower()
    assert (said("subject", "text", "rating", "day"), values()) == (
        [(*content.split("\n")[1].split(",")[:2], 4, "2024-03-01")],
        [],
    )


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1250", "Żurek,świetna"),
        ("cp1250", "U Fleků,Výborné pivo a příjemná obsluha"),
        ("mac_roman", "Café Central,Très bon crème brûlée"),
        ("mac_roman", "Joe's,It’s “great” – really"),
        ("cp1253", "Ταβέρνα,Πολύ καλό φαγητό"),
        ("cp1255", "מסעדה,אוכל טעים מאוד"),
        ("cp1256", "مطعم,الطعام لذيذ جدا"),
        ("big5", "鼎泰豐,小籠包非常好吃"),
        ("cp1251", "Кафе,вкусно"),
        ("cp1252", "Pub,£5 a pint"),
        ("cp1252", "Cake,½ cup at 350°"),
        ("cp1252", "Città,è buono"),
    ],
)
def test_a_short_text_in_an_old_encoding_keeps_its_letters(load, encoding, row):
    load(f"subject,text,rating\n{row},4\n".encode(encoding))
    assert said("subject", "text") == [tuple(row.split(","))]


def test_a_named_encoding_overrides_the_guess(load):
    content = "subject,text\nŻurek,świetna\n".encode("cp1250")
    with pytest.raises(CommandError, match="not text in the utf-8 encoding"):
        load(content, "--encoding", "utf-8")
    load(content, "--encoding", "cp1250")
    assert said("subject", "text") == [("Żurek", "świetna")]


def test_a_ten_point_scale_is_halved_with_the_original_kept_and_a_bare_rating_is_no_persons_words(load, gpt):
    load("title,review,rating\nA,Fine,4\nB,,9\nC,Awful,1\n", "--rating-scale", "10")
    assert said("rating", "origin") == [(2, "verbatim"), (4.5, "observation"), (0.5, "verbatim")]
    assert "4/10" in json.dumps(gpt.fetch(id=Experience.objects.earliest("id").id))


def test_the_preview_tells_columns_subjects_and_what_only_looks_like_a_rating_or_a_date(load, gpt):
    gpt.save("Central", context="Lisbon")
    gpt.save("Luz")
    load("name,notes,food,visited,booked\nCentral,Busy,4,2024-03-01,2024-02-01\nluz,Calm,5,2024-03-02,2024-02-02\n")
    for words in (
        "subject from “name”, text from “notes”, date from “visited”",
        "“food” looks like a rating",
        "“booked” looks like a date",
        "Central, a new subject",
        "Luz, an existing subject",
    ):
        assert words in load.planned
    assert sorted(Subject.objects.filter(name="Central").values_list("context", flat=True)) == ["", "Lisbon"]


def test_a_row_of_totals_is_no_review(load):
    assert "1 skipped: a row of totals (row 3)" in load("subject,text,rating\nA,Fine,4\nTotal,,4\n")


def test_a_skipped_row_has_its_number_in_the_spreadsheet(load):
    assert "no subject (row 4)" in load('subject,text\nA,"one\ntwo\nthree"\n\n,nameless\n')


def test_a_newer_table_revises_a_changed_row_and_another_file_does_not(load):
    header = "subject,text,rating,date\n"
    load(header + "A,Good,4,2024-01-01\nB,Fine,3,2024-01-02\n")
    newer = header + "A,Good,2,2024-01-01\nB,Fine,3,2024-01-02\nA,Again,5,2024-06-01\n"
    assert load(newer, name="reviews (1).csv").startswith("1 added, 1 already there, 0 skipped, 1 revised.")
    assert load(header + "B,Dinner,1,2024-01-02\n", name="dinners.csv").startswith("1 added")
    assert said("subject", "rating", "revision") == [("A", 2, 2), ("B", 3, 1), ("A", 5, 1), ("B", 1, 1)]


def test_our_own_csv_adds_nothing_where_it_came_from_and_keeps_origins_elsewhere(load, owner, gpt, tmp_path):
    gpt.save("=Cafe", "-Good, “really”.", "cafe", rating=4, context="Faro", experienced_at="2019-06")
    gpt.save("me", "Likes tea.", origin="paraphrase")
    own = said("subject", "context", "text", "origin", "rating")
    assert load(b"".join(owner.web.get(f"/account/export/{owner.space.id}/csv"))).startswith("0 added, 2 already")
    command("import_reviews", tmp_path / "reviews.csv", "--user", "other")
    assert said("subject", "context", "text", "origin", "rating") == own * 2


@given(st.sampled_from([5, 10, 20, 100]), st.integers(1, 100), st.sampled_from(["{}/{}", "{} out of {}", "{} of {}"]))
def test_any_rating_with_its_scale_is_put_between_half_a_star_and_five(scale, number, spelling):
    number = min(number, scale)
    assert Ratings().read(spelling.format(number, scale)).stars == max(0.5, number * 5 / scale)


CELLS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)


@given(st.lists(st.tuples(CELLS.filter(str.strip), CELLS), max_size=5), st.sampled_from(",;\t|"))
def test_any_cells_read_back_under_any_separator(rows, separator):
    content = files.table([("subject", "text"), *rows], separator, "\r\n").encode()
    read = table_in(Source("t.csv", lambda: io.BytesIO(content), "utf-8"), {"subject": ["subject"], "text": ["text"]})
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
    assert Dates((), spelling[1]).read(day.strftime(spelling[0])) == day.isoformat()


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
