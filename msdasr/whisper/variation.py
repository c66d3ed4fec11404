"""Random changes to Whisper's input, so that a few takes stand for many."""

from collections.abc import Sequence

import numpy as np

from msdasr.whisper.mel import HOP, PADDING, to_input, to_power

_PADDING = 2 * PADDING // HOP  # columns
_PAUSE = 10**-2.5  # of the loudest column's power


def stretched(mel: np.ndarray, most: float, longest: int, rng: np.random.Generator) -> np.ndarray:
    """Up to ``most`` times slower or quicker, and no longer than ``longest`` columns."""
    speech = mel[:, :-_PADDING]
    length = min(longest - _PADDING, max(1, round(speech.shape[1] * most ** rng.uniform(-1, 1))))
    return np.hstack([_resampled(speech.T, np.linspace(0, speech.shape[1] - 1, length)).T, mel[:, -_PADDING:]])


def run_together(mels: Sequence[np.ndarray]) -> np.ndarray:
    """The power of these takes end to end, each at one level and without its pauses."""
    loud = [_loud(to_power(mel)) for mel in mels]
    return np.hstack([power / power.mean() for power in loud])


def with_talk(mel: np.ndarray, talk: np.ndarray, below_db: float, rng: np.random.Generator) -> np.ndarray:
    """A stretch of ``talk``, from `run_together`, sounds behind the take: quicker, and as if from another throat."""
    power = to_power(mel)
    speech = power[:, :-_PADDING]
    columns = rng.integers(talk.shape[1]) + (np.arange(speech.shape[1]) * rng.uniform(1, 2)).astype(int)
    bands = np.minimum(np.arange(len(mel)) * rng.uniform(0.8, 1.2), len(mel) - 1)
    speech += _resampled(talk.take(columns, axis=1, mode="wrap"), bands) * _loud(speech).mean() / 10 ** (below_db / 10)
    return to_input(power)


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


def _loud(power: np.ndarray) -> np.ndarray:
    return power[:, power.sum(axis=0) >= _PAUSE * power.sum(axis=0).max()]


def _resampled(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    before = places.astype(int)
    share = (places - before).astype(np.float32)[:, None]
    return rows[before] * (1 - share) + rows[np.minimum(before + 1, len(rows) - 1)] * share
