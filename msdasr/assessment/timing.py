"""Speech rate and pauses."""

import numpy as np

from msdasr.assessment import catalogue
from msdasr.assessment.consonants import is_vowel
from msdasr.assessment.estimates import Reading
from msdasr.assessment.joining import Joined
from msdasr.assessment.measures import Measure
from msdasr.assessment.spectrum import loudness, loudness_peaks, spectrogram
from msdasr.features.windows import FRAMES_PER_SECOND, runs
from msdasr.text.lexicon import Lexicon

MIN_PAUSE_FRAMES = 25  # shorter gaps are mostly the closures of consonants


def pauses(joined: Joined) -> np.ndarray:
    """The (start, end) frames of each gap of 250 ms or more inside a recording. A weak voice is no gap."""
    gaps = runs(~joined.speech & (joined.pitch == 0))
    return gaps[gaps[:, 1] - gaps[:, 0] >= MIN_PAUSE_FRAMES]


def syllables(words: list[str], lexicon: Lexicon) -> int:
    known = lexicon.lookup(words)
    return sum(is_vowel(phone) for word in words for phone in known[word][0])


def timing(joined: Joined, words: list[str], lexicon: Lexicon) -> dict[Measure, Reading]:
    """Of one recording. With no ``words`` there is no speech rate, and loudness peaks stand in for syllables."""
    lengths = np.diff(pauses(joined)).ravel() / FRAMES_PER_SECOND
    seconds, speaking = joined.seconds, joined.seconds - lengths.sum()
    found = {
        catalogue.PAUSES: Reading(60 * len(lengths) / seconds, seconds),
        catalogue.PAUSE_SHARE: Reading(100 * lengths.sum() / seconds, seconds),
    }
    if len(lengths):
        found[catalogue.PAUSE_LENGTH] = Reading(lengths.mean(), len(lengths))
    if not words:
        peaks = loudness_peaks(loudness(spectrogram(joined.samples)))
        return found | {catalogue.ROUGH_ARTICULATION: Reading(len(peaks) / speaking, speaking)}
    return found | {
        catalogue.SPEECH_RATE: Reading(60 * len(words) / seconds, seconds),
        catalogue.ARTICULATION: Reading(syllables(words, lexicon) / speaking, speaking),
    }
