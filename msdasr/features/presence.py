"""Whether a clip holds speech rather than clatter, and the room that a tightly cut one lacks."""

import numpy as np

from msdasr.audio import activity
from msdasr.audio.samples import RATE
from msdasr.features import mfcc
from msdasr.features.voicing import voiced_frames

SYLLABLE_FRAMES = 8  # the shortest vowel
CLEAR_RISE_DB = 15.0
LEAST_ROOM, ADDED_ROOM = 0.25, 0.25  # seconds
ROOM_DB = -55.0  # against the speech
_FORMANT_BANDS = slice(3, 12)  # about 200 to 1,800 Hz


def holds_speech(samples: np.ndarray) -> bool:
    """A vowel either stands clear of the noise, as a whispered one may, or is voiced, however faint."""
    if not activity.has_speech(samples):
        return False
    level = 10 * np.log10(mfcc.band_energies(samples[: 4 * RATE])[:, _FORMANT_BANDS].sum(axis=1) + mfcc.TINY)
    if len(level) >= SYLLABLE_FRAMES:
        held = np.lib.stride_tricks.sliding_window_view(level, SYLLABLE_FRAMES).min(axis=1).max()
        if held - np.partition(level, len(level) // 10)[len(level) // 10] > CLEAR_RISE_DB:
            return True
    return len(samples) > 4 * RATE or int(voiced_frames(samples).sum()) >= SYLLABLE_FRAMES // 2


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
