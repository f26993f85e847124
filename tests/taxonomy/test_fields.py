import pytest

from tests.cast import refused


def test_a_value_that_fails_is_told_its_field_and_what_was_expected(gpt):
    gpt.register_field(name="Price", schema={"type": "number", "minimum": 0}, aliases=["cost"])
    with refused("INVALID_VALUE") as error:
        gpt.save("Tea", facts={"cost": -1})
    assert (error.value.details["field"], error.value.details["expected"]) == ("cost", {"minimum": 0})
    assert gpt.titles() == []


def test_a_new_version_invalidates_nothing_and_never_silently_replaces_anothers(gpt, claude):
    gpt.register_field(name="price", schema={"type": "string"})
    subject_id = gpt.save("Tea", facts={"price": "cheap"})["subject_id"]
    with refused("CONFLICT", "replaces_version=1"):
        claude.register_field(name="price", schema={"type": "number"})
    assert claude.register_field(name="price", schema={"type": "number"}, replaces_version=1)["version"] == 2
    [fact] = claude.about(subject_id)["facts"]
    assert (fact["value"], fact["schema_version"], fact["status"]) == ("cheap", 1, "proposed")


def test_an_alias_joins_two_questions_and_many_values_stand_side_by_side(gpt, claude):
    subject_id = gpt.save("Tea", facts={"tag": "green"})["subject_id"]
    claude.enrich_subject(subject="Tea", facts={"label": "loose"})
    gpt.register_field(name="tag", schema={"type": "string"}, aliases=["label"])
    assert [fact["status"] for fact in gpt.about(subject_id)["facts"]] == ["disputed"]
    gpt.register_field(name="tag", schema={"type": "string"}, many=True)
    assert [fact["status"] for fact in gpt.about(subject_id)["facts"]] == ["proposed", "proposed"]


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "http://127.0.0.1:9/schema"},
        {"properties": {"a": {"items": {"$dynamicRef": "#x"}}}},
        {"patternProperties": {"(a+)+$": {}}},
        {"pattern": r"(a)\1"},
        {"type": "nonsense"},
    ],
)
def test_a_schema_that_could_fetch_or_hang_is_refused(gpt, schema):
    with refused("INVALID_INPUT"):
        gpt.register_field(name="x", schema=schema)


def test_a_pattern_that_would_backtrack_for_years_just_fails(gpt):
    gpt.register_field(name="x", schema={"pattern": "^(a+)+$"})
    with refused("INVALID_VALUE"):
        gpt.save("A", facts={"x": "a" * 5_000 + "!"})


def test_the_fields_in_use_on_a_type_are_listed_most_used_first(gpt):
    gpt.register_field(name="minutes", schema={"type": "integer"})
    gpt.save("Soup", subject_type="food > soup", facts={"minutes": 20, "salty": True})
    gpt.save("Pie", subject_type="food", facts={"minutes": 50})
    gpt.save("Bus", subject_type="vehicle", facts={"wheels": 4})
    items = gpt.list_fields(subject_type="food")["items"]
    assert [(item["name"], item["subjects"], item["registered"]) for item in items] == [
        ("minutes", 2, True),
        ("salty", 1, False),
    ]
