"""A ModernBERT checkpoint as an ONNX graph, assembled here because exporting one takes PyTorch.

The graph reads one text, so nothing is padded, and a vector never depends on what else was being embedded. It takes the
tokens' rows of the embedding table, not their ids: that table is most of the checkpoint, and can stay on disk.
"""

from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from testgraph.textindex.meaning.checkpoint import Checkpoint

# Weights and activations are rounded to 8 bits in blocks of this many, each with its own scale. A few activations are
# far larger than the rest, and one scale for a whole row would round the rest away.
BLOCK = 64
INT8_ARITHMETIC = 4
RUNTIME_OPERATORS = "com.microsoft"


def build_graph(config: dict[str, Any], checkpoint: Checkpoint, *, max_tokens: int, first_token_only: bool) -> bytes:
    return _Builder(config, checkpoint, max_tokens).model(first_token_only).SerializeToString()


class _Builder:
    def __init__(self, config: dict[str, Any], checkpoint: Checkpoint, max_tokens: int) -> None:
        self.config = config
        self.checkpoint = checkpoint
        self.max_tokens = max_tokens
        self.heads = config["num_attention_heads"]
        self.head_size = config["hidden_size"] // self.heads
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def model(self, first_token_only: bool) -> ModelProto:
        size = self.config["hidden_size"]
        layers = self.config["num_hidden_layers"]
        rotations = {kind: self.rotation(self.rope_theta(kind)) for kind in ("global", "local")}
        window = self.window()

        states = self.norm("tokens", "embeddings.norm")
        for number in range(layers):
            layer = f"layers.{number}"
            normed = self.norm(states, f"{layer}.attn_norm") if number else states
            if number % self.config.get("global_attn_every_n_layers", 3):
                attended = self.attention(normed, layer, rotations["local"], window)
            else:
                attended = self.attention(normed, layer, rotations["global"], "")
            states = self.node("Add", states, attended)
            if first_token_only and number == layers - 1:
                states = self.node("Gather", states, self.constant(np.array([0])), axis=1)
            states = self.node("Add", states, self.feed_forward(self.norm(states, f"{layer}.mlp_norm"), layer))
        states = self.norm(states, "final_norm")

        inputs = [
            helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "length", size]),
            helper.make_tensor_value_info("positions", TensorProto.INT64, [1, "length"]),
        ]
        outputs = [helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, None, size])]
        graph = helper.make_graph(self.nodes, "modernbert", inputs, outputs, self.constants)
        operator_sets = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_OPERATORS, 1)]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=9)

    def attention(self, states: str, layer: str, rotation: list[str], bias: str) -> str:
        weights = np.split(self.checkpoint.tensor(f"{layer}.attn.Wqkv.weight"), 3)
        query, key, value = (self.linear(states, weight) for weight in weights)
        query, key = (
            self.node("RotaryEmbedding", one, "positions", *rotation, domain=RUNTIME_OPERATORS) for one in (query, key)
        )
        attended = self.node(
            "MultiHeadAttention", query, key, value, "", "", bias, domain=RUNTIME_OPERATORS, num_heads=self.heads
        )
        return self.linear(attended, self.checkpoint.tensor(f"{layer}.attn.Wo.weight"))

    def feed_forward(self, states: str, layer: str) -> str:
        weights = np.split(self.checkpoint.tensor(f"{layer}.mlp.Wi.weight"), 2)
        inner, gate = (self.linear(states, weight) for weight in weights)
        if self.config["hidden_activation"] == "silu":
            inner = self.node("QuickGelu", inner, domain=RUNTIME_OPERATORS, alpha=1.0)  # x * sigmoid(x)
        else:
            inner = self.node("Gelu", inner)
        return self.linear(self.node("Mul", inner, gate), self.checkpoint.tensor(f"{layer}.mlp.Wo.weight"))

    def linear(self, states: str, weight: np.ndarray) -> str:
        outputs, inputs = weight.shape
        blocks = np.pad(weight, ((0, 0), (0, -inputs % BLOCK))).reshape(outputs, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        rounded = (np.rint(blocks / scales[:, :, None]) + 128).astype(np.uint8)
        return self.node(
            "MatMulNBits",
            states,
            self.constant(rounded),
            self.constant(scales),
            domain=RUNTIME_OPERATORS,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=BLOCK,
            accuracy_level=INT8_ARITHMETIC,
        )

    def norm(self, states: str, name: str) -> str:
        weight = self.constant(self.checkpoint.tensor(f"{name}.weight"))
        return self.node("LayerNormalization", states, weight, epsilon=self.config["norm_eps"])

    def rope_theta(self, kind: str) -> float:
        """Transformers 5 moved these settings."""
        if parameters := self.config.get("rope_parameters"):
            return parameters["full_attention" if kind == "global" else "sliding_attention"]["rope_theta"]
        return self.config[f"{kind}_rope_theta"] or self.config["global_rope_theta"]

    def rotation(self, theta: float) -> list[str]:
        frequencies = theta ** -(np.arange(0, self.head_size, 2) / self.head_size)
        angles = np.outer(np.arange(self.max_tokens), frequencies)
        return [self.constant(table.astype(np.float32)) for table in (np.cos(angles), np.sin(angles))]

    def window(self) -> str:
        """What a local layer adds to its attention scores, so that a token sees only those near it."""
        rows = self.node("Unsqueeze", "positions", self.constant(np.array([1, 3])))
        columns = self.node("Unsqueeze", "positions", self.constant(np.array([1, 2])))
        distances = self.node("Abs", self.node("Sub", rows, columns))
        too_far = self.node("Greater", distances, self.constant(np.array(self.config["local_attention"] // 2)))
        hidden, seen = (self.constant(np.array(value, np.float32)) for value in (-1e9, 0))
        return self.node("Where", too_far, hidden, seen)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name
