"""Random changes to Whisper's input, so that a few takes stand for many."""

import numpy as np

from msdasr.whisper.mel import HOP, PADDING

_PADDING = 2 * PADDING // HOP  # columns


def stretched(mel: np.ndarray, most: float, longest: int, rng: np.random.Generator) -> np.ndarray:
    """Up to ``most`` times slower or quicker, and no longer than ``longest`` columns."""
    speech = mel[:, :-_PADDING]
    length = min(longest - _PADDING, max(1, round(speech.shape[1] * most ** rng.uniform(-1, 1))))
    return np.hstack([_resampled(speech.T, np.linspace(0, speech.shape[1] - 1, length)).T, mel[:, -_PADDING:]])


def masked(mel: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """SpecAugment (Park et al. 2019): about ``share`` of the bands and of the time are flattened."""
    mel = mel.copy()
    speech = mel[:, :-_PADDING]
    for _ in range(2):
        width = rng.integers(int(share * len(mel)) + 1)
        speech[rng.integers(len(mel) - width + 1) :][:width] = speech.mean()
    for start in rng.integers(speech.shape[1], size=rng.poisson(share * speech.shape[1] / 8)):
        speech[:, start : start + rng.integers(1, 16)] = speech.mean(axis=1, keepdims=True)
    return mel


def _resampled(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    before = places.astype(int)
    share = (places - before).astype(np.float32)[:, None]
    return rows[before] * (1 - share) + rows[np.minimum(before + 1, len(rows) - 1)] * share
