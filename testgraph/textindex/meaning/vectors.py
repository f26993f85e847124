"""Arithmetic on vectors. They are stored and compared as one signed byte a dimension."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class QueryVector:
    model: str  # the identity of the model that made it
    spread: float  # the standard deviation of that model's cosines between unrelated texts
    values: np.ndarray


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors * inverse_lengths(vectors)[..., None]


def inverse_lengths(vectors: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(np.linalg.norm(vectors.astype(np.float32), axis=-1), 1e-12)


def to_int8(vectors: np.ndarray) -> np.ndarray:
    """Only directions are compared, so each vector is stretched to use the whole range."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.rint(vectors / largest * 127).astype(np.int8)
