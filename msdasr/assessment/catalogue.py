"""The clinical measures by name. Each is kept apart by task, since a held vowel and a sentence give other values."""

from typing import NamedTuple

from msdasr.assessment.measures import Measure
from msdasr.assessment.tasks import CORNERS, DDK, SENTENCES, VOWEL, WORDS

F0 = Measure("f0_hz", "Pitch (F0), median", "Hz")
F0_SD = Measure("f0_sd_st", "Pitch variation, SD", "semitones")
F0_RANGE = Measure("f0_range_st", "Pitch range, 5th to 95th percentile", "semitones")
LOUDNESS_SD = Measure("loudness_sd_db", "Loudness variation, SD", "dB")
F0_TREMOR = Measure("f0_tremor_st", "Pitch tremor, 3 to 15 Hz", "semitones")
LOUDNESS_TREMOR = Measure("loudness_tremor_db", "Loudness tremor, 3 to 15 Hz", "dB")
JITTER = Measure("jitter_percent", "Jitter, local", "%")
JITTER_PPQ5 = Measure("jitter_ppq5_percent", "Jitter, ppq5", "%")
SHIMMER = Measure("shimmer_percent", "Shimmer, local", "%")
SHIMMER_APQ11 = Measure("shimmer_apq11_percent", "Shimmer, apq11", "%")
HNR = Measure("hnr_db", "Harmonics-to-noise ratio (HNR)", "dB")
CPPS = Measure("cpps_db", "Smoothed CPP", "dB")
PHONATION = Measure("phonation_s", "Phonation time, longest", "s")
FORMANTS = {vowel: tuple(Measure(f"f{n}_{vowel}_hz", f"F{n} of /{vowel}/", "Hz") for n in (1, 2)) for vowel in CORNERS}
VOWEL_DISTANCE = Measure("i_to_a_hz", "Distance from /i/ to /a/", "Hz")
VOWEL_SPACE = Measure("space_khz2", "Vowel-space area, /i a u/", "kHz²")
REPETITION_RATE = Measure("syllables_per_s", "Repetition rate", "syllables/s")
REPETITION_CV = Measure("irregularity_percent", "Irregularity, SD over mean of the intervals", "%")
SPEECH_RATE = Measure("words_per_minute", "Speech rate", "words/min")
ARTICULATION = Measure("syllables_per_s", "Articulation rate", "syllables/s")
ROUGH_ARTICULATION = Measure("estimated_syllables_per_s", "Articulation rate, estimated with no prompt", "syllables/s")
PAUSES = Measure("pauses_per_minute", "Pauses", "per min")
PAUSE_LENGTH = Measure("pause_mean_s", "Pause length, mean", "s")
PAUSE_SHARE = Measure("pause_percent", "Time in pauses", "%")
WORDS_RECOGNIZED = Measure("recognized_percent", "Word accuracy, as prompted words recognized", "%")
CONSONANTS = Measure("consonants_percent", "Consonants correct, estimated", "%")

PITCH = (F0, F0_SD, F0_RANGE, LOUDNESS_SD)
PERTURBATION = (JITTER, JITTER_PPQ5, SHIMMER, SHIMMER_APQ11, HNR)
VOWELS = (*(measure for pair in FORMANTS.values() for measure in pair), VOWEL_DISTANCE, VOWEL_SPACE)
RECOGNITION = (WORDS_RECOGNIZED, CONSONANTS)
RATES = (ARTICULATION, ROUGH_ARTICULATION)
# Another microphone or room moves these as much as a disorder does.
EQUIPMENT_BOUND = frozenset({*PERTURBATION, CPPS, *VOWELS, *RECOGNITION})

BY_TASK = {
    VOWEL: (PHONATION, *PITCH, F0_TREMOR, LOUDNESS_TREMOR, *PERTURBATION, CPPS, *VOWELS),
    DDK: (REPETITION_RATE, REPETITION_CV),
    WORDS: (*RECOGNITION, *RATES, F0, *VOWELS),
    SENTENCES: (*RECOGNITION, SPEECH_RATE, *RATES, PAUSES, PAUSE_LENGTH, PAUSE_SHARE, *PITCH, CPPS),
}
TITLES = {VOWEL: "Held vowel", DDK: "Repeated syllables", WORDS: "Single words", SENTENCES: "Sentences"}


class Key(NamedTuple):
    task: str
    measure: Measure

    @property
    def name(self) -> str:
        """As a column of a feature table."""
        return f"{self.task}_{self.measure.name}"


KEYS = {Key(task, measure).name: Key(task, measure) for task, measures in BY_TASK.items() for measure in measures}
