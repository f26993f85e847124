"""An OpenAI-compatible embeddings endpoint. It receives every stored text and every query."""

from collections.abc import Sequence

import numpy as np
import requests

from testgraph.kernel.text import digest
from testgraph.textindex.meaning.encoder import Encoder, UnusableModel

TEXTS_TIMEOUT = 60
QUERY_TIMEOUT = 5
REFUSED_INPUT = (400, 413, 422)


class _Refused(UnusableModel):
    pass


class EndpointEncoder(Encoder):
    batch_size = 32

    def __init__(self, url: str, model: str, api_key: str) -> None:
        address, mark, query = url.partition("?")
        self.url = address.rstrip("/").removesuffix("/embeddings") + "/embeddings" + mark + query
        self.model = model
        self.identity = digest(self.url, model)
        self.session = requests.Session()
        if api_key:
            self.session.headers["Authorization"] = f"Bearer {api_key}"

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        try:
            return self._post(texts, TEXTS_TIMEOUT)
        except _Refused:
            if len(texts) > 1:
                return np.concatenate([self.embed_texts([text]) for text in texts])
            # One text that it will not take must not hold up the rest. If it refuses this too, it is out of order.
            return np.zeros_like(self._post(["test"], TEXTS_TIMEOUT))

    def embed_query(self, query: str) -> np.ndarray:
        return self._post([query], QUERY_TIMEOUT)[0]

    def _post(self, texts: Sequence[str], timeout: float) -> np.ndarray:
        """No message repeats the URL, which may hold a key, or the reply, which may quote a text."""
        body = {"model": self.model, "input": list(texts)}
        try:
            response = self.session.post(self.url, json=body, timeout=timeout, allow_redirects=False)
        except requests.RequestException as error:
            raise UnusableModel(f"EMBEDDING_URL cannot be reached ({type(error).__name__}).") from None
        if response.status_code != 200:
            failure = _Refused if response.status_code in REFUSED_INPUT else UnusableModel
            raise failure(f"EMBEDDING_URL answered with the status {response.status_code}.")
        try:
            items = sorted(response.json()["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float32)
        except (AttributeError, KeyError, TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise UnusableModel("EMBEDDING_URL did not answer with one embedding for each text.")
        return vectors
