"""Spectral and temporal sparsity: the shape of the Chi distribution that best fits spectral magnitudes.

Gaussian noise has shape 1. The more the energy gathers in a few magnitudes, the nearer the shape is to 0.
"""

import numpy as np
import scipy.special

from msdasr.audio.samples import RATE

BAND_HZ = (100, 7500)
POWER_FLOOR = 1e-8  # relative to the mean power; keeps logarithms finite in bands that a codec emptied
MIN_LOG_RATIO = 1e-3  # equal magnitudes have an infinite shape; this holds it near 500


def chi_shape(power: np.ndarray, axis: int = -1) -> np.ndarray:
    """The maximum-likelihood shape m for squared magnitudes a²: ln m - ψ(m) = ln mean(a²) - mean(ln a²)."""
    ratio = np.log(power.mean(axis, dtype=np.float64)) - np.log(power).mean(axis, dtype=np.float64)
    ratio = np.maximum(ratio, MIN_LOG_RATIO)
    shape = (3 - ratio + np.sqrt((ratio - 3) ** 2 + 24 * ratio)) / (12 * ratio)  # within 1.5% of the root
    for _ in range(2):
        slope = 1 / shape - scipy.special.polygamma(1, shape)
        shape = shape - (np.log(shape) - scipy.special.digamma(shape) - ratio) / slope
    return shape


def sparsity(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shapes of a (frames, bins) power spectrogram: spectral, one a frame, and temporal, one a bin.

    Frames of digital silence are left out. So are the bins outside BAND_HZ: steady hum below it and the roll-off of
    resamplers above it give a few shapes so large that they would decide the statistics over all bins.
    """
    floor = POWER_FLOOR * power.mean()
    band = slice(*np.searchsorted(np.linspace(0, RATE / 2, power.shape[1]), BAND_HZ))
    live = power[power.mean(axis=1) > floor, band]
    live += floor
    return chi_shape(live, axis=1), chi_shape(live, axis=0)
