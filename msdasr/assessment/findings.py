"""The first page of a speaker's report: a few measures in plain words, against the reference and the last visit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.stats

from msdasr.assessment import catalogue as named
from msdasr.assessment.catalogue import Key
from msdasr.assessment.estimates import Interval, change
from msdasr.assessment.measures import Measure
from msdasr.assessment.reference import Norm, Reference
from msdasr.assessment.tasks import DDK, SENTENCES, VOWEL, WORDS
from msdasr.assessment.visits import Visit

MOST = 6
LEAST_HISTORY = 5
DRIFT_LEVEL = 0.02  # five visits in order just pass it


class Topic(NamedTuple):
    title: str
    keys: Sequence[Key]  # the first that was measured serves
    less: str
    more: str
    meaning: str


def _keys(measure: Measure, *tasks: str) -> list[Key]:
    return [Key(task, measure) for task in tasks]


_RATES = [Key(task, measure) for task in (SENTENCES, WORDS) for measure in named.RATES]
TOPICS = (
    Topic("Word accuracy", _keys(named.WORDS_RECOGNIZED, SENTENCES, WORDS), "lower", "higher",
          "The share of prompted words that a computer recognized."),
    Topic("Consonants correct, estimated", _keys(named.CONSONANTS, WORDS, SENTENCES), "lower", "higher",
          "A computer's estimate of PCC, not a clinician's transcription."),
    Topic("Speed of speech", _RATES, "slower", "faster", "Syllables a second, without the pauses."),
    Topic("Clarity of the voice", _keys(named.CPPS, VOWEL, SENTENCES), "less clear", "clearer",
          "Smoothed CPP, which is lower in a breathy or rough voice."),
    Topic("Holding a vowel", _keys(named.PHONATION, VOWEL), "shorter", "longer",
          "The longest phonation. It shows breath support only if the vowel was held as long as possible."),
    Topic("Repeating syllables", _keys(named.REPETITION_RATE, DDK), "slower", "faster",
          "How fast the lips and tongue move in “pa-ta-ka” and the like."),
    Topic("Pauses", _keys(named.PAUSE_SHARE, SENTENCES), "less", "more",
          "The share of the time spent in silences of a quarter of a second or more."),
    Topic("Melody", _keys(named.F0_SD, SENTENCES), "flatter", "more varied", "How much the pitch moves."),
    Topic("Steadiness of pitch", _keys(named.F0_SD, VOWEL), "steadier", "less steady",
          "How much the pitch moves while a vowel is held."),
    Topic("Contrast of vowels", _keys(named.VOWEL_DISTANCE, VOWEL, WORDS, SENTENCES), "less distinct", "more distinct",
          "How far “ee” lies from “ah” in the first two formants."),
    Topic("Noise in the voice", _keys(named.HNR, VOWEL), "noisier", "less noisy",
          "The harmonics-to-noise ratio, which is lower in a hoarse voice."),
    Topic("Jitter", _keys(named.JITTER, VOWEL), "lower", "higher", "How much the cycles' lengths vary."),
    Topic("Shimmer", _keys(named.SHIMMER, VOWEL), "lower", "higher", "How much the cycles' heights vary."),
    Topic("Rhythm of syllables", _keys(named.REPETITION_CV, DDK), "more even", "less even",
          "How much the time from one repeated syllable to the next varies."),
    Topic("Pitch", _keys(named.F0, SENTENCES, VOWEL, WORDS), "lower", "higher", "The median fundamental frequency."),
    Topic("Loudness variation", _keys(named.LOUDNESS_SD, SENTENCES, VOWEL), "less", "more",
          "How much the level of the voice moves."),
)  # fmt: skip


@dataclass(frozen=True)
class Change:
    since: str
    before: float
    difference: Interval | None  # None where the visits cannot be compared
    paired: int = 0  # prompts that both visits have
    caveat: str = ""


@dataclass(frozen=True)
class Finding:
    topic: Topic
    key: Key
    visit: Visit
    norm: Norm | None
    change: Change | None
    history: Sequence[float] = ()  # at each visit that can be compared with this one, ending with it

    @property
    def interval(self) -> Interval:
        return self.visit.measured.estimates[self.key].interval

    @property
    def headline(self) -> str:
        """Sure only where the whole interval lies outside the reference range."""
        if not self.norm:
            return self.topic.title
        value, low, high = self.interval
        if self.norm.low <= value <= self.norm.high:
            return f"{self.topic.title}: within the reference range"
        below = value < self.norm.low
        sure = (high < self.norm.low if below else low > self.norm.high) and self.norm.low < self.norm.high
        word = self.topic.less if below else self.topic.more
        return f"{self.topic.title}: {'' if sure else 'perhaps '}{word} than the reference"

    @property
    def reference(self) -> str:
        if not self.norm:
            return "There is no reference for this measure."
        _, low, high, source = self.norm
        return f"Reference: {span(low, high) if low < high else number(low)} {self.key.measure.unit}, from {source}."

    @property
    def trend(self) -> str:
        if not self.change:
            return ""
        since, difference = self.change.since, self.change.difference
        if difference is None:
            return f"Not compared with {since}: {self.change.caveat}."
        if math.isnan(difference.low):
            return f"It was {number(self.change.before)} {self._then}. One try cannot show whether that is a change."
        word = self.topic.less if difference.high < 0 else self.topic.more if difference.low > 0 else ""
        lead = f"{word.capitalize()} than {self._then}" if word else f"No clear change since {since}"
        paired = f", on the {self.change.paired} prompts that both have" if self.change.paired else ""
        caveat = f" Take care: {self.change.caveat}." if self.change.caveat else ""
        return f"{lead}: {shown(difference, '+')}{paired}.{caveat}"

    @property
    def drift(self) -> str:
        """A slow change, of which no single step is clear, by Kendall's test over the visits."""
        if len(self.history) < LEAST_HISTORY:
            return ""
        test = scipy.stats.kendalltau(range(len(self.history)), self.history)
        first, last = self.history[0], self.history[-1]
        if not (test.pvalue < DRIFT_LEVEL and test.statistic * (last - first) > 0):
            return ""
        word = self.topic.less if last < first else self.topic.more
        return f"The trend over {len(self.history)} visits: {word}, from {number(first)} to {number(last)}."

    @property
    def _then(self) -> str:
        assert self.change
        return f"{'on' if self.change.since[:1].isdigit() else 'in'} {self.change.since}"

    @property
    def scale(self) -> dict[str, float]:
        """Where each mark falls on a line from 0 to 100. What is unknown is left out."""
        marks = self.interval._asdict()
        marks |= {"from": self.norm.low, "to": self.norm.high} if self.norm else {}
        marks |= {"before": self.change.before} if self.change and self.change.difference else {}
        marks = {name: value for name, value in marks.items() if math.isfinite(value)}
        start = min(0, *marks.values())
        end = 100 if self.key.measure in named.RECOGNITION else 1.1 * max(0, *marks.values()) or 1
        return {name: round(100 * (value - start) / (end - start), 1) for name, value in marks.items()}


def findings(visits: Sequence[Visit], reference: Reference) -> list[Finding]:
    """Each from the latest visit that tried it. One that was withheld there is not replaced by an older value."""
    found = []
    for topic in TOPICS:
        tried = [(visit, key) for key in topic.keys if (visit := latest(visits, key))]
        if usable := [(visit, key) for visit, key in tried if key in visit.measured.estimates]:
            visit, key = max(usable, key=lambda pair: visits.index(pair[0]))
            history = [
                other.measured.estimates[key].value
                for other in visits
                if key in other.measured.estimates
                and not (key.measure in named.EQUIPMENT_BOUND and visit.other_equipment(other, key.task))
            ]
            found.append(Finding(topic, key, visit, reference.norms.get(key), since_last(visits, visit, key), history))
    return found[:MOST]


def latest(visits: Sequence[Visit], key: Key) -> Visit | None:
    return next((v for v in reversed(visits) if key in v.measured.estimates or key in v.measured.withheld), None)


def since_last(visits: Sequence[Visit], visit: Visit, key: Key) -> Change | None:
    earlier = [other for other in visits[: visits.index(visit)] if key in other.measured.estimates]
    if not earlier:
        return None
    last = earlier[-1]
    before, equipment = last.measured.estimates[key], visit.other_equipment(last, key.task)
    if equipment and key.measure in named.EQUIPMENT_BOUND:
        return Change(last.name or "the undated recordings", before.value, None, caveat=equipment)
    difference, paired = change(before, visit.measured.estimates[key])
    prompts = [{reading.prompt for reading in one.measured.estimates[key].readings} for one in (last, visit)]
    other_words = "the prompts differ" if not paired and prompts[0] != prompts[1] else ""
    caveats = [equipment, other_words]
    return Change(
        last.name or "the undated recordings", before.value, difference, paired, " and ".join(filter(None, caveats))
    )


def number(value: float, sign: str = "", like: float | None = None) -> str:
    """About three digits, or as many decimals as ``like`` would get, with a true minus; a dash if undefined."""
    if not np.isfinite(value):
        return "–"
    size = abs(value if like is None else like)
    decimals = 0 if size >= 100 else 1 if size >= 10 else 2 if size >= 0.1 or not size else 3
    return f"{value:{sign}z.{decimals}f}".replace("-", "−")


def span(low: float, high: float, sign: str = "", like: float | None = None) -> str:
    like = max(abs(low), abs(high)) if like is None else like
    return f"{number(low, sign, like)} to {number(high, sign, like)}"


def shown(interval: Interval, sign: str = "") -> str:
    value, low, high = interval
    if math.isnan(low):
        return number(value, sign)
    like = max(abs(low), abs(high))
    return f"{number(value, sign, like)} ({span(low, high, sign, like)})"
