"""The clinical measures of one speaker on one occasion, over all of their recordings."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from msdasr.assessment import catalogue as named
from msdasr.assessment import praat, readings
from msdasr.assessment.catalogue import BY_TASK, Key
from msdasr.assessment.estimates import Estimate, Reading
from msdasr.assessment.joining import join
from msdasr.assessment.measures import Measure
from msdasr.assessment.praat import Voice
from msdasr.assessment.quality import Quality
from msdasr.assessment.readings import Readings, withheld
from msdasr.assessment.recognition import Heard
from msdasr.assessment.tasks import CORNERS, DDK, SENTENCES, TASKS, VOWEL, WORDS, is_prompted, task_of, vowel_of
from msdasr.assessment.timing import timing
from msdasr.audio.activity import has_speech
from msdasr.audio.samples import RATE
from msdasr.corpus.records import Utterance
from msdasr.text.lexicon import Lexicon

Clips = Mapping[Utterance, np.ndarray]

FEW_RECORDINGS = 3  # with fewer, each is also measured in thirds, for the interval
CPP_SECONDS = 12.0  # of a visit's sentences: Praat takes ten times as long over CPP as over all the rest
RANGE_RECORDINGS, RANGE_SECONDS = 20, 60
ROUGH_RATE_ERROR = 0.2
LEAST_VOWEL_TOKENS = 3


@dataclass(frozen=True)
class Measured:
    estimates: dict[Key, Estimate] = field(default_factory=dict)
    withheld: dict[Key, str] = field(default_factory=dict)  # with the reason
    pitch_ranges: dict[str, list[tuple[float, float]]] = field(default_factory=dict)  # by task, as given to Praat
    snr: dict[str, float] = field(default_factory=dict)  # by task: that of the median recording
    clipped: list[str] = field(default_factory=list)  # ids

    @property
    def values(self) -> dict[Key, float]:
        return {key: estimate.value for key, estimate in self.estimates.items()}


def measure_tasks(
    clips: Clips, heard: Mapping[Utterance, Heard], lexicon: Lexicon, *, intervals: bool = True
) -> Measured:
    """``heard`` has what the recognizer made of any of the clips. ``intervals`` spends time on their precision."""
    result = Measured()
    for task in TASKS:
        own = {clip: samples for clip, samples in clips.items() if task_of(clip) == task and has_speech(samples)}
        if not own:
            continue
        ranges = _pitch_ranges(task, list(own.values()))
        recordings = [_Recording(*item, lexicon, pitch) for item, pitch in zip(own.items(), ranges, strict=True)]
        whole = _readings(recordings)
        whole += [found for one in recordings if one.clip in heard for found in one.from_recognizer(heard[one.clip])]
        few = intervals and len(recordings) < FEW_RECORDINGS
        thirds = _readings([third for one in recordings for third in one.thirds()]) if few else []
        _pool(result, task, whole, thirds)
        _vowel_space(result, task)
        result.snr[task] = statistics.median_low(one.quality.snr for one in recordings)
        result.clipped.extend(one.clip.id for one in recordings if one.quality.clipped)
        result.pitch_ranges[task] = list(dict.fromkeys(filter(None, ranges)))
    return result


class _Recording:
    def __init__(
        self,
        clip: Utterance,
        samples: np.ndarray,
        lexicon: Lexicon,
        pitch_range: tuple[float, float] | None,
        of: _Recording | None = None,
    ) -> None:
        """``of`` is the recording that this one is a part of."""
        self.clip, self.samples, self.lexicon, self.task = clip, samples, lexicon, task_of(clip)
        self.words = clip.words if is_prompted(clip) and not of else []
        self.quality: Quality = of.quality if of else Quality.of(samples)
        self.pitch_range, self.voice = pitch_range, pitch_range and Voice(samples, pitch_range, held=self.task == VOWEL)

    def readings(self, cpp_seconds: float) -> Readings:
        if self.task == DDK:
            return readings.repeated_syllables(self.samples)
        if self.task == VOWEL:
            if not self.voice:
                return withheld((named.PHONATION, *named.PITCH, *named.PERTURBATION, named.CPPS), praat.MISSING)
            return readings.held_vowel(self.voice, self.quality, vowel_of(self.clip))
        found: Readings = {**timing(join([self.samples]), self.words, self.lexicon)} if has_speech(self.samples) else {}
        found |= readings.intonation(self.voice) if self.voice else withheld(named.PITCH, praat.MISSING)
        if self.voice and self.task == SENTENCES and cpp_seconds:
            found |= readings.cepstral_peak(self.voice, self.quality, readings.SPEECH_SNR_DB, cpp_seconds)
        return self._with_prompt(found)

    def from_recognizer(self, heard: Heard) -> list[Readings]:
        """Words and consonants right, and the formants in the middle third of a single word's corner vowels."""
        counted = {named.WORDS_RECOGNIZED: heard.words, named.CONSONANTS: [c.right for c in heard.consonants]}
        shares: Readings = {
            measure: Reading(100 * np.mean(hits), len(hits)) for measure, hits in counted.items() if hits
        }
        found = [self._with_prompt(shares)]
        corners = [(*vowel[:2], name) for vowel in heard.vowels for name in CORNERS if CORNERS[name] == vowel.phone]
        if corners and self.task == WORDS and self.voice and len(self.voice.times):
            for start, end, name in corners:
                tracks = self.voice.formants((2 * start + end) / 3, (start + 2 * end) / 3)
                found += [readings.corner(tracks, name)] if len(tracks) else []
        return found

    def thirds(self) -> list[_Recording]:
        samples = self.samples
        if self.voice and len(self.voice.times):
            samples = samples[int(self.voice.times[0] * RATE) : int(self.voice.times[-1] * RATE) + 1]
        elif self.task == DDK:
            samples = join([samples]).samples
        parts = [part for part in np.array_split(samples, 3) if len(part)]
        return [_Recording(self.clip, part, self.lexicon, self.pitch_range, self) for part in parts]

    def _with_prompt(self, found: Readings) -> Readings:
        prompt = " ".join(self.words)
        return {measure: r._replace(prompt=prompt) if isinstance(r, Reading) else r for measure, r in found.items()}


def _pitch_ranges(task: str, recordings: Sequence[np.ndarray]) -> Sequence[tuple[float, float] | None]:
    """Each held vowel has its own. Speech shares one, since a word is too short to show a voice's range."""
    if task == DDK or not praat.INSTALLED:
        return [None] * len(recordings)
    if task == VOWEL:
        return [praat.pitch_range([samples], held=True) for samples in recordings]
    sample = [samples[: RANGE_SECONDS * RATE] for samples in recordings[:: 1 + len(recordings) // RANGE_RECORDINGS]]
    return [praat.pitch_range(sample)] * len(recordings)


def _readings(recordings: Sequence[_Recording]) -> list[Readings]:
    """CPP of sentences comes from the start of a few of them: the first by their text, so the same at each visit."""
    chosen = sorted(recordings, key=lambda one: one.words)[: FEW_RECORDINGS + 1]
    return [one.readings(CPP_SECONDS / len(chosen) if one in chosen else 0) for one in recordings]


def _pool(result: Measured, task: str, whole: Sequence[Readings], thirds: Sequence[Readings]) -> None:
    """A measure stands if at least half of the recordings support it."""
    (good, reasons), (parts, _) = _by_measure(whole), _by_measure(thirds)
    parts[named.ARTICULATION] = parts[named.SPEECH_RATE] = parts[named.PHONATION] = []  # a third has none of its own
    for measure in BY_TASK[task]:
        key, own = Key(task, measure), good[measure]
        if len(reasons[measure]) > len(own):
            result.withheld[key] = Counter(reasons[measure]).most_common(1)[0][0]
        elif own and task != VOWEL and measure in named.VOWELS and len(own) < LEAST_VOWEL_TOKENS:
            result.withheld[key] = f"the vowel was said fewer than {LEAST_VOWEL_TOKENS} times"
        elif own:
            result.estimates[key] = Estimate(
                [max(own)] if measure == named.PHONATION else own,
                parts[measure],
                share=measure in named.RECOGNITION,
                positive=measure != named.HNR,
                least_error=ROUGH_RATE_ERROR if measure == named.ROUGH_ARTICULATION else 0.0,
            )


def _by_measure(found: Sequence[Readings]) -> tuple[dict, dict]:
    good, reasons = defaultdict[Measure, list](list), defaultdict[Measure, list](list)
    for measure, reading in (item for one in found for item in one.items()):
        (reasons if isinstance(reading, str) else good)[measure].append(reading)
    return good, reasons


def _vowel_space(result: Measured, task: str) -> None:
    values = result.values
    at = {
        vowel: np.array([values[Key(task, measure)] for measure in pair])
        for vowel, pair in named.FORMANTS.items()
        if Key(task, pair[0]) in values
    }
    if at.keys() >= {"i", "a"}:
        result.estimates[Key(task, named.VOWEL_DISTANCE)] = Estimate([Reading(math.dist(at["i"], at["a"]))])
    if len(at) == len(CORNERS):
        area = abs(np.linalg.det([at["i"] - at["a"], at["u"] - at["a"]])) / 2e6
        result.estimates[Key(task, named.VOWEL_SPACE)] = Estimate([Reading(float(area))])
    elif at:
        lacking = " and ".join(f"/{vowel}/" for vowel in CORNERS if vowel not in at)
        result.withheld[Key(task, named.VOWEL_SPACE)] = f"there are no formants of {lacking}"
