"""Frames from the inner layers of a pretrained Whisper encoder, one every 20 ms."""

import hashlib
import json
import os
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import safetensors.numpy
from filelock import FileLock

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.parallel import threads_for_one_task
from msdasr.progress import log
from msdasr.storage import atomic

REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
}
HOP = 320
_MEL_WINDOW, _MEL_HOP = 400, 160
_FULL_WINDOW = 30 * RATE
_PADDING = RATE // 10
_PIECE, _OVERLAP = 20 * RATE, RATE  # a longer clip is heard in pieces, each with some of its neighbours
_MEMORY_FROM, _MEMORY_SIZE = 100, 128  # the first padding frame that is remembered; clusters for each head
_FORMAT = 1  # of the converted files
_SAME_FRAMES = 0.05  # mean squared difference; rounding to 8 bits gives about 0.003
_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "DmlExecutionProvider", "WebGpuExecutionProvider")  # none is in a plain install
_loading = threading.Lock()


class Encoder:
    def __init__(self, graph: Path, threads: int, gpus: list[str]) -> None:
        options = _runtime().SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.enable_mem_pattern = False  # it would keep a plan for every length of clip
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.x64quantprecision", "1")  # 8-bit sums overflow on x86 without VNNI
        # The runtime's own fallback would print to standard output, among the results.
        self._session = _runtime().InferenceSession(graph, options, [*gpus, _CPU], enable_fallback=0)
        self.provider: str = self._session.get_providers()[0]
        self._filters = _mel_filters(self._session.get_inputs()[0].shape[1])
        memory = graph.with_name("memory.safetensors")
        if not memory.exists():
            with atomic(memory) as scratch:
                scratch.write_bytes(safetensors.numpy.save(self._remember_padding()))
        self._memory = safetensors.numpy.load_file(memory)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """(T, D) float16, whatever the clip's level."""
        pieces = []
        for start in range(0, max(len(samples), 1), _PIECE):
            lead = min(start, _OVERLAP)
            heard = samples[start - lead : start + _PIECE + _OVERLAP]
            frames = self._session.run(["frames"], {"mel": self._mel(heard, _PADDING), **self._memory})[0][0]
            pieces.append(frames[lead // HOP : min(len(heard), lead + _PIECE) // HOP])
        return np.concatenate(pieces).astype(np.float16)

    def _mel(self, samples: np.ndarray, padding: int) -> np.ndarray:
        """Whisper's log-mel input, with its peak at one fixed level. Digital silence then always has one value too."""
        padded = np.pad(np.pad(samples, (0, padding)), _MEL_WINDOW // 2, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(padded, _MEL_WINDOW)[::_MEL_HOP][:-1]
        power = np.abs(np.fft.rfft(frames * np.hanning(_MEL_WINDOW + 1)[:-1].astype(np.float32))) ** 2
        mel = np.einsum("bf,tf->bt", self._filters, power)  # no BLAS, whose threads would fight the encoder's
        return ((np.log10(np.maximum(mel / (mel.max() + 1e-30), 1e-8)) + 5) / 4).astype(np.float32)[None]

    def _remember_padding(self) -> dict[str, np.ndarray]:
        """Hear one word in a full window, and keep what each layer made of the padding."""
        from msdasr.whisper.graph import cluster_memory

        ports = self._session.get_inputs()[1:]
        empty = {port.name: np.zeros([0 if size == "memory" else size for size in port.shape], "f") for port in ports}
        word = _one_word()
        _, *heard = self._session.run(None, {"mel": self._mel(word, _FULL_WINDOW - len(word)), **empty})
        memory = [
            part
            for keys, values in zip(heard[::2], heard[1::2], strict=True)
            for part in cluster_memory(
                keys[0, _MEMORY_FROM:], values[0, _MEMORY_FROM:], ports[2].shape[1], _MEMORY_SIZE
            )
        ]
        return dict(zip(empty, memory, strict=True))


def load_encoder(name: str, layers: tuple[int, ...]) -> Encoder:
    """The encoder that a repository in REVISIONS or a folder holds. It is converted once, and loaded once a process."""
    with _loading:
        return _load(name, layers, threads_for_one_task())


@cache
def _load(name: str, layers: tuple[int, ...], threads: int) -> Encoder:
    """A GPU serves only if it gives the processor's frames, since a faulty driver or operator would go unnoticed."""
    plain = open_encoder(name, layers, threads, [])
    if gpus := [provider for provider in _GPUS if provider in _runtime().get_available_providers()]:
        with suppress(Exception):  # each provider fails in its own way
            fast, word = open_encoder(name, layers, threads, gpus), _one_word()
            if fast.provider != _CPU and np.mean((fast(word).astype("f") - plain(word)) ** 2) < _SAME_FRAMES:
                log.info(f"The encoder runs on the GPU, through {fast.provider}.")
                return fast
        log.warning(f"{gpus[0]} cannot start or gives wrong results, so the encoder runs on the processor.")
    return plain


def open_encoder(name: str, layers: tuple[int, ...], threads: int, gpus: list[str]) -> Encoder:
    """On the first of ONNX Runtime's providers in ``gpus`` that starts. With none named, in 8 bits on the processor."""
    key = hashlib.sha256(json.dumps([REVISIONS.get(name, name), layers, _FORMAT]).encode()).hexdigest()[:12]
    folder = cache_folder() / "encoders" / f"{Path(name).name}-{key}"
    graph = folder / ("float.onnx" if gpus else "integer.onnx")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not graph.exists():
            _convert(_source(name), layers, graph, integers=not gpus)
        return Encoder(graph, threads, gpus)


def _one_word() -> np.ndarray:
    from msdasr.text import espeak

    espeak.restart()  # so that the word does not depend on what was spoken before
    word = np.pad(espeak.speak("yesterday", rate=130), RATE // 4)
    return word + np.random.default_rng(0).normal(0, 1e-3, len(word)).astype(np.float32)


def _runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def cache_folder() -> Path:
    return Path(os.environ.get("MSDASR_CACHE") or platformdirs.user_cache_dir("msdasr"))


def _convert(source: Path, layers: tuple[int, ...], graph: Path, *, integers: bool) -> None:
    from msdasr.whisper.graph import write_graph

    log.info("Preparing the encoder for this computer. This happens once.")
    try:
        weights = graph.with_suffix(".weights")
        with atomic(graph) as new_graph, atomic(weights) as new_weights, new_weights.open("wb") as file:
            write_graph(source, layers, new_graph, file, weights.name, integers=integers)
    except (safetensors.SafetensorError, FileNotFoundError, KeyError, ValueError) as error:
        raise MsdasrError(
            f"{source} is not a Whisper model with {max(layers)} encoder layers ({error})."
            " It needs config.json and model.safetensors."
        ) from error


def _source(name: str) -> Path:
    if folder := os.environ.get("MSDASR_ENCODER") or (name not in REVISIONS and name):
        return Path(folder)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    log.info(f"Fetching the weights of {name} from Hugging Face. No recording is sent anywhere.")
    try:
        files: list[Any] = [
            hf_hub_download(name, file, revision=REVISIONS[name], token=False)
            for file in ("config.json", "model.safetensors")
        ]
    except Exception as error:  # the hub's client passes on whatever its transport raises
        raise MsdasrError(
            f"The weights of {name} could not be downloaded ({type(error).__name__}). --model mfcc needs no download."
            " Or set MSDASR_ENCODER to a folder that holds that model's config.json and model.safetensors."
        ) from error
    return Path(files[0]).parent


def _mel_filters(bands: int) -> np.ndarray:
    """Slaney's scale and area normalization, as Whisper was trained with."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(_MEL_WINDOW, 1 / RATE)
    filters = [np.interp(bins, corners[i : i + 3], [0, 2 / (corners[i + 2] - corners[i]), 0]) for i in range(bands)]
    return np.array(filters, np.float32)
