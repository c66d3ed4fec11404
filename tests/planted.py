"""Synthetic vowels and syllables whose true measures are known."""

import numpy as np
import scipy.signal
import soxr

from msdasr.audio.samples import RATE

FORMANTS = {"a": (750, 1200), "i": (300, 2300), "u": (330, 850)}
FINE = 20 * RATE  # pulses are placed at this rate, so that rounding adds no jitter


def vowel(kind="a", f0=120.0, seconds=2.0, jitter=0.0, shimmer=0.0, hnr=None, vibrato=0.0, seed=0):
    """``jitter`` and ``shimmer`` are the local ones, in percent. ``vibrato`` is an RMS in semitones, at 6 Hz."""
    rng, count = np.random.default_rng(seed), round(seconds * f0)

    def perturbed(percent):
        noise = rng.normal(size=count)
        return 1 + percent / 100 * noise / np.abs(np.diff(noise)).mean()

    wave = 2 ** (vibrato * np.sqrt(2) * np.sin(2 * np.pi * 6 * np.arange(count) / f0) / 12)
    places = np.rint(np.cumsum(perturbed(jitter) / (f0 * wave)) * FINE).astype(int)
    pulses = np.zeros(places[-1] + 1)
    pulses[places] = perturbed(shimmer)
    sound = scipy.signal.lfilter([1, -1], np.poly([0.97, 0.97]), soxr.resample(pulses, FINE, RATE))
    for hertz, width in zip((*FORMANTS[kind], 2900, 3700, 4600), (150, 150, 200, 250, 300), strict=True):
        pole = np.exp((2j * hertz - width) * np.pi / RATE)
        sound = scipy.signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    sound = (sound - sound.mean()) / sound.std()
    return 0.05 * (sound + (0 if hnr is None else 10 ** (-hnr / 20) * rng.normal(size=len(sound))))


def syllables(rate=6.0, count=18, irregularity=0.0, seed=0):
    """A burst and a vowel each, of three loudnesses in turn. ``irregularity`` is the intervals' SD over their mean."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=count - 1)
    gaps = (1 + irregularity / 100 * (noise - noise.mean()) / noise.std(ddof=1)) / rate
    length, burst = round(0.45 / rate * RATE), RATE // 100
    held = vowel(seconds=1.0)[-length:] * scipy.signal.windows.tukey(length, 0.4)
    sound = np.zeros(round((gaps.sum() + 1 / rate + 0.1) * RATE))
    for place, start in enumerate(np.rint(np.cumsum([0, *gaps]) * RATE).astype(int)):
        sound[start : start + burst] += 0.02 * rng.normal(size=burst)
        sound[start + 3 * burst :][:length] += held * (1, 0.6, 0.8)[place % 3]
    return sound


def in_room(sound, noise_db=-55.0):
    """With half a second of background at each end, so many dB under a vowel."""
    padded = np.pad(sound, RATE // 2)
    return (padded + 0.05 * 10 ** (noise_db / 20) * np.random.default_rng(1).normal(size=len(padded))).astype("f4")
