"""A list of values reaches the database as it is."""

from hypothesis import given, settings
from hypothesis import strategies as st

from testgraph.kernel import sql

TEXTS = st.text(st.sampled_from("ab{}[],\" \\\n'%é日"), max_size=4) | st.sampled_from(["NULL", "null"])


@settings(max_examples=150)
@given(values=st.lists(TEXTS, max_size=5), sought=TEXTS)
def test_a_text_is_among_the_values_only_if_it_is_one_of_them(db, values, sought):
    test, parameter = sql.among(values)
    for one in (sought, *values):
        assert bool(sql.select(f"SELECT CAST(%s AS text) {test}", [one, parameter])[0][0]) == (one in values)
