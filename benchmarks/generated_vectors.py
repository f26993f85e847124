"""Gives each waiting experience of the installation that the environment names a generated vector, and indexes them.

Embedding a million texts takes hours. So each gets the model's vector of one of the first thousand, with noise added.
"""

import time

import django
import numpy as np

REAL_TEXTS = 1_000
NOISE = 0.6  # of a vector's length, which leaves a cosine of about 0.85 with the real one
AT_ONCE = 10_000


def main():
    django.setup()
    from evidence.models import Revision, SearchRow
    from evidence.search.embedding import adopt_model
    from testgraph.kernel.locks import write_transaction
    from testgraph.textindex.meaning import large
    from testgraph.textindex.meaning.blocks import group_number
    from testgraph.textindex.meaning.model import load_model
    from testgraph.textindex.meaning.storing import add_vectors
    from testgraph.textindex.meaning.vectors import to_int8, unit
    from testgraph.textindex.models import Vector

    model, rng = load_model(), np.random.default_rng(0)
    adopt_model(model.identity)
    waiting = SearchRow.objects.filter(urgency__gt=0).order_by("urgency", "number")
    texts = Revision.objects.order_by("id").values_list("text", flat=True)[: REAL_TEXTS if waiting.exists() else 1]
    real = unit(np.array([np.frombuffer(model.embed_texts([text[:800]])[0], np.int8) for text in texts]))
    while rows := list(waiting.values_list("id", "space_id", "number", "subject_id", "is_subject")[:AT_ONCE]):
        noise = unit(rng.standard_normal((len(rows), real.shape[1]), np.float32))
        packed = to_int8(real[rng.integers(len(real), size=len(rows))] + NOISE * noise)
        fixed = {"part": "0", "kind": Vector.Kind.TEXT.value, "digest": ""}
        vectors = [
            Vector(space_id=space, number=number, group_number=group_number(subject), packed=one.tobytes(), **fixed)
            for (_, space, number, subject, is_subject), one in zip(rows, packed, strict=True)
            if not is_subject
        ]
        with write_transaction():
            add_vectors(vectors)
            SearchRow.objects.filter(id__among=[row[0] for row in rows]).update(urgency=0)
    started = time.monotonic()
    large.index_large_spaces(real.shape[1], memory="3GB")
    print(f"Building pgvector's index, where one is due: {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
