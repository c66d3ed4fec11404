"""ONNX Runtime, and what is made once for it and kept in the cache folder."""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from filelock import FileLock

from msdasr.errors import MsdasrError
from msdasr.progress import log
from msdasr.storage import write_text
from msdasr.whisper.weights import Checkpoint, cache_folder, weights_digest

if TYPE_CHECKING:
    from msdasr.whisper.graph import Graph

CPU = "CPUExecutionProvider"
_FORMAT = 2  # of the converted files


class Session:
    def __init__(self, graph: Path, threads: int, gpus: list[str]) -> None:
        options = runtime().SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.enable_mem_pattern = False  # it would keep a plan for every length of clip
        # Threads that sleep between operations cost a fifth of the time; a longer spin fights other work for the cores.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "30")
        options.add_session_config_entry("session.x64quantprecision", "1")  # 8-bit sums overflow on x86 without VNNI
        # The runtime's own fallback would print to standard output, among the results.
        self._session = runtime().InferenceSession(graph, options, [*gpus, CPU], enable_fallback=0)
        self._inputs = [port.name for port in self._session.get_inputs()]
        self.provider: str = self._session.get_providers()[0]

    def __call__(self, values: Mapping[str, np.ndarray], outputs: list[str] | None = None) -> list[np.ndarray]:
        return self._session.run(outputs, {name: values[name] for name in self._inputs})


def runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        raise MsdasrError(
            f"This model needs ONNX Runtime, which cannot be loaded ({error})."
            " Install onnxruntime, or use --model mfcc, which does not need it."
        ) from error
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def converted(name: str, what: str, trace: Callable[[Graph], None], *, integers: bool = True) -> Path:
    """The graph that ``trace`` writes from this network's weights."""

    def convert(folder: Path) -> None:
        from msdasr.whisper.graph import Graph

        checkpoint = Checkpoint.open(name)
        log.info(f"Preparing Whisper's {what} for this computer. This happens once.")
        with (folder / "weights").open("wb") as weights:
            graph = Graph(checkpoint, weights, "weights", integers=integers)
            trace(graph)
        graph.save(folder / "graph.onnx")

    runtime()
    return _kept(name, f"{what} in {8 if integers else 32} bits", convert) / "graph.onnx"


def kept_arrays(name: str, what: str, make: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    folder = _kept(name, what, lambda folder: (folder / "arrays").write_bytes(safetensors.numpy.save(make())))
    return safetensors.numpy.load_file(folder / "arrays")


def _kept(name: str, what: str, write: Callable[[Path], object]) -> Path:
    """A folder that ``write`` filled. Damaged weights would give wrong words silently, so each use checks them."""
    key = hashlib.sha256(json.dumps([weights_digest(name), what, _FORMAT]).encode()).hexdigest()[:12]
    folder = cache_folder() / "encoders" / f"{Path(name).name}-{key}"
    folder.mkdir(parents=True, exist_ok=True)
    sums = folder.with_name(f"{folder.name}.json")
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        with suppress(FileNotFoundError):
            if sums.read_bytes() == _checksums(folder).encode():
                return folder
            log.warning(f"The prepared {what} in {folder} is damaged, and is made again.")
            sums.unlink()
        for path in folder.iterdir():
            path.unlink()  # not overwritten, since another process may have it mapped
        write(folder)
        write_text(sums, _checksums(folder))
    return folder


def _checksums(folder: Path) -> str:
    sums = {}
    for path in sorted(folder.iterdir()):
        sums[path.name] = 0
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                sums[path.name] = zlib.crc32(block, sums[path.name])
    return json.dumps(sums)
