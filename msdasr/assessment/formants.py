"""The first two formants, from the poles of a linear predictor."""

import numpy as np
import soxr

from msdasr.audio.samples import RATE
from msdasr.features.lpc import lpc, resonances
from msdasr.features.windows import blocks, centred_frames

ANALYSIS_RATE = 11000  # five formants are sought below 5.5 kHz, whoever speaks
ORDER = 10
WIDTH = ANALYSIS_RATE // 20  # a 50 ms Gaussian window resolves time as a 25 ms Hamming window does
EDGE_HZ = 50  # poles this near 0 Hz or the ceiling only shape the spectrum's slope
EMPHASIS = np.exp(-2 * np.pi * 50 / ANALYSIS_RATE)


def formants(samples: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """F1 and F2 in Hz for each 10 ms, (frames, 2). Frames that are not ``wanted``, or have no such poles, hold NaN."""
    signal = soxr.resample(np.pad(samples, (0, 2)), RATE, ANALYSIS_RATE)
    signal[1:] -= EMPHASIS * signal[:-1]
    frames = centred_frames(signal, WIDTH, ANALYSIS_RATE)
    window = np.exp(-12 * np.linspace(-1, 1, WIDTH) ** 2)
    tracks = np.full((len(wanted), 2), np.nan)
    for chosen in blocks(np.flatnonzero(wanted)):
        hertz, _ = resonances(lpc(frames[chosen] * window, ORDER), ANALYSIS_RATE)
        hertz[(hertz < EDGE_HZ) | (hertz > ANALYSIS_RATE / 2 - EDGE_HZ)] = np.nan
        tracks[chosen] = np.sort(hertz, axis=1)[:, :2]
    return tracks
