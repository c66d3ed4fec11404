"""Kaldi's MFCCs: 12 cepstra and the log energy, from 25 ms windows every 10 ms, without dither."""

from functools import cache

import numpy as np
from numba import njit

from msdasr.audio.samples import RATE

WINDOW, HOP, FFT = 400, 160, 512
BANDS, CEPSTRA = 23, 13
PREEMPHASIS, LIFTER, LOWEST_HZ = 0.97, 22, 20
FULL_SCALE = 32768  # Kaldi reads samples as 16-bit integers
TINY = np.finfo(np.float32).eps
LEAST_GAIN = 0.2  # of the noise reduction; lower leaves a warble of its own
_CHUNK = 128  # frames at a time, which stay in the processor's cache


def band_energies(samples: np.ndarray) -> np.ndarray:
    """(T, 1 + BANDS): the energy of each frame, then that of its mel bands."""
    from scipy.fft import rfft

    samples = np.require(samples, np.float32, ["C", "W"])
    count = max(0, (len(samples) - WINDOW) // HOP + 1)
    energies = np.empty((count, 1 + BANDS), np.float32)
    frames = np.zeros((min(count, _CHUNK), FFT), np.float32)
    window, filters, edges, _ = _tables()
    for start in range(0, count, _CHUNK):
        out = energies[start : start + _CHUNK]
        _cut(samples[start * HOP :], window, frames, out)
        _filter(rfft(frames[: len(out)]).view(np.float32), filters, edges, out)
    return energies


def cepstra(energies: np.ndarray, *, use_energy: bool = True) -> np.ndarray:
    """(T, CEPSTRA) from `band_energies`."""
    logs = np.log(np.maximum(energies, TINY))
    result = logs @ _tables()[3]
    if not use_energy:
        result[:, 0] = logs[:, 1:].sum(axis=1) / np.sqrt(BANDS)
    return result


def without_noise(energies: np.ndarray) -> np.ndarray:
    """Turn each band down where it is no louder than the clip's steady noise, which its quietest frames show."""
    padded = np.concatenate([energies[:1], energies, energies[-1:]])
    smooth = padded[:-2] + padded[1:-1] + padded[2:] + TINY
    noise = np.partition(smooth, len(smooth) // 8, axis=0)[len(smooth) // 8]
    return energies * np.maximum(1 - noise / smooth, LEAST_GAIN)


def masking_floor(energies: np.ndarray, depth_db: float) -> np.ndarray:
    """A row of `band_energies` for steady noise that lies ``depth_db`` under the loudest frame."""
    floor = np.full(1 + BANDS, energies[:, 1:].sum(axis=1).max() / BANDS)
    floor[0] = energies[:, 0].max()
    return (floor * 10 ** (-depth_db / 10)).astype(np.float32)


@cache
def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    def mel(hertz: np.ndarray) -> np.ndarray:
        return 1127 * np.log1p(hertz / 700)

    povey = np.hanning(WINDOW) ** 0.85
    low, high = mel(np.array([LOWEST_HZ, RATE / 2]))
    corners = np.linspace(low, high, BANDS + 2)
    bins = mel(np.arange(FFT // 2) * RATE / FFT)
    filters = np.array([np.interp(bins, corners[band : band + 3], [0, 1, 0]) for band in range(BANDS)])
    filters = np.repeat(filters, 2, axis=1)  # one weight each for a bin's real and imaginary parts
    edges = np.array([(row.nonzero()[0][0] // 32 * 32, (row.nonzero()[0][-1] // 32 + 1) * 32) for row in filters])
    orders = np.arange(1, CEPSTRA)
    transform = np.zeros((1 + BANDS, CEPSTRA))
    transform[0, 0] = 1
    transform[1:, 1:] = np.sqrt(2 / BANDS) * np.cos(np.outer(np.arange(BANDS) + 0.5, orders) * np.pi / BANDS)
    transform[1:, 1:] *= 1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER)
    return (povey * FULL_SCALE).astype("f"), filters.astype("f"), edges.astype(np.uintp), transform.astype("f")


@njit(cache=True, nogil=True, fastmath=True)
def _cut(samples: np.ndarray, window: np.ndarray, frames: np.ndarray, out: np.ndarray) -> None:
    """Remove each frame's mean, note its energy, and apply pre-emphasis and the window."""
    for t in range(len(out)):
        frame = samples[t * HOP : t * HOP + WINDOW]
        mean = energy = np.float32(0)
        for i in range(WINDOW):
            mean += frame[i]
        mean /= np.float32(WINDOW)
        for i in range(WINDOW):
            energy += (frame[i] - mean) ** 2
        out[t, 0] = energy * FULL_SCALE**2
        rest = mean * np.float32(1 - PREEMPHASIS)
        for i in range(WINDOW - 1):  # the window's first value is zero
            frames[t, i + 1] = (frame[i + 1] - np.float32(PREEMPHASIS) * frame[i] - rest) * window[i + 1]


@njit(cache=True, nogil=True, fastmath=True)
def _filter(spectra: np.ndarray, filters: np.ndarray, edges: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(out)):
        for band in range(BANDS):
            energy = np.float32(0)
            for i in range(edges[band, 0], edges[band, 1]):
                energy += filters[band, i] * spectra[t, i] * spectra[t, i]
            out[t, 1 + band] = energy
