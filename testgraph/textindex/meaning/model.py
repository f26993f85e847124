"""The configured model, with its vectors put on a scale that means the same for every model.

A model's vectors all lean one way, so that any two texts look alike. Taking away the mean vector of some unrelated
sample texts puts unrelated texts near a cosine of 0, and the samples' spread then says how high a cosine is by chance.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from django.conf import settings

from testgraph.kernel.text import digest
from testgraph.textindex.meaning.encoder import Encoder, UnusableModel
from testgraph.textindex.meaning.vectors import QueryVector, to_int8, unit

SAMPLES = Path(__file__).with_name("samples.txt")
# Without bounds, a model that is poor at the samples' languages would call everything, or nothing, close.
LEAST_SPREAD, MOST_SPREAD = 0.04, 0.15


class Model:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        samples = SAMPLES.read_text(encoding="utf-8").splitlines()
        vectors = unit(encoder.embed_texts(samples))
        self.centre = vectors.mean(axis=0)
        centred = self._centred(vectors)
        cosines = (centred @ centred.T)[np.triu_indices(len(samples), 1)]
        self.spread = float(np.clip(cosines.std(), LEAST_SPREAD, MOST_SPREAD))
        self.identity = digest(encoder.identity, samples, len(self.centre))

    def embed_texts(self, texts: Sequence[str]) -> list[bytes]:
        return [vector.tobytes() for vector in to_int8(self._centred(self.encoder.embed_texts(texts)))]

    def embed_query(self, query: str) -> QueryVector:
        return QueryVector(self.identity, self.spread, self._centred(self.encoder.embed_query(query)))

    def _centred(self, vectors: np.ndarray) -> np.ndarray:
        if vectors.shape[-1] != len(self.centre):
            raise UnusableModel("The model's vectors have changed their size. Restart the server.")
        has_meaning = vectors.any(axis=-1, keepdims=True)
        return unit(unit(vectors) - self.centre) * has_meaning


def load_model() -> Model:
    """It may download the model first."""
    try:
        return Model(_configured_encoder())
    except UnusableModel:
        raise
    except Exception as error:  # the hub, the disk and the runtime each fail in ways of their own
        raise UnusableModel(f"The model cannot be loaded ({type(error).__name__}: {error})") from error


def _configured_encoder() -> Encoder:
    """The encoders are imported here, so that no other process pays for their libraries."""
    if settings.EMBEDDING_URL:
        from testgraph.textindex.meaning.endpoint import EndpointEncoder

        return EndpointEncoder(settings.EMBEDDING_URL, settings.EMBEDDING_MODEL, settings.EMBEDDING_API_KEY)
    from testgraph.textindex.meaning.local import LocalEncoder, find_model

    return LocalEncoder(find_model(settings.EMBEDDING_MODEL))
