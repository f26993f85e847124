"""Reading a safetensors file a few rows at a time. Its library maps the file, which counts as the process's memory."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

import ml_dtypes
import numpy as np

_TYPES = {"BF16": np.dtype(ml_dtypes.bfloat16), "F16": np.dtype("<f2"), "F32": np.dtype("<f4")}


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.file = path.open("rb")
        header_size = int.from_bytes(self.file.read(8), "little")
        header = json.loads(self.file.read(header_size))
        self.entries = {name.removeprefix("model."): entry for name, entry in header.items()}
        self.data_start = 8 + header_size

    def tensor(self, name: str) -> np.ndarray:
        entry = self.entries[name]
        start, end = entry["data_offsets"]
        values = np.frombuffer(self._read(start, end - start), _TYPES[entry["dtype"]])
        return values.astype(np.float32).reshape(entry["shape"])

    def rows(self, name: str, numbers: Iterable[int]) -> np.ndarray:
        entry = self.entries[name]
        kind = _TYPES[entry["dtype"]]
        width = entry["shape"][1]
        size = width * kind.itemsize
        data = b"".join(self._read(entry["data_offsets"][0] + number * size, size) for number in numbers)
        return np.frombuffer(data, kind).astype(np.float32).reshape(-1, width)

    def _read(self, offset: int, size: int) -> bytes:
        return os.pread(self.file.fileno(), size, self.data_start + offset)
