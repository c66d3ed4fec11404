"""The 28 measures of Kodrasi, Pernon, Laganaro and Bourlard (2021, section 2.1), in the order of their equation 1."""

from typing import NamedTuple

import numpy as np

from msdasr.assessment.formants import formants
from msdasr.assessment.joining import Joined, UnmeasurableError
from msdasr.assessment.sparsity import sparsity
from msdasr.assessment.spectrum import OCTAVE_CENTRES, loudness, loudness_peaks, octave_levels, spectrogram
from msdasr.features.windows import FRAMES_PER_SECOND, runs

MIN_VOICED_FRAMES = 10
MIN_VOICED_SHARE = 0.1  # of the speech; a whisper gives a few voiced frames by chance


class Measure(NamedTuple):
    name: str  # ends in its unit, where it has one
    label: str
    unit: str = ""


def _four(name: str, label: str, unit: str = "") -> list[Measure]:
    suffix = f"_{unit.lower()}" if unit else ""
    return [
        Measure(f"{name}_mean{suffix}", f"{label}, mean", unit),
        Measure(f"{name}_std{suffix}", f"{label}, SD", unit),
        Measure(f"{name}_kurtosis", f"{label}, kurtosis"),
        Measure(f"{name}_skewness", f"{label}, skewness"),
    ]


MEASURES = (
    *_four("spectral_sparsity", "Spectral sparsity"),
    *_four("f1", "F1", "Hz"),
    *_four("f2", "F2", "Hz"),
    Measure("voiced_duration_mean_s", "Voiced region, mean", "s"),
    Measure("voiced_duration_std_s", "Voiced region, SD", "s"),
    Measure("loudness_peaks_per_s", "Loudness peaks", "per s"),
    *(Measure(f"octave_{int(centre)}hz_db", f"Octave at {centre:g} Hz", "dB") for centre in OCTAVE_CENTRES),
    *_four("temporal_sparsity", "Temporal sparsity"),
)
NAMES = tuple(measure.name for measure in MEASURES)


def measure(joined: Joined) -> np.ndarray:
    """The 28 values, all finite. Speech with next to no voicing has no formant track, and is refused."""
    voiced = joined.pitch > 0
    tracks = formants(joined.samples, voiced)
    tracks = tracks[np.isfinite(tracks).all(axis=1)]
    if len(tracks) < max(MIN_VOICED_FRAMES, MIN_VOICED_SHARE * joined.speech.sum()):
        raise UnmeasurableError(
            f"only {len(tracks) / FRAMES_PER_SECOND:.2f} s of the sound is voiced, too little to measure formants and "
            "voiced regions; it may be a whisper or noise"
        )
    durations = np.diff(runs(voiced)) / FRAMES_PER_SECOND
    power = spectrogram(joined.samples)
    spectral, temporal = sparsity(power)
    return np.array(
        [
            *statistics(spectral),
            *statistics(tracks[:, 0]),
            *statistics(tracks[:, 1]),
            durations.mean(),
            durations.std(),
            len(loudness_peaks(loudness(power))) / joined.seconds,
            *octave_levels(joined.samples),
            *statistics(temporal),
        ]
    )


def statistics(values: np.ndarray) -> tuple[float, float, float, float]:
    """Mean, standard deviation, excess kurtosis and skewness. Constant values have 0 for the last two."""
    mean, std = values.mean(), values.std()
    if not np.ptp(values):
        return mean, 0.0, 0.0, 0.0
    scores = (values - mean) / std
    return mean, std, np.mean(scores**4) - 3, np.mean(scores**3)
