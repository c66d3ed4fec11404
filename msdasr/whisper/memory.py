"""The memory that stands in for the padding of Whisper's 30 s window."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from msdasr.audio.samples import RATE
from msdasr.whisper.mel import HOP, MAX_FRAMES, log_mel

SIZE = 128  # clusters for each head
_FIRST = 100  # the first frame of a full window that is remembered


def one_word() -> np.ndarray:
    from msdasr.text import espeak

    espeak.restart()  # so that the word does not depend on what was spoken before
    word = np.pad(espeak.speak("yesterday", rate=130), RATE // 4)
    return word + np.random.default_rng(0).normal(0, 1e-3, len(word)).astype(np.float32)


def padded_word(bands: int) -> np.ndarray:
    word = one_word()
    return log_mel(word, bands, MAX_FRAMES * HOP - len(word))


def empty(config: Mapping[str, Any], side: str, attention: str) -> dict[str, np.ndarray]:
    heads = config["encoder_attention_heads"]
    size = config["d_model"] // heads
    nothing = [np.zeros(shape, np.float32) for shape in ((heads, size, 0), (heads, 0, size), (heads, 1, 0))]
    return _named(side, attention, [nothing] * config[f"{side}_layers"])


def remember(
    side: str, attention: str, keys: Sequence[np.ndarray], values: Sequence[np.ndarray]
) -> dict[str, np.ndarray]:
    """From each layer's keys and values in a full window."""
    layers = [
        [np.array(part) for part in zip(*map(_cluster, k.mT[:, _FIRST:], v[:, _FIRST:], strict=True), strict=True)]
        for k, v in zip(keys, values, strict=True)
    ]
    return _named(side, attention, layers)


def _named(side: str, attention: str, layers: Sequence[Sequence[np.ndarray]]) -> dict[str, np.ndarray]:
    return {
        f"{side}.layers.{i}.{attention}.{name}": array
        for i, arrays in enumerate(layers)
        for name, array in zip(("keys", "values", "counts"), arrays, strict=True)
    }


def _cluster(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge one head's (T, size) keys and values, by farthest-first choice of keys.

    The log of a cluster's count is added to its score, so that it draws as much attention as its members did.
    """
    keys = np.ascontiguousarray(keys)
    squares = np.square(keys).sum(axis=1)
    pick = np.square(keys - keys.mean(axis=0)).sum(axis=1).argmax()
    nearest, cluster = np.full(len(keys), np.inf), np.zeros(len(keys), int)
    for index in range(SIZE):
        distance = squares + squares[pick] - 2 * keys @ keys[pick]
        cluster[distance < nearest] = index
        nearest = np.minimum(nearest, distance)
        pick = nearest.argmax()
    members = np.eye(SIZE, dtype=np.float32)[:, cluster]
    counts = members.sum(axis=1, keepdims=True) + np.float32(1e-9)
    return np.ascontiguousarray((members @ keys / counts).T), members @ values / counts, np.log(counts.T)
