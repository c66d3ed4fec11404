"""The network in JAX, with its weights rounded to 8 bits as they are in use, and the loss that tuning lowers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from llvmlite.binding import get_host_cpu_features

from msdasr.whisper import memory
from msdasr.whisper.adapter import NO_CHANGE, Adapter
from msdasr.whisper.network import HEARD, HIDDEN, Array, AudioEncoder, Rounded, TextDecoder, Values, linear_shapes
from msdasr.whisper.rows import Row, Vocabulary
from msdasr.whisper.weights import Checkpoint, cache_folder

Factors = dict[str, Array]  # named as in `Adapter.arrays`, for the tuned layers alone

# Where the processor multiplies in 16 bits it is twice as fast, and the weights' 8 bits fit exactly.
_OPERAND = jnp.bfloat16 if get_host_cpu_features().get("avx512bf16") else jnp.float32
jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))


class Frozen(NamedTuple):
    """A `Rounded` matrix both ways round, since a product with a transpose takes twice as long."""

    integers: Array
    transposed: Array  # None where no gradient passes
    scale: Array

    @classmethod
    def of(cls, matrix: np.ndarray, backward: bool) -> Frozen:
        integers, scale = Rounded.of(matrix)
        return cls(integers, integers.T if backward else None, scale)


def _dot(x: Array, integers: Array) -> Array:
    return jnp.dot(x.astype(_OPERAND), integers.astype(_OPERAND), preferred_element_type=jnp.float32)


@jax.custom_vjp
def _product(x: Array, weight: Frozen) -> Array:
    return _dot(x, weight.integers) * weight.scale


_product.defvjp(
    lambda x, weight: (_dot(x, weight.integers) * weight.scale, weight),
    lambda weight, gradient: (_dot(gradient * weight.scale, weight.transposed), None),
)


class JaxOps:
    gelu = staticmethod(lambda x: jax.nn.gelu(x, approximate=False))
    join = staticmethod(jnp.concatenate)
    softmax = staticmethod(jax.nn.softmax)
    standardize = staticmethod(jax.nn.standardize)
    product = staticmethod(_product)

    def embed(self, weight: Frozen, tokens: Array) -> Array:
        return weight.transposed[tokens] * weight.scale[tokens, None]

    def rows(self, table: Array, indices: Array) -> Array:
        return table[indices]

    def convolve(self, x: Array, weight: Array, bias: Array, stride: int) -> Array:
        return jax.lax.conv_general_dilated(x[None], weight, [stride], [(1, 1)])[0] + bias[:, None]

    def zeros_before(self, bias: Array, keys: Array) -> Array:
        return jnp.pad(bias, ((0, 0), (0, 0), (keys.shape[2] - bias.shape[2], 0)))

    def stack(self, layer: Callable[[Array, Values], tuple[Array, Any]], x: Array, layers: Any) -> tuple[Array, Any]:
        """``layers`` are groups of stacked values. Attention is worked out again for the gradient, to save memory."""
        for group in layers:
            x, more = jax.lax.scan(
                jax.checkpoint(
                    layer, prevent_cse=False, policy=jax.checkpoint_policies.dots_with_no_batch_dims_saveable
                ),
                x,
                group,
            )
        return x, more


@jax.tree_util.register_static
class _Config(dict[str, int]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Network:
    config: _Config
    values: dict[str, Any]  # each side's layers are in groups, of which the last is tuned
    start: dict[str, dict[str, Array]]  # each side's `Adapter.factors`

    @classmethod
    def load(cls, name: str, memories: Mapping[str, np.ndarray], start: Adapter | None, tuned_layers: int) -> Network:
        """Only the encoder's top ``tuned_layers`` will have a gradient."""
        checkpoint = Checkpoint.open(name)
        config, given = checkpoint.config, {**memories, **memory.empty(checkpoint.config, "decoder", "self_attn")}

        def read(key: str, *, backward: bool = True) -> Any:
            if key in given:
                return given[key]
            tensor = checkpoint[key]
            return Frozen.of(tensor.T, backward) if tensor.ndim == 2 and "embed_positions" not in key else tensor

        def group(side: str, layers: range) -> dict[str, Any]:
            first, backward = f"{side}.layers.0.", layers.stop == config[f"{side}_layers"]
            keys = [key.removeprefix(first) for key in (*checkpoint.places, *given) if key.startswith(first)]
            return {
                key: jax.tree.map(lambda *parts: jnp.asarray(np.stack(parts)), *stacked)
                for key in keys
                for stacked in [[read(f"{side}.layers.{i}.{key}", backward=backward) for i in layers]]
            }

        outer = [key for key in checkpoint.places if ".layers." not in key and key.startswith(("encoder", "decoder"))]
        values, layers = {key: jax.device_put(read(key)) for key in outer}, range(config["encoder_layers"])
        values["encoder.layers"] = [group("encoder", g) for g in (layers[:-tuned_layers], layers[-tuned_layers:]) if g]
        values["decoder.layers"] = [group("decoder", range(config["decoder_layers"]))]
        factors = {side: (start or NO_CHANGE).factors(config, side) for side in ("encoder", "decoder")}
        return cls(_Config(config), values, jax.device_put(factors))

    def new_factors(self, rank: int, rng: np.random.Generator) -> Factors:
        """An adapter that changes nothing yet."""
        factors, layers = {}, len(self.values["encoder.layers"][-1]["fc1.bias"])
        for name, (inputs, outputs) in linear_shapes(self.config, "encoder").items():
            factors[f"encoder.{name}.down"] = rng.normal(0, inputs**-0.5, (layers, inputs, rank)).astype(np.float32)
            factors[f"encoder.{name}.up"] = np.zeros((layers, rank, outputs), np.float32)
        return jax.device_put(factors)

    def adapter(self, factors: Factors) -> Adapter:
        """With zeros for the layers that were not tuned."""
        arrays = {}
        for name, factor in factors.items():
            missing = self.config["encoder_layers"] - len(factor)
            arrays[name] = np.pad(np.asarray(factor, np.float16), ((missing, 0), (0, 0), (0, 0)))
        return Adapter(arrays)

    def losses(self, factors: Factors, row: Row, vocabulary: Vocabulary) -> Array:
        """For each token of the row, minus the log-probability of its targets; 0 if it has none."""
        encoder = AudioEncoder(JaxOps(), self.config, self._values("encoder", factors), "encoder.")
        same_clip = _mask(row.frame_owners[:, None] == row.frame_owners, memory.SIZE)
        frames, _ = encoder(row.mel, row.frame_positions, same_clip)

        values = self._values("decoder", factors)
        decoder = TextDecoder(JaxOps(), self.config, values, "decoder.")
        values["decoder.layers"][0] |= dict(zip(HEARD, decoder.listen(frames), strict=True))
        owners, positions = row.token_owners[:, None], row.token_positions
        earlier = _mask((owners == row.token_owners) & (positions[:, None] >= positions))
        own_frames = _mask((owners == row.frame_owners) & (row.padding == 0), memory.SIZE)
        logits, _ = decoder(row.tokens, positions, earlier, own_frames)

        # The texts have no commas, and the network must not learn from that to write none.
        words = logits[:, : vocabulary.size] + _mask(np.arange(vocabulary.size)[None] != vocabulary.comma)
        chances = jnp.take_along_axis(jax.nn.log_softmax(words), row.targets, axis=1)
        return jnp.where(row.targets[:, 0] < 0, 0, -jax.nn.logsumexp(chances + _mask(row.targets >= 0), axis=1))

    def _values(self, side: str, factors: Factors) -> dict[str, Any]:
        groups, first = [], 0
        for group in self.values[f"{side}.layers"]:
            last = first + len(group["fc1.bias"])
            groups.append(group | {name: factor[first:last] for name, factor in self.start[side].items()})
            first = last
        for name in self.start[side]:
            if (new := factors.get(f"{side}.{name}")) is not None:
                groups[-1][name] = jnp.concatenate([groups[-1][name], new], 2 if name.endswith(".down") else 1)
        return self.values | {f"{side}.layers": groups}


def _mask(seen: Array, always_seen: int = 0) -> Array:
    return jnp.pad(jnp.where(seen, 0, HIDDEN), ((0, 0), (0, always_seen)))
