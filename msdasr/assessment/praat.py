"""Pitch, perturbation, noise and formants of one recording, by Praat itself. What Praat leaves undefined is NaN."""

import math
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np

from msdasr.audio.activity import HOP, speech_frames
from msdasr.audio.samples import RATE

INSTALLED = find_spec("parselmouth") is not None  # it has no wheel for Linux or Windows on ARM
MISSING = "Praat is not installed; run pip install praat-parselmouth"

STEP = 0.01
SEARCH_HZ = (50.0, 800.0)
SEARCH_COST = 0.05  # for each octave down: in so wide a range, a rough voice is easily taken an octave low
STANDARD_FLOOR_HZ = 75.0
PERIODS = (0.0001, 0.02, 1.3)  # the shortest, the longest and the largest ratio of neighbours: Praat's standards
AMPLITUDE_RATIO = 1.6
CPP_CEILING_HZ = 330.0
HIGH_VOICE_HZ = 160  # above it five formants are sought below 5.5 kHz, and otherwise below 5 kHz


class Voice:
    """A ``pitch_range`` that fits the voice keeps octave errors out."""

    def __init__(self, samples: np.ndarray, pitch_range: tuple[float, float], *, held: bool = False) -> None:
        self._sound = _sound(samples)
        self.pitch_range = floor, ceiling = pitch_range
        self._pitch = self._sound.to_pitch_ac(STEP, floor, pitch_ceiling=ceiling)
        self.times, self.hertz = _voiced(self._pitch, samples, held)

    @property
    def voiced_seconds(self) -> float:
        return STEP * len(self.times)

    @property
    def f0(self) -> float:
        return float(np.median(self.hertz))

    @property
    def semitones(self) -> np.ndarray:
        return 12 * np.log2(self.hertz / self.f0)

    @cached_property
    def decibels(self) -> np.ndarray:
        """Intensity at each voiced frame."""
        intensity = self._sound.to_intensity(self.pitch_range[0], STEP)
        return np.interp(self.times, intensity.xs(), intensity.values[0])

    def jitter(self, kind: str = "local") -> float:
        """In percent."""
        return 100 * _call(self._pulses, f"Get jitter ({kind})", 0, 0, *PERIODS)

    def shimmer(self, kind: str = "local") -> float:
        """In percent."""
        return 100 * _call([self._sound, self._pulses], f"Get shimmer ({kind})", 0, 0, *PERIODS, AMPLITUDE_RATIO)

    def hnr(self) -> float:
        """The window follows from the floor, so the standard one serves unless the voice goes under it."""
        floor = self.pitch_range[0] if np.percentile(self.hertz, 5) < STANDARD_FLOOR_HZ else STANDARD_FLOOR_HZ
        return _call(self._sound.to_harmonicity_cc(STEP, floor), "Get mean", 0, 0)

    def cpps(self, seconds: float = math.inf) -> float:
        """Smoothed cepstral peak prominence, from the first voiced frame to the last, or for so many seconds."""
        part = self._sound.extract_part(self.times[0], min(self.times[-1], self.times[0] + seconds))
        cepstrogram = _call(part, "To PowerCepstrogram", 60, 0.002, 5000, 50)
        peak = (60, max(CPP_CEILING_HZ, 1.25 * self.f0), 0.05, "Parabolic")
        return _call(cepstrogram, "Get CPPS", "no", 0.01, 0.001, *peak, 0.001, 0, "Straight", "Robust")

    def formants(self, start: float = 0.0, end: float = math.inf) -> np.ndarray:
        """F1 to F3 at the voiced frames between two times, (frames, 3)."""
        times = self.times[(self.times >= start) & (self.times <= end)]
        tracks = np.array([[self._formant.get_value_at_time(n, time) for n in (1, 2, 3)] for time in times])
        return tracks[np.isfinite(tracks).all(axis=1)] if len(times) else np.zeros((0, 3))

    @cached_property
    def _formant(self) -> Any:
        return self._sound.to_formant_burg(STEP, 5, 5500 if self.f0 > HIGH_VOICE_HZ else 5000)

    @cached_property
    def _pulses(self) -> Any:
        """As in Praat's voice report, from pitch by cross-correlation."""
        floor, ceiling = self.pitch_range
        pitch = self._sound.to_pitch_cc(pitch_floor=floor, pitch_ceiling=ceiling)
        return _call([self._sound, pitch], "To PointProcess (cc)")


def pitch_range(recordings: Sequence[np.ndarray], *, held: bool = False) -> tuple[float, float]:
    """A floor and a ceiling for this voice, from a first pass over a wide range. ``held`` means one intended pitch."""
    floor, ceiling = SEARCH_HZ
    found = []
    for samples in recordings:
        pitch = _sound(samples).to_pitch_ac(2 * STEP, floor, octave_cost=SEARCH_COST, pitch_ceiling=ceiling)
        found.append(_voiced(pitch, samples, held)[1])
    if not len(hertz := np.concatenate(found)):
        return SEARCH_HZ
    low, high = np.percentile(hertz, [50, 50] if held else [25, 75])
    return max(floor, 5 * math.floor(0.7 * low / 5)), 5 * math.ceil(1.8 * high / 5)


def _voiced(pitch: Any, samples: np.ndarray, held: bool) -> tuple[np.ndarray, np.ndarray]:
    """The times and frequencies of the voiced frames. A tone between words is hum; a vowel may fade and still count."""
    times, hertz = pitch.xs(), pitch.selected_array["frequency"]
    kept = (hertz > 0) & (held or np.isin((times * RATE / HOP).astype(int), np.flatnonzero(speech_frames(samples))))
    return times[kept], hertz[kept]


def _sound(samples: np.ndarray) -> Any:
    import parselmouth

    return parselmouth.Sound(np.pad(samples, (0, max(0, RATE // 5 - len(samples)))).astype(float), RATE)


def _call(*arguments: object) -> Any:
    import parselmouth

    return parselmouth.praat.call(*arguments)
