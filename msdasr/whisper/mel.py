"""Whisper's input."""

from functools import cache

import numpy as np

from msdasr.audio.samples import RATE

HOP = 320  # samples from one frame of the encoder to the next; each spans two columns of the input
PADDING = RATE // 10
MAX_FRAMES = 1500
SILENCE = -0.75  # the input's floor
_WINDOW = 400


def log_mel(samples: np.ndarray, bands: int, padding: int = PADDING) -> np.ndarray:
    """(bands, columns), with its peak at one fixed level. Digital silence then always has one value too."""
    padded = np.pad(np.pad(samples, (0, padding)), _WINDOW // 2, "reflect")
    mel = mel_power(np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[:: HOP // 2][:-1], bands)
    return to_input(mel)


def to_input(mel: np.ndarray) -> np.ndarray:
    return ((np.log10(np.maximum(mel / (mel.max() + 1e-30), 1e-8)) + 5) / 4).astype(np.float32)


def to_power(mel: np.ndarray) -> np.ndarray:
    """The inverse of `to_input`, with a peak of 1."""
    return 10 ** (4 * mel - 5)


def mel_power(frames: np.ndarray, bands: int) -> np.ndarray:
    """(bands, T) from (T, samples)."""
    size = frames.shape[1]
    power = np.abs(np.fft.rfft(frames * np.hanning(size + 1)[:-1].astype(np.float32))) ** 2
    return np.einsum("bf,tf->bt", _filters(bands, size), power)  # no BLAS, whose threads would fight the encoder's


@cache
def _filters(bands: int, size: int) -> np.ndarray:
    """Slaney's scale and area normalization, as Whisper was trained with."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(size, 1 / RATE)
    filters = [np.interp(bins, corners[i : i + 3], [0, 2 / (corners[i + 2] - corners[i]), 0]) for i in range(bands)]
    return np.array(filters, np.float32)
