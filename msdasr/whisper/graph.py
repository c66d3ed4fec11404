"""The network traced to ONNX graphs. The checkpoint's values become constants, and all others become inputs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from msdasr.whisper.network import HEARD, PAST, AudioEncoder, Rounded, TextDecoder, Values
from msdasr.whisper.weights import Checkpoint

_INLINE_BYTES = 1024
_PAGE = 4096
_GIVEN = (".down", ".up", ".keys", ".values", ".counts")  # adapters, memories and caches


@dataclass(frozen=True)
class Tensor:
    graph: Graph
    name: str

    def __add__(self, other: Any) -> Tensor:
        return self.graph.op("Add", self, other)

    def __mul__(self, other: Any) -> Tensor:
        return self.graph.op("Mul", self, other)

    def __matmul__(self, other: Any) -> Tensor:
        return self.graph.op("MatMul", self, other)

    def reshape(self, *shape: int) -> Tensor:
        return self.graph.op("Reshape", self, shape)

    def transpose(self, *axes: int) -> Tensor:
        return self.graph.op("Transpose", self, perm=axes)


class Graph:
    """`network.Ops` that write nodes. ``integers`` makes the products 8-bit, which only a CPU can run."""

    def __init__(self, checkpoint: Checkpoint, weights: BinaryIO, weights_name: str, *, integers: bool) -> None:
        self.checkpoint, self._weights, self._weights_name, self._integers = checkpoint, weights, weights_name, integers
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []
        self._inputs: dict[str, Any] = {}
        self._outputs: list[Any] = []

    def trace_encoder(self, depth: int) -> None:
        encoder = AudioEncoder(self, self.checkpoint.config, _Values(self, depth), "encoder.")
        _, layers = encoder(self.input("mel"), self.input("positions", TensorProto.INT64))
        self._output_layers(("frames", *PAST), layers)

    def trace_listener(self) -> None:
        self._output_layers(HEARD, self._decoder().listen(self.input("frames")))

    def trace_decoder(self) -> None:
        tokens, positions = (self.input(name, TensorProto.INT64) for name in ("tokens", "positions"))
        logits, past = self._decoder()(tokens, positions, self.input("mask"))
        self.output("logits", logits)
        self._output_layers(PAST, past)

    def _decoder(self) -> TextDecoder:
        config = self.checkpoint.config
        return TextDecoder(self, config, _Values(self, config["decoder_layers"]), "decoder.")

    def _output_layers(self, names: Sequence[str], layers: Sequence[Sequence[Tensor]]) -> None:
        for i, tensors in enumerate(layers):
            for name, tensor in zip(names, tensors, strict=True):
                self.output(f"new.{i}.{name}", tensor)

    def product(self, x: Tensor, weight: np.ndarray) -> Tensor:
        if not self._integers:
            return x @ weight.T
        # Each frame is scaled to its own range, so that one outlier does not cost the other frames their precision.
        span = self.op("Sub", self.op("ReduceMax", x, axes=[-1]), self.op("ReduceMin", x, axes=[-1])) + 1e-6
        zeros = np.zeros(len(weight), np.int8)  # optional, but ONNX Runtime 1.27 aborts without them
        return self.op("DynamicQuantizeMatMul", self.op("Div", x, span), *Rounded.of(weight.T), zeros) * span

    def embed(self, weight: np.ndarray, tokens: Tensor) -> Tensor:
        return self.op("Cast", self.rows(weight.astype(np.float16), tokens), to=TensorProto.FLOAT)

    def rows(self, table: np.ndarray, indices: Tensor) -> Tensor:
        return self.op("Gather", table, indices)

    def convolve(self, x: Tensor, weight: np.ndarray, bias: np.ndarray, stride: int) -> Tensor:
        batch = self.op("Conv", x.reshape(1, weight.shape[1], -1), weight, bias, pads=[1, 1], strides=[stride])
        return batch.reshape(len(weight), -1)

    def standardize(self, x: Tensor) -> Tensor:
        return self.op("LayerNormalization", x, np.ones(self.checkpoint.config["d_model"], np.float32))

    def gelu(self, x: Tensor) -> Tensor:
        return self.op("Gelu", x)

    def softmax(self, x: Tensor) -> Tensor:
        return self.op("Softmax", x)

    def join(self, arrays: Sequence[Tensor], axis: int) -> Tensor:
        return self.op("Concat", *arrays, axis=axis)

    def zeros_before(self, bias: Tensor, keys: Tensor) -> Tensor:
        missing = self.op("Sub", self.op("Shape", keys, start=2), self.op("Shape", bias, start=2))
        return self.op("Pad", bias, self.op("Concat", [0, 0], missing, [0, 0, 0], axis=0))

    def stack(self, layer: Callable[[Tensor, Values], tuple[Tensor, Any]], x: Tensor, layers: Any) -> tuple[Any, Any]:
        collected = []
        for values in layers:
            x, more = layer(x, values)
            collected.append(more)
        return x, collected

    def op(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> Tensor:
        names = [value.name if isinstance(value, Tensor) else self._constant(value) for value in inputs]
        domain = "com.microsoft" if kind in ("Gelu", "DynamicQuantizeMatMul") else ""
        name = name or f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [name], domain=domain, **attributes))
        return Tensor(self, name)

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> Tensor:
        self._inputs[name] = helper.make_tensor_value_info(name, kind, None)
        return Tensor(self, name)

    def output(self, name: str, tensor: Tensor) -> None:
        self.op("Identity", tensor, name=name)
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def save(self, path: Path) -> None:
        graph = helper.make_graph(self._nodes, "whisper", list(self._inputs.values()), self._outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())

    def _constant(self, values: Any) -> str:
        array = np.ascontiguousarray(values, np.float32 if isinstance(values, float) else None)
        tensor = numpy_helper.from_array(array, f"c{len(self._constants)}")
        if len(data := tensor.raw_data) > _INLINE_BYTES:
            self._weights.write(bytes(-self._weights.tell() % _PAGE))
            tensor = TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type)
            tensor.data_location = TensorProto.EXTERNAL
            for key, value in ("location", self._weights_name), ("offset", self._weights.tell()), ("length", len(data)):
                tensor.external_data.add(key=key, value=str(value))
            self._weights.write(data)
        self._constants.append(tensor)
        return tensor.name


@dataclass(frozen=True)
class _Values(Mapping[str, Any]):
    """Read as the network asks for them, so that one matrix at a time is in memory."""

    graph: Graph
    depth: int
    prefix: str = ""

    def __getitem__(self, name: str) -> Any:
        name = self.prefix + name
        if name.endswith(".layers"):
            return [_Values(self.graph, 0, f"{name}.{i}.") for i in range(self.depth)]
        return self.graph.input(name) if name.endswith(_GIVEN) else self.graph.checkpoint[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.graph.checkpoint.places)

    def __len__(self) -> int:
        return len(self.graph.checkpoint.places)
