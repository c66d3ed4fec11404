"""Frames from the inner layers of a pretrained Whisper encoder, one every 20 ms."""

import threading
from contextlib import suppress
from functools import cache

import numpy as np

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.parallel import threads_for_one_task
from msdasr.progress import log
from msdasr.whisper import memory
from msdasr.whisper.adapter import NO_CHANGE, Adapter
from msdasr.whisper.mel import HOP, MAX_FRAMES, PADDING, log_mel
from msdasr.whisper.runtime import CPU, Session, converted, kept_arrays, runtime
from msdasr.whisper.weights import read_config, weights_digest

_PIECE, _OVERLAP = 20 * RATE, RATE  # a clip past Whisper's window is heard in pieces, each with some of its neighbours
_SAME_FRAMES = 0.05  # mean squared difference; rounding to 8 bits gives about 0.003
_GPUS = ("CUDAExecutionProvider", "DmlExecutionProvider", "WebGpuExecutionProvider")  # none is in a plain install
_loading = threading.Lock()


class Encoder:
    """On the first of ONNX Runtime's providers in ``gpus`` that starts. With none named, in 8 bits on the processor."""

    def __init__(self, name: str, layers: tuple[int, ...], threads: int, gpus: list[str]) -> None:
        runtime()
        self.config, self._outputs = read_config(name), [f"new.{layer - 1}.frames" for layer in sorted(set(layers))]
        if max(layers) > self.config["encoder_layers"]:
            raise MsdasrError(f"{name} is not a Whisper model with {max(layers)} encoder layers.")
        self._memory = encoder_memory(name, max(layers))
        self._session = _open(name, max(layers), threads, gpus)
        self.provider = self._session.provider

    def __call__(self, samples: np.ndarray, adapter: Adapter | None = None) -> np.ndarray:
        """(T, D) float16, whatever the clip's level."""
        values = self._memory | (adapter or NO_CHANGE).inputs(self.config, "encoder")
        size, pieces = _PIECE if len(samples) + PADDING > MAX_FRAMES * HOP else MAX_FRAMES * HOP, []
        for start in range(0, max(len(samples), 1), size):
            lead = min(start, _OVERLAP)
            heard = samples[start - lead : start + size + _OVERLAP]
            frames = np.hstack(
                self._session(values | _inputs(log_mel(heard, self.config["num_mel_bins"])), self._outputs)
            )
            pieces.append(frames[lead // HOP : min(len(heard), lead + size) // HOP])
        return np.concatenate(pieces).astype(np.float16)


def encoder_memory(name: str, depth: int) -> dict[str, np.ndarray]:
    def remember() -> dict[str, np.ndarray]:
        heard = full_window(name, depth)
        return memory.remember("encoder", "self_attn", heard[1::3], heard[2::3])

    return kept_arrays(name, f"memory of {depth} encoder layers", remember)


def full_window(name: str, depth: int) -> list[np.ndarray]:
    """Each layer's frames, keys and values for one word that is padded to 30 s."""
    config = read_config(name)
    values = memory.empty(config, "encoder", "self_attn") | NO_CHANGE.inputs(config, "encoder")
    return _open(name, depth, threads_for_one_task(), [])(values | _inputs(memory.padded_word(config["num_mel_bins"])))


def load_encoder(name: str, layers: tuple[int, ...]) -> Encoder:
    """The encoder that a repository in REVISIONS or a folder holds. It is converted once, and loaded once a process."""
    with _loading:
        return _load(name, weights_digest(name), layers, threads_for_one_task())


@cache
def _load(name: str, digest: str, layers: tuple[int, ...], threads: int) -> Encoder:
    """A GPU serves only if it gives the processor's frames, since a faulty driver or operator would go unnoticed."""
    plain = Encoder(name, layers, threads, [])
    if gpus := [provider for provider in _GPUS if provider in runtime().get_available_providers()]:
        with suppress(Exception):  # each provider fails in its own way
            fast, word = Encoder(name, layers, threads, gpus), memory.one_word()
            if fast.provider != CPU and np.mean((fast(word).astype("f") - plain(word)) ** 2) < _SAME_FRAMES:
                log.info(f"The encoder runs on the GPU, through {fast.provider}.")
                return fast
        log.warning(f"{gpus[0]} cannot start or gives wrong results, so the encoder runs on the processor.")
    return plain


def _open(name: str, depth: int, threads: int, gpus: list[str]) -> Session:
    graph = converted(name, f"encoder of {depth} layers", lambda graph: graph.trace_encoder(depth), integers=not gpus)
    return Session(graph, threads, gpus)


def _inputs(mel: np.ndarray) -> dict[str, np.ndarray]:
    return {"mel": mel, "positions": np.arange((mel.shape[1] + 1) // 2, dtype=np.int64)}
