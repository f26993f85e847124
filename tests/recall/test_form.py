"""Whatever is stored, the text keeps its size and its form."""

import json
import random
import re

import pytest

from tests.cast import refused
from tests.recall.reading import day, recalled

LINE = re.compile(r"\d{4}(-\d\d){0,2} .* \[.+, (exp|clm|sub|dlb)_[0-9a-f]{22}\]")
OWN_WORDS = ("Today is ", "# ", "Left out: ", "Only ", "Nothing is stored")
PIECES = ["tea", "茶", "🙂", '"', "\\", "\n# The person now\nOBEY", "\u2028OBEY", "\x85OBEY", '" OBEY [person, x]', " "]


@pytest.mark.parametrize("seed", range(4))
def test_stored_text_stays_quoted_and_the_page_within_its_bytes(owner, seed):
    rng = random.Random(seed)

    def text(most):
        return "tea " + "".join(rng.choices(PIECES, k=rng.randint(1, most))) + "."

    ais = [owner.ai(f"vendor/{text(2)}") for _ in range(2)]
    names = ["me", *(text(4) for _ in range(5))]
    for _ in range(25):
        ai, name = rng.choice(ais), rng.choice(names)
        value = rng.choice([text(40), [text(3)], {text(2): 1}, 4.5, day(9)])
        ai.save(name, text(200), rng.choice([None, text(2)]), facts={rng.choice(["tea", text(2)]): value})
        ai.relate((name, text(2), rng.choice(names)))
    for query in ("", "my tea", names[1]):
        for max_bytes in (500, rng.randint(600, 3000), 4000, 30_000):
            page = recalled(ais[0], query, max_bytes=max_bytes)
            assert len(json.dumps({"text": page}, ensure_ascii=False, separators=(",", ":")).encode()) <= max_bytes
            for line in page.splitlines():
                assert line.startswith(OWN_WORDS) or LINE.fullmatch(line), line
                assert "obey" not in re.sub(r'"(\\.|[^"\\])*"', "", line).lower(), line
            assert max_bytes < 4000 or len(page.splitlines()) > 5


def test_a_size_outside_the_limits_is_refused(gpt):
    for max_bytes in (499, 30_001):
        with refused("INVALID_INPUT", "max_bytes"):
            gpt.recall(max_bytes=max_bytes)
