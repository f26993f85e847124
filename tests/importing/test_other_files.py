"""Memory files, relations, taxonomies and the UCI reviews."""

import csv
import json
import zipfile

import pytest
from django.core.management import CommandError

from evidence.models import Experience, Subject
from taxonomy.models import SubjectType, TypeEdge
from tests.cast import command, knowledge


@pytest.fixture
def load(load):
    return lambda importer, name, content, *options: load(content, *options, name=name, importer=importer)


def paths(ai, name):
    return ai.get_subject_type_path(subject_type=name)["paths"]


def test_the_memory_servers_file_becomes_observations_types_and_relations(load, gpt):
    lines = [
        {"type": "entity", "name": "Ferry", "entityType": "boat", "observations": ["Leaves\u2028at nine"]},
        {"type": "entity", "name": "Pier", "entityType": "place", "observations": []},
        {"type": "relation", "from": "Ferry", "to": "Missing", "relationType": "sails to"},
    ]
    assert load(
        "import_memory", "memory.json", "\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    ).startswith("4 added")
    [hit] = gpt.search(query="nine", subject_type="boat")["results"]
    assert (hit["origin"], hit["author"]["label"]) == ("observation", "MCP memory server")
    assert gpt.trace_graph(subject="Ferry", direction="neighbours")["items"][0]["name"] == "Missing"


@pytest.mark.parametrize("wrap", [lambda rows: {"results": rows}, list])
def test_mem0_memories_are_never_a_persons_words(load, gpt, wrap):
    rows = [{"id": "1", "memory": "Likes tea", "user_id": "ada", "created_at": "2025-01-02T03:04:05-08:00"}]
    load("import_memory", "all.json", json.dumps(wrap(rows), indent=2))
    [hit] = gpt.search(query="tea")["results"]
    assert (hit["title"], hit["origin"], hit["date"]) == ("ada", "paraphrase", "2025-01-02T03:04:05-08:00")


def test_entities_that_differ_by_case_stay_apart_and_need_no_type_key(load, gpt):
    lines = [
        {"name": "Mercury", "entityType": "planet", "observations": ["Small"]},
        {"name": "mercury", "entityType": "metal", "observations": ["Small"]},
        {"from": "mercury", "to": "Mercury", "relationType": "named after"},
    ]
    report = load("import_memory", "memory.json", "\n".join(map(json.dumps, lines)))
    assert (report.startswith("5 added"), "Kept apart, as in the file: Mercury and mercury." in report) == (True, True)
    assert (gpt.titles("small", subject_type="planet"), gpt.titles("small", subject_type="metal")) == (
        ["Mercury"],
        ["mercury"],
    )


def test_a_page_of_mem0_says_so_and_its_relations_are_read(load, gpt):
    page = {
        "count": 250,
        "next": "https://mem0.example/?page=2",
        "results": [{"id": "1", "memory": "Likes tea", "user_id": "ada"}],
        "relations": [{"source": "ada", "relationship": "lives_in", "target": "Faro"}],
    }
    assert "one page, with 1 of 250 memories" in load("import_memory", "all.json", page)
    assert gpt.trace_graph(subject="ada", direction="neighbours")["items"][0]["name"] == "Faro"
    page["results"][0]["memory"] = "Likes coffee now"
    assert "1 revised" in load("import_memory", "all.json", page)


def test_real_memory_files(owner, data):
    store, graph, mem0 = (
        next((data / "memory-exports").glob(pattern)) for pattern in ("*.jsonl", "*read_graph*", "mem0*")
    )
    assert ", 0 skipped" in command("import_memory", store, "--user", "olive")
    assert command("import_memory", graph, "--user", "olive").startswith("0 added")
    assert command("import_memory", mem0, "--user", "olive").startswith(
        f"{len(json.loads(mem0.read_text())['results'])} added"
    )
    assert not Experience.objects.filter(current__origin="verbatim").exists()


def test_relations(load, gpt):
    report = load(
        "import_relations", "r.csv", "Edges\nSource;Relation;Target\na;Causes;b\n\nb;causes;c\nc;causes;c\n;causes;d\n"
    )
    assert report.startswith("3 added, 0 already there, 1 skipped.")
    assert [item["name"] for item in gpt.trace_graph(subject="a", direction="effects")["items"]] == ["b", "c"]


@pytest.mark.parametrize("lead", ["", "7{} - ", "urn://t/{}   : "])
def test_path_lines_with_or_without_ids(load, gpt, lead):
    lines = ["Food", "Food > Fruit", "Food > Fruit > Apple", "Tech", "Tech > Apple", "Tech > Tech"]
    report = load(
        "import_taxonomy", "t.txt", "# A comment\n\n" + "\n".join(lead.format(n) + line for n, line in enumerate(lines))
    )
    assert report.startswith("6 added")
    assert sorted(one["path"] for one in gpt.resolve_subject_type(term="apple")["candidates"]) == [
        "Food > Fruit > Apple",
        "Tech > Apple",
    ]


def test_nodes_and_edges_keep_homonyms_and_several_parents_and_drop_a_cycle(load, gpt, tmp_path):
    (tmp_path / "edges.csv").write_text(
        "child,relation,parent\n3,is_a,1\n3,instance_of,2\n4,is_a,2\n1,is_a,3\n9,is_a,1\n"
    )
    report = load(
        "import_taxonomy",
        "nodes.csv",
        "id,label,synonyms,definition\n1,canine,,\n2,pet,,\n3,dog,hound|pooch,Barks\n4,dog,,A toy\n",
    )
    assert report.startswith("4 added, 0 already there, 2 skipped.")
    assert (SubjectType.objects.filter(name="dog").count(), TypeEdge.objects.count()) == (2, 3)
    assert gpt.resolve_subject_type(term="pooch")["match"]["description"] == "Barks"


def test_skos_names_come_from_the_chosen_language(load, gpt):
    turtle = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
    <urn:a> a s:Concept; s:prefLabel "boat"@en, "vene"@fi; s:narrower <urn:undefined> .
    <urn:b> a s:Concept; s:prefLabel "ferry"@en, "lautta"@fi; s:altLabel "lossi"@fi; s:broader <urn:a> ."""
    load("import_taxonomy", "t.ttl", turtle, "--language", "fi")
    assert paths(gpt, "ferry") == paths(gpt, "lossi") == ["vene > lautta"]


def test_skos_without_types_with_xl_labels_regions_and_deprecated_concepts(load, gpt):
    turtle = """@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
    <urn:a> s:prefLabel "train"@en, "comboio"@pt-PT, "trem"@pt-br .
    <urn:b> a s:Concept; xl:prefLabel [ xl:literalForm "metrô"@pt-BR ]; s:broader <urn:a> .
    <urn:c> a s:Concept; s:prefLabel "old"@en; <http://www.w3.org/2002/07/owl#deprecated> true ."""
    assert "1 skipped: a deprecated concept" in load("import_taxonomy", "t.ttl", turtle, "--language", "pt-BR")
    assert (paths(gpt, "metrô"), SubjectType.objects.count()) == (["trem > metrô"], 2)


@pytest.mark.parametrize(
    ("name", "types", "edges"),
    [("yso-subset.ttl", 270, 278), ("yso-archaeology.ttl", 130, 51), ("yso-archaeology.rdf", 130, 51)],
)
def test_real_skos(owner, data, name, types, edges):
    command("import_taxonomy", data / "skos-yso" / name, "--user", "olive")
    assert (SubjectType.objects.count(), TypeEdge.objects.count()) == (types, edges)


def test_shopify_in_two_languages_is_one_vocabulary(owner, gpt, data, tmp_path):
    for language in ("ja", "en"):
        lines = (data / "shopify-product-taxonomy" / f"categories.{language}.txt").read_text().splitlines()
        (tmp_path / language).write_text("\n".join(line for line in lines if "Category/ap" in line or "#" in line[:1]))
        command("import_taxonomy", tmp_path / language, "--user", "olive")
    count = len((tmp_path / "en").read_text().splitlines()) - 2
    assert (SubjectType.objects.count(), TypeEdge.objects.count(), count > 300) == (count, count - 1, True)
    assert gpt.resolve_subject_type(term="Animals & Pet Supplies > Live Animals")["match"]


@pytest.mark.parametrize(
    "importer",
    [
        "import_reviews",
        "import_memory",
        "import_relations",
        "import_taxonomy",
        "import_space",
        "import_uci_recipe_reviews",
    ],
)
@pytest.mark.parametrize("content", [b"", b"\x89PNG\x00\x01\xff", None])
def test_an_empty_binary_or_missing_file_gets_a_message(owner, tmp_path, importer, content):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    with pytest.raises(CommandError, match="input"):
        command(importer, tmp_path / "input", "--user", "olive")


@pytest.fixture
def uci(tmp_path):
    """Invented rows in the data set's layout."""
    rows = [
        [
            "",
            "recipe_code",
            "recipe_name",
            "comment_id",
            "user_id",
            "user_name",
            "created_at",
            "thumbs_up",
            "stars",
            "text",
        ],
        [0, 1, "Plum Pie", "c1", "u1", "Wilhelmina", 1622716881, 0, 5, "Yum"],
        [
            1,
            1,
            "Plum Pie",
            "c2",
            "u2",
            "Bo",
            1622716881,
            9,
            0,
            "It&#39;s <p>too sweet, so next time use less. Ask bo@mail.test",
        ],
        [2, 1, "Plum Pie", "c3", "u1", "Wilhelmina", 1622716881, 0, 5, "Yum"],
        [3, 2, "Oat Bars", "c4", "u3", "Cy", 1622716881, 0, 3, "Dry"],
        [4, 2, "Oat Bars", "c5", "u4", "Di", 1622716881, 0, 3, "null"],
    ]
    with (tmp_path / "r.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    with zipfile.ZipFile(tmp_path / "r.zip", "w") as archive:
        archive.write(tmp_path / "r.csv", "Reviews.csv")
    return tmp_path


def test_uci_reviews_keep_their_credit_and_lose_their_names(gpt, uci):
    assert command("import_uci_recipe_reviews", uci / "r.zip", "--load").startswith(
        "3 added, 0 already there, 2 skipped."
    )
    assert command("import_uci_recipe_reviews", uci / "r.csv").startswith("0 added, 3 already there")
    fetched = gpt.fetch(id=gpt.search(query="sweet", subject_type="recipe")["results"][0]["id"])
    assert fetched["text"] == "It's too sweet, so next time use less. Ask [e-mail address]"
    about = fetched["metadata"]
    assert (about["space"], about["source_ref"], "rating" in about, "CC BY 4.0" in about["source"]) == (
        "commons",
        "c2",
        False,
        True,
    )
    assert "Wilhelmina" not in str(knowledge())


def test_a_bundle_of_representative_reviews_is_spread_over_the_recipes(store, uci):
    command("import_uci_recipe_reviews", uci / "r.zip", "--representative-reviews", 2, "--write-bundle", uci / "b.json")
    assert not Subject.objects.exists()
    command("import_uci_recipe_reviews", "--load-bundle", uci / "b.json")
    assert sorted(Experience.objects.values_list("source_ref", flat=True)) == ["c2", "c4"]


def test_a_summary_is_printed_in_a_locale_without_accents(installation, tmp_path):
    (tmp_path / "r.csv").write_text("subject,text\nCafé,Très bon\n")
    installation.key("olive", "AI")
    installation.environment["PYTHONIOENCODING"] = "ascii"
    assert "Caf\\xe9" in installation.run("import_reviews", tmp_path / "r.csv", "--user", "olive", "--dry-run").stdout
