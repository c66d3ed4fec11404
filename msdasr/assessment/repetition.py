"""Syllable repetition (diadochokinesis): when each syllable of "pa-pa-pa" or "pa-ta-ka" begins."""

import numpy as np
import scipy.ndimage
import scipy.signal

from msdasr.audio.samples import RATE

BAND_HZ = (250, 2500)  # where vowels are, and bursts and hum are not
STEP = RATE // 1000
SMOOTHING_MS = 10
RANGE_DB = 20  # a peak further under the loud syllables is a burst or a breath
DIP_DB = 4
FRAGMENT = 0.5  # of the usual interval: two peaks that are nearer belong to one syllable
BREATH = 3  # times the usual interval: a longer gap is a pause for breath
LEAST_SYLLABLES = 6


def intervals(samples: np.ndarray) -> np.ndarray:
    """Seconds from the start of each syllable's vowel to the next, without the pauses for breath."""
    band = scipy.signal.sosfilt(scipy.signal.butter(2, BAND_HZ, "bandpass", fs=RATE, output="sos"), samples)
    power = np.mean(band[: len(band) // STEP * STEP].reshape(-1, STEP) ** 2, axis=1)
    envelope = np.sqrt(scipy.ndimage.gaussian_filter1d(np.pad(power, 4 * SMOOTHING_MS), SMOOTHING_MS)) + 1e-10
    level = 20 * np.log10(envelope)
    peaks, found = scipy.signal.find_peaks(level, height=np.percentile(level, 98) - RANGE_DB, prominence=DIP_DB)
    if len(peaks) < LEAST_SYLLABLES:
        return np.zeros(0)
    # The tempo comes from the syllables that stand out most, so that a burst or a wavering vowel does not double it.
    clear = peaks[found["prominences"] >= np.percentile(found["prominences"], 75) / 2]
    apart = max(1, FRAGMENT * np.median(np.diff(clear)))
    peaks = np.intersect1d(peaks, scipy.signal.find_peaks(level, distance=apart)[0])
    starts = []
    for before, peak in zip([0, *peaks], peaks, strict=False):
        rise = envelope[before : peak + 1]
        starts.append(before + np.flatnonzero(rise <= (rise.min() + rise[-1]) / 2)[-1])
    gaps = np.diff(starts) * STEP / RATE
    return gaps[gaps < BREATH * np.median(gaps)] if len(peaks) >= LEAST_SYLLABLES else np.zeros(0)
