"""Voicing and pitch by Boersma's autocorrelation method, with the default costs of Praat's "To Pitch (ac)".

Each frame offers its strongest autocorrelation peaks and one unvoiced candidate; the best path through them decides.
"""

import numba
import numpy as np
import scipy.fft

from msdasr.audio.samples import RATE
from msdasr.features.windows import blocks, centred_frames

FLOOR_HZ, CEILING_HZ = 75, 600
WIDTH = 3 * RATE // FLOOR_HZ  # three periods of the lowest pitch
SHORTEST_LAG, LONGEST_LAG = RATE // CEILING_HZ, RATE // FLOOR_HZ
FFT_SIZE = scipy.fft.next_fast_len(WIDTH + LONGEST_LAG + 2, real=True)
CANDIDATES = 8
SILENCE_THRESHOLD = 0.03  # of the recording's peak
VOICING_THRESHOLD = 0.45
OCTAVE_COST, OCTAVE_JUMP_COST, VOICING_CHANGE_COST = 0.01, 0.35, 0.14


def pitch(samples: np.ndarray) -> np.ndarray:
    """Fundamental frequency in Hz for each 10 ms, and 0 where there is no voicing. Gain has no effect."""
    frames = centred_frames(np.asarray(samples, dtype=np.float32), WIDTH)
    if not len(frames):
        return np.zeros(0)
    window = np.hanning(WIDTH + 2)[1:-1].astype(np.float32)
    taper = _autocorrelation(window[None])
    middle = slice((WIDTH - LONGEST_LAG) // 2, (WIDTH + LONGEST_LAG) // 2)
    peaks, correlations = [], []
    for block in blocks(frames):
        windowed = (block - block.mean(axis=1, keepdims=True)) * window
        peaks.append(np.abs(windowed[:, middle]).max(axis=1))
        correlations.append(_autocorrelation(windowed) / taper)
    peak = np.concatenate(peaks).astype(np.float64)
    level = peak / (peak.max() or 1)
    unvoiced = VOICING_THRESHOLD + np.maximum(0, 2 - level * (1 + VOICING_THRESHOLD) / SILENCE_THRESHOLD)
    return _best_path(*_candidates(np.concatenate(correlations), unvoiced))


def voiced_frames(samples: np.ndarray) -> np.ndarray:
    """Whether each 10 ms is voiced."""
    return pitch(samples) > 0


def _autocorrelation(frames: np.ndarray) -> np.ndarray:
    spectrum = scipy.fft.rfft(frames, FFT_SIZE)
    lags = scipy.fft.irfft(spectrum.real**2 + spectrum.imag**2, FFT_SIZE)[:, : LONGEST_LAG + 2]
    return lags / np.maximum(lags[:, :1], np.finfo(np.float32).tiny)


@numba.njit(cache=True, nogil=True)
def _candidates(correlation: np.ndarray, unvoiced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and strengths, (frames, CANDIDATES) each. Column 0 is the unvoiced candidate."""
    hertz = np.zeros((len(unvoiced), CANDIDATES))
    strength = np.full((len(unvoiced), CANDIDATES), -np.inf)
    for frame in range(len(unvoiced)):
        row = correlation[frame]
        strength[frame, 0] = unvoiced[frame]
        for lag in range(SHORTEST_LAG + 1, LONGEST_LAG + 1):
            before, here, after = row[lag - 1], row[lag], row[lag + 1]
            if here < VOICING_THRESHOLD / 2 or here <= before or here < after:
                continue
            shift = 0.5 * (after - before) / ((here - before) + (here - after))
            height = here + 0.25 * (after - before) * shift
            frequency = RATE / (lag + shift)
            score = min(height, 1 / height) - OCTAVE_COST * np.log2(CEILING_HZ / frequency)
            weakest = 1
            for slot in range(2, CANDIDATES):
                if strength[frame, slot] < strength[frame, weakest]:
                    weakest = slot
            if score > strength[frame, weakest]:
                hertz[frame, weakest], strength[frame, weakest] = frequency, score
    return hertz, strength


@numba.njit(cache=True, nogil=True)
def _best_path(hertz: np.ndarray, strength: np.ndarray) -> np.ndarray:
    total = strength.copy()
    back = np.zeros(hertz.shape, np.int8)
    octave = np.log2(np.maximum(hertz, 1.0))
    for frame in range(1, len(hertz)):
        for now in range(CANDIDATES):
            best = -np.inf
            for then in range(CANDIDATES):
                if now and then:
                    cost = OCTAVE_JUMP_COST * abs(octave[frame, now] - octave[frame - 1, then])
                else:
                    cost = VOICING_CHANGE_COST if now or then else 0.0
                if total[frame - 1, then] - cost > best:
                    best = total[frame - 1, then] - cost
                    back[frame, now] = then
            total[frame, now] += best
    path = np.zeros(len(hertz))
    state = np.argmax(total[-1])
    for frame in range(len(hertz) - 1, -1, -1):
        path[frame] = hertz[frame, state]
        state = back[frame, state]
    return path
