"""Whisper's encoder as an ONNX graph, built from the publisher's safetensors file.

Whisper always hears 30 s, and leans on the padding: cut off, it gives quite different features. So each layer here also
attends to a *memory*: the keys and values that the padding would have had, merged into a few weighted clusters.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_INLINE_BYTES = 1024
_PAGE = 4096


def write_graph(
    source: Path, layers: Sequence[int], graph_file: Path, weights: BinaryIO, weights_name: str, *, integers: bool
) -> None:
    """Write the graph up to the last of ``layers``. ``integers`` makes the products 8-bit, which only a CPU can run.

    Inputs: ``mel`` (1, bands, T); each layer's memory ``k<l>``, ``v<l>`` (1, M, D) and ``bias<l>`` (1, heads, 1, M).
    Outputs: ``frames`` (1, T / 2, D × layers), and each layer's own ``keys<l>`` and ``values<l>``.
    """
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    width, heads = config["d_model"], config["encoder_attention_heads"]
    nodes: list[Any] = []
    constants: list[TensorProto] = []

    def weight(name: str) -> np.ndarray:
        with safe_open(source / "model.safetensors", "numpy") as file:  # reopened, so that its pages leave memory
            return file.get_tensor(f"model.encoder.{name}").astype(np.float32)

    def constant(values: Any) -> str:
        tensor = numpy_helper.from_array(np.ascontiguousarray(values), f"c{len(constants)}")
        if len(data := tensor.raw_data) > _INLINE_BYTES:
            weights.write(bytes(-weights.tell() % _PAGE))
            tensor = TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type)
            tensor.data_location = TensorProto.EXTERNAL
            for key, value in ("location", weights_name), ("offset", weights.tell()), ("length", len(data)):
                tensor.external_data.add(key=key, value=str(value))
            weights.write(data)
        constants.append(tensor)
        return tensor.name

    def op(kind: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        domain = "com.microsoft" if kind in ("Gelu", "DynamicQuantizeMatMul") else ""
        nodes.append(helper.make_node(kind, inputs, [name or f"n{len(nodes)}"], domain=domain, **attributes))
        return nodes[-1].output[0]

    def levelled(x: str) -> tuple[str, str]:
        """Each frame scaled to its own range, so that one outlier does not cost the other frames their precision."""
        if not integers:
            return x, ""
        span = op("Add", op("Sub", op("ReduceMax", x, axes=[-1]), op("ReduceMin", x, axes=[-1])), tiny)
        return op("Div", x, span), span

    def linear(x: tuple[str, str], layer: str, *, bias: bool = True, name: str = "") -> str:
        matrix = weight(f"{layer}.weight").T
        if integers:
            scale = np.abs(matrix).max(axis=0) / 127 + np.float32(1e-12)
            rounded = constant(np.rint(matrix / scale).astype(np.int8))
            zeros = constant(np.zeros(len(scale), np.int8))  # optional, but ONNX Runtime 1.27 aborts without them
            product = op("Mul", op("DynamicQuantizeMatMul", x[0], rounded, constant(scale), zeros), x[1])
        else:
            product = op("MatMul", x[0], constant(matrix))
        if not bias:
            return op("Identity", product, name=name)
        return op("Add", product, constant(weight(f"{layer}.bias")), name=name)

    def attention(queries: str, keys: str, values: str, bias: str) -> str:
        """In plain operators: the runtime's fused one is wrong on WebGPU where there are more keys than queries."""
        by_head = [op("Reshape", part, constant([1, -1, heads, width // heads])) for part in (queries, keys, values)]
        queries, values = (op("Transpose", part, perm=[0, 2, 1, 3]) for part in by_head[::2])
        products = op("MatMul", queries, op("Transpose", by_head[1], perm=[0, 2, 3, 1]))
        scaled = op("Mul", products, constant(np.array([(width // heads) ** -0.5], np.float32)))
        attended = op("MatMul", op("Softmax", op("Add", scaled, bias)), values)
        return op("Reshape", op("Transpose", attended, perm=[0, 2, 1, 3]), constant([1, -1, width]))

    def parameters(layer: str) -> tuple[str, str]:
        return constant(weight(f"{layer}.weight")), constant(weight(f"{layer}.bias"))

    def ports(shape: list[int | str] | None, *names: str) -> list[Any]:
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]

    tiny = constant(np.array([1e-6], np.float32))
    x = op("Gelu", op("Conv", "mel", *parameters("conv1"), pads=[1, 1]))
    x = op("Transpose", op("Gelu", op("Conv", x, *parameters("conv2"), pads=[1, 1], strides=[2])), perm=[0, 2, 1])
    length = op("Shape", x, start=1, end=2)
    x = op("Add", x, op("Slice", constant(weight("embed_positions.weight")), constant([0]), length))
    zeros_before = op("Concat", constant([0, 0, 0]), length, constant([0, 0, 0, 0]), axis=0)
    inputs, outputs, taps = ports([1, config["num_mel_bins"], "samples"], "mel"), ports(None, "frames"), []
    for i in range(max(layers)):
        inputs += ports([1, "memory", width], f"k{i}", f"v{i}") + ports([1, heads, 1, "memory"], f"bias{i}")
        outputs += ports(None, f"keys{i}", f"values{i}")
        layer = f"layers.{i}"
        h = levelled(op("LayerNormalization", x, *parameters(f"{layer}.self_attn_layer_norm")))
        keys = op("Concat", linear(h, f"{layer}.self_attn.k_proj", bias=False, name=f"keys{i}"), f"k{i}", axis=1)
        values = op("Concat", linear(h, f"{layer}.self_attn.v_proj", name=f"values{i}"), f"v{i}", axis=1)
        attended = attention(linear(h, f"{layer}.self_attn.q_proj"), keys, values, op("Pad", f"bias{i}", zeros_before))
        x = op("Add", x, linear(levelled(attended), f"{layer}.self_attn.out_proj"))
        h = levelled(op("LayerNormalization", x, *parameters(f"{layer}.final_layer_norm")))
        x = op("Add", x, linear(levelled(op("Gelu", linear(h, f"{layer}.fc1"))), f"{layer}.fc2"))
        if i + 1 in layers:
            taps.append(op("LayerNormalization", x, constant(np.ones(width, np.float32))))
    op("Concat", *taps, axis=2, name="frames")
    model = helper.make_model(
        helper.make_graph(nodes, "encoder", inputs, outputs, constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    graph_file.write_bytes(model.SerializeToString())


def cluster_memory(keys: np.ndarray, values: np.ndarray, heads: int, size: int) -> tuple[np.ndarray, ...]:
    """Merge (T, D) keys and values into ``size`` clusters a head, by farthest-first choice of keys.

    A cluster's bias is the log of its size, so that it draws as much attention as its members did.
    """
    merged = []
    for head_keys, head_values in zip(np.split(keys, heads, axis=1), np.split(values, heads, axis=1), strict=True):
        squares = np.square(head_keys).sum(axis=1)
        pick = np.square(head_keys - head_keys.mean(axis=0)).sum(axis=1).argmax()
        nearest, cluster = np.full(len(keys), np.inf), np.zeros(len(keys), int)
        for index in range(size):
            distance = squares + squares[pick] - 2 * head_keys @ head_keys[pick]
            cluster[distance < nearest] = index
            nearest = np.minimum(nearest, distance)
            pick = nearest.argmax()
        members = np.eye(size, dtype=np.float32)[:, cluster]
        sizes = members.sum(axis=1, keepdims=True) + np.float32(1e-9)
        merged.append((members @ head_keys / sizes, members @ head_values / sizes, np.log(sizes.T)))
    all_keys, all_values, biases = zip(*merged, strict=True)
    return np.hstack(all_keys)[None], np.hstack(all_values)[None], np.array(biases)[None]
