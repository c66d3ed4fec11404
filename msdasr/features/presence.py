"""Whether a clip holds speech rather than clatter, and the room that a tightly cut one lacks."""

import numpy as np

from msdasr.audio import activity
from msdasr.audio.samples import RATE
from msdasr.features import mfcc
from msdasr.features.voicing import voiced_frames

SYLLABLE_FRAMES = 8  # the shortest vowel
CLEAR_RISE_DB = 15.0  # where vowels have their formants
SURE_RISE_DB = 19.0  # in the whole band; most speech passes this, which needs no spectrum
LEAST_ROOM, ADDED_ROOM = 0.25, 0.25  # seconds
ROOM_DB = -55.0  # against the speech
_FORMANT_BANDS = slice(3, 12)  # about 200 to 1,800 Hz


def holds_speech(samples: np.ndarray) -> bool:
    """A vowel either stands clear of the noise, as a whispered one may, or is voiced, however faint."""
    if _held_rise(activity.levels(samples)) > SURE_RISE_DB:
        return True
    if not activity.has_speech(samples):
        return False
    formants = mfcc.band_energies(samples)[:, _FORMANT_BANDS].sum(axis=1)
    if _held_rise(10 * np.log10(formants + mfcc.TINY)) > CLEAR_RISE_DB:
        return True
    return int(voiced_frames(samples).sum()) >= SYLLABLE_FRAMES // 2


def _held_rise(level: np.ndarray) -> float:
    """The most dB over the noise that last for a syllable."""
    if len(level) < SYLLABLE_FRAMES:
        return 0.0
    live, held = level[level > level.max() - activity.MAX_RANGE_DB], level
    for step in 1, 2, 4:  # the least of each eight frames
        held = np.minimum(held[step:], held[:-step])
    return float(held.max() - np.partition(live, len(live) // 10)[len(live) // 10])


def with_room(samples: np.ndarray) -> tuple[np.ndarray, int]:
    """With faint noise on each side if it has none, and how many samples now come first.

    Every model has heard words only in a room, and without one the noise reduction takes weak speech for noise.
    """
    first, last = activity.sound_span(samples, margin=0)
    if not len(samples) or len(samples) - (last - first) >= LEAST_ROOM * RATE:
        return samples, 0
    noise = np.random.default_rng(0).standard_normal((2, int(ADDED_ROOM * RATE)), np.float32)
    before, after = noise * np.float32(samples.std() * 10 ** (ROOM_DB / 20))
    return np.concatenate([before, samples, after]), len(before)
