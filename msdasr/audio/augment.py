"""Make clean, quick speech sound like slow speech in a real room. Rooms and noises are synthesized."""

from functools import lru_cache

import numpy as np
from numba import njit

from msdasr.audio.samples import RATE

_GRAIN, _SEEK = 400, 100  # samples: the overlapped pieces, and how far each may move to fit the last
_OCTAVES = np.arange(9)  # above 60 Hz


def stretch(samples: np.ndarray, knots: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Lengthen ``samples[knots[i]:knots[i + 1]]`` by ``factors[i]`` at the same pitch (WSOLA)."""
    stretched = np.concatenate([[0], np.cumsum(np.diff(knots) * factors)])
    sources = np.interp(np.arange(0, stretched[-1] + _GRAIN // 2, _GRAIN // 2), stretched, knots).astype(np.int64)
    padded = np.pad(samples.astype(np.float32), (_GRAIN // 2 + _SEEK, 2 * _GRAIN + _SEEK))
    window = np.hanning(_GRAIN + 1)[:-1].astype(np.float32)
    return _overlap_add(padded, sources + _SEEK, window)[_GRAIN // 2 :][: int(stretched[-1])]


@njit(cache=True, nogil=True, fastmath=True)
def _overlap_add(samples: np.ndarray, sources: np.ndarray, window: np.ndarray) -> np.ndarray:
    half = _GRAIN // 2
    out = np.zeros((len(sources) + 1) * half, np.float32)
    natural = sources[0]
    for k, source in enumerate(sources):
        best, chosen, wanted = np.float32(-1e30), source, samples[natural : natural + half]
        for start in range(source - _SEEK, source + _SEEK, 2):
            fit, energy, piece = np.float32(0), np.float32(1e-12), samples[start : start + half]
            for i in range(half):
                fit += wanted[i] * piece[i]
                energy += piece[i] * piece[i]
            if fit / np.sqrt(energy) > best:
                best, chosen = fit / np.sqrt(energy), start
        piece, place = samples[chosen : chosen + _GRAIN], out[k * half : k * half + _GRAIN]
        for i in range(_GRAIN):
            place[i] += window[i] * piece[i]
        natural = chosen + half
    return out


def record_in_room(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The clip with random reverberation, microphone colour, band limits and noise, on the same time axis."""
    from scipy.fft import irfft, rfft

    size = _transform_size(len(samples) + RATE // 4)
    hertz = np.arange(size // 2 + 1, dtype=np.float32) * np.float32(RATE / size)
    spectrum = rfft(samples, size)
    if rng.random() < 0.7:
        spectrum *= rfft(_room(rng), size)
    band = np.ones_like(hertz)
    if rng.random() < 0.25:
        low, high = (300, 3500) if rng.random() < 0.3 else (rng.uniform(60, 250), rng.uniform(3800, 7000))
        band = 1 / np.sqrt((1 + (low / np.maximum(hertz, 10)) ** 8) * (1 + (hertz / high) ** 40))
    wet = irfft(spectrum * (_colour(size, rng, 3.0, rng.uniform(-1.5, 1.0)) * band))[: len(samples)]

    white = _white(len(hertz), rng)
    noise = irfft(white * (_colour(size, rng, 5.0, rng.uniform(-6.0, 0.0)) * band))[: len(samples)]
    noise /= noise.std() + 1e-20
    loud = np.sqrt(np.quantile(np.mean(wet[: len(wet) // 160 * 160].reshape(-1, 160) ** 2, axis=1), 0.9))
    mixed = wet + noise * np.float32(loud * 10 ** (-rng.uniform(8, 42) / 20))
    return mixed * np.float32(0.5 / (np.abs(mixed).max() + 1e-20))


def pause(length: int, loudness: float, rng: np.random.Generator) -> np.ndarray:
    """Silence that may hold a breath or a click: noise through a few resonances, well under the speech's level."""
    samples = np.zeros(length, np.float32)
    for _ in range(rng.poisson(1.5 * length / RATE)):
        size = min(length, int(RATE * 10 ** rng.uniform(-2.0, -0.35)))
        hertz = np.fft.rfftfreq(_transform_size(size), 1 / RATE)
        peaks = rng.uniform([300, 1200, 2200], [1000, 2200, 5000])[:, None]
        shape = 10 ** rng.uniform(-1, 0, 3) @ (1 / np.sqrt(1 + ((hertz - peaks) / rng.uniform(80, 400)) ** 2))
        burst = np.fft.irfft(_white(len(hertz), rng) * shape.astype(np.float32))[:size] * np.hanning(size)
        start = rng.integers(length - size + 1)
        samples[start : start + size] += burst / (burst.std() + 1e-20) * loudness * 10 ** (-rng.uniform(12, 32) / 20)
    return samples


def distant(talk: np.ndarray, length: int, loudness: float, rng: np.random.Generator) -> np.ndarray:
    """Some of ``talk`` from elsewhere in a room, repeated if need be. ``loudness`` is its standard deviation."""
    from scipy.signal import fftconvolve

    piece = np.resize(np.roll(talk, rng.integers(len(talk))), length) / (talk.std() + 1e-20)
    room = _room(rng)
    return (fftconvolve(piece, room)[:length] * (loudness / np.linalg.norm(room))).astype(np.float32)


def _room(rng: np.random.Generator) -> np.ndarray:
    """A direct sound, then noise that dies away."""
    reverberation_time, direct_db = rng.uniform(0.15, 0.6), rng.uniform(0, 15)
    seconds = np.arange(RATE // 4, dtype=np.float32) / RATE
    response = rng.standard_normal(len(seconds), np.float32) * 10 ** (-3 * seconds / reverberation_time)
    response[: RATE // 400] = 0
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


def _transform_size(samples: int) -> int:
    """The next of a few quick sizes, so that the FFT's plans are made once."""
    step = 1 << max(1, samples.bit_length() - 3)
    return -(-samples // step) * step


def _white(bins: int, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal(2 * bins, np.float32).view(np.complex64)


def _colour(size: int, rng: np.random.Generator, ripple_db: float, tilt_db: float) -> np.ndarray:
    gains = 10 ** ((rng.normal(0, ripple_db, len(_OCTAVES)) + tilt_db * _OCTAVES) / 20)
    return gains.astype(np.float32) @ _octave_bands(size)


@lru_cache(16)
def _octave_bands(size: int) -> np.ndarray:
    """(octaves, bins) triangles that add up to one."""
    octaves = np.log2(np.maximum(np.fft.rfftfreq(size, 1 / RATE), 60) / 60)
    return np.maximum(0, 1 - np.abs(octaves - _OCTAVES[:, None])).astype(np.float32)
