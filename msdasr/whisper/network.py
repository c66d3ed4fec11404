"""Whisper (Radford et al. 2022) with low-rank adapters (Hu et al. 2021), written once over a few operations.

`graph` traces it to ONNX for use, and `gradients` runs it in JAX for tuning. Values are named as in the checkpoint.

Whisper always hears 30 s, and leans on the padding: cut off, it gives quite different results. So attention over
frames also sees a *memory*: the keys and values that the padding would have had, merged into a few weighted clusters.

There is no batch axis. Several clips, or the branches of a search, lie in one sequence, and masks keep them apart.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

Array = Any  # JAX's, or a tensor of the graph being traced
Values = Mapping[str, Any]

HIDDEN = np.float32(-1e9)  # in a mask; what may be seen is 0


class Rounded(NamedTuple):
    """A matrix in 8 bits."""

    integers: Array  # (inputs, outputs)
    scale: Array  # (outputs,)

    @classmethod
    def of(cls, matrix: np.ndarray) -> Rounded:
        scale = np.abs(matrix).max(axis=0) / 127 + np.float32(1e-12)
        return cls(np.rint(matrix / scale).astype(np.int8), scale)


class Ops(Protocol):
    """What the network needs besides ``+``, ``*``, ``@``, ``reshape`` and ``transpose``."""

    def product(self, x: Array, weight: Array) -> Array: ...
    def embed(self, weight: Array, tokens: Array) -> Array: ...
    def rows(self, table: Array, indices: Array) -> Array: ...
    def convolve(self, x: Array, weight: Array, bias: Array, stride: int) -> Array: ...
    def standardize(self, x: Array) -> Array: ...
    def gelu(self, x: Array) -> Array: ...
    def softmax(self, x: Array) -> Array: ...
    def join(self, arrays: Sequence[Array], axis: int) -> Array: ...
    def zeros_before(self, bias: Array, keys: Array) -> Array: ...
    def stack(self, layer: Callable[[Array, Values], tuple[Array, Any]], x: Array, layers: Any) -> tuple[Array, Any]:
        """Pass ``x`` through ``layer`` with each layer's values, and collect what else it returns."""


@dataclass(frozen=True)
class Block:
    ops: Ops
    config: Mapping[str, Any]
    values: Values
    prefix: str = ""

    def __getitem__(self, name: str) -> Array:
        return self.values[self.prefix + name]

    def part[B: Block](self, kind: type[B], name: str) -> B:
        return kind(self.ops, self.config, self.values, f"{self.prefix}{name}.")

    def layers(self, layer: Callable[..., tuple[Array, Any]], kind: type[Block], x: Array, *masks: Array) -> Any:
        return self.ops.stack(
            lambda x, values: layer(kind(self.ops, self.config, values), x, *masks), x, self["layers"]
        )


class Linear(Block):
    def __call__(self, x: Array, *, bias: bool = True) -> Array:
        y = self.ops.product(x, self["weight"]) + x @ self["down"] @ self["up"]
        return y + self["bias"] if bias else y


class LayerNorm(Block):
    def __call__(self, x: Array) -> Array:
        return self.scale(self.ops.standardize(x))

    def scale(self, x: Array) -> Array:
        return x * self["weight"] + self["bias"]


class Attention(Block):
    """Keys are (heads, size, N), values (heads, N, size), and a memory's bias (heads, 1, N)."""

    def __call__(self, x: Array, keys: Array, values: Array, *biases: Array | None) -> Array:
        queries = self._heads(self.part(Linear, "q_proj")(x)).transpose(1, 0, 2)
        scores = (queries * self._size**-0.5) @ keys
        for bias in biases:
            scores = scores if bias is None else scores + bias
        attended = (self.ops.softmax(scores) @ values).transpose(1, 0, 2)
        return self.part(Linear, "out_proj")(attended.reshape(-1, self.config["d_model"]))

    def keys_and_values(self, x: Array) -> tuple[Array, Array]:
        """Those of ``x``, and then those that this block was given."""
        keys = self._heads(self.part(Linear, "k_proj")(x, bias=False)).transpose(1, 2, 0)
        values = self._heads(self.part(Linear, "v_proj")(x)).transpose(1, 0, 2)
        return self.ops.join([keys, self["keys"]], 2), self.ops.join([values, self["values"]], 1)

    def with_memory(self, frames: Array) -> tuple[Array, Array, Array]:
        keys, values = self.keys_and_values(frames)
        return keys, values, self.ops.zeros_before(self["counts"], keys)

    @property
    def _size(self) -> int:
        return self.config["d_model"] // self.config["encoder_attention_heads"]

    def _heads(self, x: Array) -> Array:
        return x.reshape(-1, self.config["encoder_attention_heads"], self._size)


class Layer(Block):
    def feed_forward(self, x: Array) -> Array:
        hidden = self.part(Linear, "fc1")(self.part(LayerNorm, "final_layer_norm")(x))
        return x + self.part(Linear, "fc2")(self.ops.gelu(hidden))


class EncoderLayer(Layer):
    def __call__(self, x: Array, mask: Array | None) -> tuple[Array, tuple[Array, ...]]:
        attention, normed = self.part(Attention, "self_attn"), self.part(LayerNorm, "self_attn_layer_norm")(x)
        keys, values, counts = attention.with_memory(normed)
        x = self.feed_forward(x + attention(normed, keys, values, counts, mask))
        return x, (self.ops.standardize(x), keys, values)


class DecoderLayer(Layer):
    def listen(self, frames: Array) -> tuple[Array, tuple[Array, ...]]:
        return frames, self.part(Attention, "encoder_attn").with_memory(frames)

    def __call__(self, x: Array, token_mask: Array, frame_mask: Array | None) -> tuple[Array, tuple[Array, ...]]:
        attention, normed = self.part(Attention, "self_attn"), self.part(LayerNorm, "self_attn_layer_norm")(x)
        keys, values = attention.keys_and_values(normed)
        x = x + attention(normed, keys, values, token_mask)
        heard, normed = (self[name] for name in HEARD), self.part(LayerNorm, "encoder_attn_layer_norm")(x)
        x = x + self.part(Attention, "encoder_attn")(normed, *heard, frame_mask)
        return self.feed_forward(x), (keys, values)


HEARD = ("heard.keys", "heard.values", "heard.counts")
PAST = ("self_attn.keys", "self_attn.values")


class AudioEncoder(Block):
    def __call__(self, mel: Array, positions: Array, mask: Array | None = None) -> tuple[Array, Any]:
        """From (bands, 2 T) to the last layer's standardized (T, width), and each layer's frames, keys and values."""
        x = self.ops.gelu(self.ops.convolve(mel, self["conv1.weight"], self["conv1.bias"], 1))
        x = self.ops.gelu(self.ops.convolve(x, self["conv2.weight"], self["conv2.bias"], 2))
        x = x.transpose(1, 0) + self.ops.rows(self["embed_positions.weight"], positions)
        x, layers = self.layers(EncoderLayer.__call__, EncoderLayer, x, mask)
        return self.ops.standardize(x), layers


class TextDecoder(Block):
    def listen(self, frames: Array) -> Any:
        """Each layer's `HEARD`, from the encoder's standardized frames."""
        frames = LayerNorm(self.ops, self.config, self.values, "encoder.layer_norm.").scale(frames)
        return self.layers(DecoderLayer.listen, DecoderLayer, frames)[1]

    def __call__(
        self, tokens: Array, positions: Array, token_mask: Array, frame_mask: Array | None = None
    ) -> tuple[Array, Any]:
        """The logits after each token, and each layer's `PAST` with these tokens in front."""
        x = self.ops.embed(self["embed_tokens.weight"], tokens)
        x = x + self.ops.rows(self["embed_positions.weight"], positions)
        x, past = self.layers(DecoderLayer.__call__, DecoderLayer, x, token_mask, frame_mask)
        return self.ops.product(self.part(LayerNorm, "layer_norm")(x), self["embed_tokens.weight"]), past


def linear_shapes(config: Mapping[str, Any], side: str) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each linear map in one layer of the "encoder" or the "decoder"."""
    width, hidden = config["d_model"], config[f"{side}_ffn_dim"]
    attentions = ["self_attn"] if side == "encoder" else ["self_attn", "encoder_attn"]
    shapes = {f"{name}.{part}_proj": (width, width) for name in attentions for part in ("q", "k", "v", "out")}
    return shapes | {"fc1": (width, hidden), "fc2": (hidden, width)}
