"""Embeds all that waits in the installation that the environment names, but each repeated review only once.

The repeats differ only in the number after the recipe's name. The argument is a file that keeps the vectors for later.
"""

import pickle
import re
import sys
from pathlib import Path

import django


def without_number(text):
    return re.sub(r" \d+(?=: )", "", text, count=1)


def main():
    django.setup()
    from evidence.models import SearchRow
    from evidence.search.embedding import adopt_model, embed_waiting
    from testgraph.textindex.meaning.model import load_model

    path = Path(sys.argv[1])
    known = pickle.loads(path.read_bytes()) if path.exists() else {}
    model = load_model()
    adopt_model(model.identity)

    def embed(texts):
        for text in {without_number(text) for text in texts} - known.keys():
            [known[text]] = model.embed_texts([text])
        return [known[without_number(text)] for text in texts]

    for urgency in set(SearchRow.Urgency) - {SearchRow.Urgency.NONE}:
        while embed_waiting(model.identity, embed, urgency, 1000):
            pass
    path.write_bytes(pickle.dumps(known))


if __name__ == "__main__":
    main()
