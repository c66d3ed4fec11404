"""The short-time power spectrum, the long-term spectrum in octave bands, and loudness."""

import numpy as np
import scipy.fft
import scipy.signal

from msdasr.audio.samples import RATE
from msdasr.features.windows import blocks, centred_frames

WIDTH = 512  # 32 ms
OCTAVE_WIDTH, OCTAVE_STEP = 2048, 4  # 128 ms resolves the lowest band, which is 22 Hz wide
OCTAVE_CENTRES = 31.25 * 2.0 ** np.arange(9)
OCTAVE_FLOOR = 1e-12
LOUDNESS_EXPONENT = 0.3  # Stevens's law: 10 dB doubles loudness
SMOOTHING_FRAMES = 9
PROMINENCE = 0.1  # of the contour's 95th percentile
MIN_PEAK_FRAMES = 8


def spectrogram(samples: np.ndarray, width: int = WIDTH, step: int = 1) -> np.ndarray:
    """Power in every ``step``-th 10 ms frame under a Hann window, (frames, bins). A row sums to the mean square."""
    window = scipy.signal.get_window("hann", width).astype(np.float32)
    window *= np.sqrt(2 / (width * window @ window))
    frames = centred_frames(samples, width)[::step]
    return np.concatenate([np.abs(scipy.fft.rfft(block * window)) ** 2 for block in blocks(frames)])


def octave_levels(samples: np.ndarray) -> np.ndarray:
    """Mean power in dB in the nine octave bands centred on 31.25 Hz to 8 kHz. The last ends at 8 kHz."""
    power = spectrogram(samples, OCTAVE_WIDTH, OCTAVE_STEP).mean(axis=0, dtype=np.float64)
    lower_edges = np.searchsorted(scipy.fft.rfftfreq(OCTAVE_WIDTH, 1 / RATE), OCTAVE_CENTRES / np.sqrt(2))
    return 10 * np.log10(np.add.reduceat(power, lower_edges) + OCTAVE_FLOOR)


def loudness(power: np.ndarray) -> np.ndarray:
    """A smoothed loudness contour: compressed power, summed over the critical bands from 100 Hz to 4.4 kHz.

    Higher bands are left out so that a fricative does not count as a syllable.
    """
    barks = np.arange(1, 20)
    edges = np.searchsorted(scipy.fft.rfftfreq(WIDTH, 1 / RATE), 1960 * (barks + 0.53) / (26.28 - barks))
    bands = np.add.reduceat(power[:, : edges[-2]], edges[:-2], axis=1)
    kernel = np.hanning(SMOOTHING_FRAMES + 2)
    return scipy.signal.convolve((bands**LOUDNESS_EXPONENT).sum(axis=1), kernel / kernel.sum(), "same")


def loudness_peaks(contour: np.ndarray) -> np.ndarray:
    """The frames of the contour's prominent maxima, about one a syllable."""
    prominence = PROMINENCE * np.percentile(contour, 95)
    return scipy.signal.find_peaks(contour, prominence=prominence, distance=MIN_PEAK_FRAMES)[0]
