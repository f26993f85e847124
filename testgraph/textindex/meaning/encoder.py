"""What turns text into vectors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np


class UnusableModel(Exception):
    """Its message is for the operator's log, and holds no stored text."""


class Encoder(ABC):
    """Several threads may call it at once."""

    identity: str  # vectors can be compared only if this is the same
    batch_size: int

    @abstractmethod
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray: ...

    @abstractmethod
    def embed_query(self, query: str) -> np.ndarray: ...
