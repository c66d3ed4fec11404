"""What a recording is too poor to show. Each function gives a reason, or an empty text where there is none."""

from dataclasses import dataclass

import numpy as np
import scipy.signal

from msdasr.assessment.spectrum import octave_levels
from msdasr.audio.activity import HOP, speech_frames
from msdasr.audio.samples import RATE
from msdasr.features.voicing import voiced_frames

CLIPPED_SHARE = 0.001
NARROW_DB = -75.0  # of the top octave, from the whole: a telephone's band leaves nothing there
BACKGROUND_FRAMES = 20
HIGHEST_F1_HZ = 1200
LOST_SHARE = 0.1


@dataclass(frozen=True)
class Quality:
    clipped: bool
    narrow: bool
    snr: float  # dB from the background to the speech; infinite where the recording has no quiet part

    @classmethod
    def of(cls, samples: np.ndarray) -> Quality:
        levels = octave_levels(samples / (samples.std() or 1))
        return cls(bool(np.mean(np.abs(samples) > 0.999) > CLIPPED_SHARE), bool(levels[-1] < NARROW_DB), _snr(samples))

    def fault(self, least_snr: float, *, wide_band: bool = False) -> str:
        if self.clipped:
            return "the recording is too loud, and clipped"
        if self.snr < least_snr:
            return f"the background noise is less than {least_snr:g} dB under the voice"
        return "the recording has a telephone's bandwidth" if wide_band and self.narrow else ""


def formant_fault(tracks: np.ndarray) -> str:
    """Where the predictor misses F1, it reports F2 under that name, and every statistic of both is wrong."""
    first = tracks[np.isfinite(tracks[:, 0]), 0]
    if len(first) and np.mean(first > HIGHEST_F1_HZ) <= LOST_SHARE:
        return ""
    return f"F1 cannot be found in over {LOST_SHARE:.0%} of the voiced sound"


def _snr(samples: np.ndarray) -> float:
    """Above 50 Hz, since rumble disturbs no measure. A vowel's quieter end is not background, though it is weak."""
    samples = np.trim_zeros(samples)
    if len(samples) < 2 * BACKGROUND_FRAMES * HOP:
        return np.inf
    speech = speech_frames(samples)
    band = scipy.signal.sosfilt(scipy.signal.butter(4, 50, "highpass", fs=RATE, output="sos"), samples)
    power = np.mean(band[: len(speech) * HOP].reshape(-1, HOP) ** 2, axis=1) + 1e-20
    background = ~speech & ~voiced_frames(samples)
    if not speech.any() or np.count_nonzero(background) < BACKGROUND_FRAMES:
        return np.inf
    return float(10 * np.log10(power[speech].mean() / np.percentile(power[background], 25)))
