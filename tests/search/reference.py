"""Vectors from the publisher's own implementation. It needs sentence-transformers, so it has its own environment:

    OTHER_VENV/bin/python tests/search/reference.py MODEL [FILE]

It prints the cosines between the texts, for reference.json. With FILE, it also saves the vectors there.
"""

import json
import sys

TEXTS = [
    "Do I have any pets?",
    "We adopted a cat from the shelter in March.",
    "私の歯医者は誰？",
    "Dr Ferreira is my dentist.",
    "TypeError: loadInvoiceTotals() got an unexpected keyword argument 'currency' 😀",
    "Зимой здесь рано темнеет. المكتبة مفتوحة حتى المساء.",
    "x",
    # Longer than the window of the model's local layers.
    " ".join(f"On day {day} we walked {day * 3} km along the coast and ate sardines." for day in range(1, 13)),
]

if __name__ == "__main__":
    import numpy as np
    from sentence_transformers import SentenceTransformer

    vectors = SentenceTransformer(sys.argv[1]).float().encode(TEXTS, normalize_embeddings=True)
    print(json.dumps((vectors @ vectors.T).astype(float).round(4).tolist()))
    if sys.argv[2:]:
        np.save(sys.argv[2], vectors)
