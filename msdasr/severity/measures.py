"""The ten measures from which Kim, Yoo and Kim (2013, section 3.2) classify severity.

The paper names them and leaves their definitions to earlier work. This is our reading. Frames are 25 ms wide and
10 ms apart, only speech frames count, and each clip's speech is first scaled to an RMS of 1. Statistics are taken over
the frames of all clips together; kurtosis is the excess over a Gaussian's.

======================================  ============================================================================
word_recognition_rate                   percent of the clips that the baseline model recognizes
voiced_percent                          percent of speech frames that are voiced
lp_residual_mean, lp_residual_std       of each frame's mean absolute residual after 16th-order linear prediction
rolloff_std                             of the frequency in Hz below which 85% of a frame's magnitude spectrum lies
lp_residual_zcr, ..._zcr_kurtosis       mean and kurtosis of the residual's zero crossings per sample
loglike_kurtosis                        of the baseline model's log-likelihoods per frame
flatness_centroid_kurtosis              of spectral flatness divided by the spectral centroid in kHz
zcr_skewness                            of the waveform's zero crossings per sample
======================================  ============================================================================
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.audio.activity import speech_frames
from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.features.lpc import lpc, residual
from msdasr.features.voicing import voiced_frames
from msdasr.features.windows import blocks, centred_frames

NAMES = (
    "word_recognition_rate",
    "voiced_percent",
    "lp_residual_mean",
    "rolloff_std",
    "lp_residual_std",
    "lp_residual_zcr",
    "loglike_kurtosis",
    "flatness_centroid_kurtosis",
    "lp_residual_zcr_kurtosis",
    "zcr_skewness",
)

WIDTH, FFT_SIZE = 400, 512
LP_ORDER = 16
ROLLOFF_SHARE = 0.85
MAGNITUDE_FLOOR = 1e-5  # far under any sound at an RMS of 1; keeps logarithms finite in digital silence
VOICED, RESIDUAL, RESIDUAL_ZCR, ROLLOFF, FLATNESS_CENTROID, ZCR = range(6)


@dataclass(frozen=True)
class ClipMeasures:
    """Sums over a clip's speech frames of the powers 0 to 4 of six frame measures, (5, 6). Clips pool by adding."""

    power_sums: np.ndarray

    @property
    def frames(self) -> int:
        """The number of speech frames. A clip with none adds nothing to the frame measures."""
        return int(self.power_sums[0, 0])


def measure_clip(samples: np.ndarray) -> ClipMeasures:
    """Measure one 16 kHz clip."""
    frames = centred_frames(np.asarray(samples, dtype=np.float32), WIDTH)
    speech = np.flatnonzero(speech_frames(samples)[: len(frames)])
    frames = frames[speech]
    frames -= frames.mean(axis=1, keepdims=True)
    if not frames.any():
        return ClipMeasures(np.zeros((5, 6)))
    frames /= np.sqrt(np.mean(np.square(frames), dtype=np.float64))
    measured = np.concatenate([_frame_measures(block) for block in blocks(frames)])
    return ClipMeasures(_power_sums(np.column_stack([voiced_frames(samples)[speech], measured])))


def pool(clips: Sequence[ClipMeasures], loglikes: Sequence[np.ndarray], recognized: Sequence[bool]) -> np.ndarray:
    """The ten measures of one speaker, in the order of NAMES.

    ``loglikes`` holds each clip's log-likelihoods per speech frame under the baseline model, and ``recognized``
    whether that model got the clip right. Where either is empty, its measure is NaN.
    """
    sums = np.sum([clip.power_sums for clip in clips], axis=0)
    if not len(clips) or not sums[0, 0]:
        raise MsdasrError("These recordings hold no speech, so severity cannot be measured. Check the microphone.")
    mean, std, skewness, kurtosis = _moments(sums)
    scores = np.concatenate([np.zeros(0), *loglikes])
    return np.array(
        [
            100 * np.mean(recognized) if len(recognized) else np.nan,
            100 * mean[VOICED],
            mean[RESIDUAL],
            std[ROLLOFF],
            std[RESIDUAL],
            mean[RESIDUAL_ZCR],
            _moments(_power_sums(scores - scores.mean()))[3] if len(scores) else np.nan,
            kurtosis[FLATNESS_CENTROID],
            kurtosis[RESIDUAL_ZCR],
            skewness[ZCR],
        ]
    )


def _frame_measures(frames: np.ndarray) -> np.ndarray:
    """Columns RESIDUAL to ZCR for (frames, WIDTH)."""
    import scipy.fft

    windowed = frames * np.hamming(WIDTH).astype(np.float32)
    error = residual(frames, lpc(windowed, LP_ORDER))
    magnitude = np.abs(scipy.fft.rfft(windowed, FFT_SIZE)) + MAGNITUDE_FLOOR
    hertz = scipy.fft.rfftfreq(FFT_SIZE, 1 / RATE)
    below = magnitude.cumsum(axis=1)
    rolloff = hertz[np.argmax(below >= ROLLOFF_SHARE * below[:, -1:], axis=1)]
    flatness = np.exp(np.log(magnitude).mean(axis=1)) / magnitude.mean(axis=1)
    centroid = magnitude @ hertz / below[:, -1] / 1000
    return np.column_stack([np.abs(error).mean(axis=1), _zcr(error), rolloff, flatness / centroid, _zcr(frames)])


def _zcr(frames: np.ndarray) -> np.ndarray:
    return np.diff(frames < 0, axis=1).mean(axis=1)


def _power_sums(values: np.ndarray) -> np.ndarray:
    square = values * values
    return np.stack([np.ones_like(values), values, square, square * values, square * square]).sum(axis=1)


def _moments(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Mean, standard deviation, skewness and excess kurtosis from power sums. Constant values have neither shape."""
    _, mean, second, third, fourth = sums / sums[0]
    variance = np.maximum(second - mean**2, 0)
    varies = variance > 1e-6 * second  # below this, rounding swamps the fourth moment
    divisor = np.where(varies, variance, 1)
    skewness = (third - 3 * mean * second + 2 * mean**3) / divisor**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / divisor**2 - 3
    return mean, np.sqrt(variance), skewness * varies, kurtosis * varies
