"""A sentence-transformers model, run on this host's CPU by ONNX Runtime."""

import ctypes
import gc
import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import list_repo_files, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError
from tokenizers import Tokenizer, Truncation

from testgraph.kernel.text import digest
from testgraph.textindex.meaning.checkpoint import Checkpoint
from testgraph.textindex.meaning.encoder import Encoder, UnusableModel
from testgraph.textindex.meaning.modernbert import build_graph

logger = logging.getLogger(__name__)
MAX_TOKENS = 512
CHECKPOINT = "model.safetensors"
EXPORTS = ("onnx/model.onnx", "model.onnx")
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
MODULES = "modules.json"
DESCRIPTIONS = ["config.json", "tokenizer.json", POOLING, PROMPTS, MODULES]


class LocalEncoder(Encoder):
    batch_size = 1  # texts run one by one, so a larger batch would only keep the other threads idle

    def __init__(self, folder: Path) -> None:
        weights = _weights_in(folder)
        if weights is None:
            raise UnusableModel("The model needs a tokenizer.json, and ModernBERT weights or an ONNX export.")
        pooling = _read_json(folder / POOLING)
        self.first_token_only = bool(pooling.get("pooling_mode_cls_token")) or pooling.get("pooling_mode") == "cls"
        if pooling.get("pooling_mode_lasttoken") or "Dense" in str(_read_json(folder / MODULES)):
            raise UnusableModel("Only a model that pools by the mean or the first token runs here. Use EMBEDDING_URL.")
        prompts = _read_json(folder / PROMPTS).get("prompts") or {}
        self.query_prompt = prompts.get("query") or ""
        self.text_prompt = prompts.get("document") or prompts.get("passage") or ""
        self.checkpoint = Checkpoint(weights) if weights.name == CHECKPOINT else None
        graph: bytes | Path = weights
        if self.checkpoint:
            config = _read_json(folder / "config.json")
            graph = build_graph(config, self.checkpoint, max_tokens=MAX_TOKENS, first_token_only=self.first_token_only)
        self.session = _session(graph)
        del graph  # the peak of memory is while the tokenizer is read
        _release_free_memory()
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        _release_free_memory()
        self.input_names = [one.name for one in self.session.get_inputs()]
        self.identity = digest(_fingerprint(weights), self.first_token_only, self.text_prompt)

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([self._embed(self.text_prompt + text) for text in texts])

    def embed_query(self, query: str) -> np.ndarray:
        return self._embed(self.query_prompt + query)

    def _embed(self, text: str) -> np.ndarray:
        ids = self.tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS)).ids
        if self.checkpoint:
            tokens = self.checkpoint.rows("embeddings.tok_embeddings.weight", ids)
            inputs = {"tokens": tokens, "positions": np.arange(len(ids))}
        else:
            inputs = {
                "input_ids": np.array(ids),
                "attention_mask": np.ones(len(ids), np.int64),
                "token_type_ids": np.zeros(len(ids), np.int64),
            }
        states = self.session.run(None, {name: inputs[name][None] for name in self.input_names})[0][0]
        if states.ndim == 1:  # the export pools by itself
            return states
        return states[0] if self.first_token_only else states.mean(axis=0)


def find_model(name: str) -> Path:
    """The folder that `name` is, or that holds the hub's model of that name. Once it is here, the hub is not asked."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    if folder.is_absolute() or name.startswith("."):
        raise UnusableModel("EMBEDDING_MODEL names a folder that does not exist.")
    try:
        cached = Path(snapshot_download(name, allow_patterns=["config.json"], local_files_only=True))
    except LocalEntryNotFoundError:
        return _download(name)
    return cached if _weights_in(cached) else _download(name)


def _download(name: str) -> Path:
    """The weights come last, so a folder that has them is whole."""
    logger.warning("Downloading the embedding model %s. Word search answers until it is here.", name)
    folder = Path(snapshot_download(name, allow_patterns=DESCRIPTIONS))
    offered = list_repo_files(name, revision=folder.name)
    weights = [file for file in _usable_weights(folder) if file in offered][:1]
    if weights:
        # A large export keeps its tensors in a second file, whose name starts with the first one's.
        snapshot_download(name, revision=folder.name, allow_patterns=[f"{weights[0]}*"])
    return folder


def _usable_weights(folder: Path) -> list[str]:
    config = _read_json(folder / "config.json")
    has_biases = any(config.get(name) for name in ("attention_bias", "mlp_bias", "norm_bias"))
    if config.get("model_type") == "modernbert" and config["hidden_activation"] in ("silu", "gelu") and not has_biases:
        return [CHECKPOINT, *EXPORTS]
    return list(EXPORTS)


def _weights_in(folder: Path) -> Path | None:
    if not (folder / "tokenizer.json").exists():
        return None
    return next((folder / file for file in _usable_weights(folder) if (folder / file).exists()), None)


def _session(graph: bytes | Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each caller's own thread does the work, at that thread's priority
    options.enable_mem_pattern = False  # it would keep a plan for every length of text
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    session.disable_fallback()
    return session


def _release_free_memory() -> None:
    """Loading leaves over 100 MB free inside glibc's heap."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _fingerprint(weights: Path) -> str:
    """The same weights are the same model, wherever they are kept."""
    with weights.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
