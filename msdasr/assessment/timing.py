"""Speech rate and pauses."""

from collections.abc import Sequence

import numpy as np

from msdasr.assessment.joining import Joined
from msdasr.assessment.measures import Measure
from msdasr.assessment.spectrum import loudness, loudness_peaks, spectrogram
from msdasr.features.windows import FRAMES_PER_SECOND, runs

MIN_PAUSE_FRAMES = 25  # shorter gaps are mostly the closures of consonants

TIMING = (
    Measure("words_per_minute", "Speech rate", "words/min"),
    Measure("syllables_per_s", "Articulation rate, estimated", "syllables/s"),
    Measure("pauses_per_minute", "Pauses", "per min"),
    Measure("pause_mean_s", "Pause length, mean", "s"),
    Measure("pause_percent", "Time in pauses", "%"),
)


def pauses(joined: Joined) -> np.ndarray:
    """The (start, end) frames of each gap of 250 ms or more inside a recording."""
    gaps = runs(~joined.speech)
    return gaps[gaps[:, 1] - gaps[:, 0] >= MIN_PAUSE_FRAMES]


def timing(joined: Joined, texts: Sequence[str]) -> np.ndarray:
    """The values of TIMING, given the prompt of each recording that holds speech. What is undefined is NaN."""
    lengths = np.diff(pauses(joined)).ravel() / FRAMES_PER_SECOND
    syllables = len(loudness_peaks(loudness(spectrogram(joined.samples))))
    words = sum(len(text.split()) for text in texts) if all(texts) else np.nan
    return np.array(
        [
            60 * words / joined.seconds,
            syllables / (joined.seconds - lengths.sum()),
            60 * len(lengths) / joined.seconds,
            lengths.mean() if len(lengths) else np.nan,
            100 * lengths.sum() / joined.seconds,
        ]
    )
