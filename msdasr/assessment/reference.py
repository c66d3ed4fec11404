"""Whom a speaker is compared with: the user's own reference speakers, or else the typical speakers of typical.json."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msdasr.assessment.catalogue import KEYS, Key
from msdasr.assessment.clinical import measure_tasks
from msdasr.assessment.consonants import Pairs, pairs
from msdasr.assessment.estimates import Interval
from msdasr.assessment.extraction import Data, by_speaker, features, readable
from msdasr.assessment.measures import NAMES
from msdasr.assessment.model import AssessmentModel
from msdasr.assessment.recognition import VISIT_SECONDS, PromptRecognizer, recognizable
from msdasr.assessment.speakers import REFERENCE, FeatureTable, find_group, speaker_groups
from msdasr.assessment.table_files import feature_rows
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.progress import progress
from msdasr.recognition.model import Model
from msdasr.text.lexicon import Lexicon

Speakers = FeatureTable | dict[str, list[Utterance]]

TYPICAL = Path(__file__).with_name("typical.json")
MANY = 10  # speakers, from which on percentiles mean something
LEAST_SECONDS = 20.0  # recognized of each reference speaker, however many they are


class Norm(NamedTuple):
    median: float
    low: float
    high: float
    source: str  # who the speakers are

    @classmethod
    def of(cls, speakers: Sequence[Interval], source: str) -> Norm:
        """The 5th to the 95th percentile. A few speakers give all that their own intervals span."""
        values = [speaker.value for speaker in speakers]
        few = len(values) < MANY
        low, high = (np.nanmin(speakers), np.nanmax(speakers)) if few else np.percentile(values, [5, 95])
        return cls(float(np.median(values)), float(low), float(high), source)


@dataclass(frozen=True)
class Reference:
    norms: Mapping[Key, Norm] = field(default_factory=dict)
    consonants: Pairs = field(default_factory=dict)  # what the recognizer makes of typical speech
    group: FeatureTable | None = None  # the user's speakers

    @property
    def paper_values(self) -> np.ndarray:
        """(speakers, 28), of no speakers where the group lacks the paper's measures."""
        if self.group and set(NAMES) <= set(self.group.names):
            return self.group.with_columns(NAMES).values
        return np.zeros((0, len(NAMES)))

    def over(self, other: Reference) -> Reference:
        """This one, and the other's norm for any measure that it lacks. Their consonants add up."""
        return Reference(
            {**other.norms, **self.norms}, Counter(self.consonants) + Counter(other.consonants), self.group
        )


def typical(recognizer: Model | None) -> Reference:
    """What a recognizer gets right is known only for those that were measured."""
    stored = json.loads(TYPICAL.read_text(encoding="utf-8"))
    own = stored["recognizers"].get(recognizer and identity(recognizer), {"norms": {}, "consonants": {}})
    norms = {KEYS[name]: Norm(*norm) for name, norm in (stored["norms"] | own["norms"]).items()}
    return Reference(norms, {(said, heard): n for said, row in own["consonants"].items() for heard, n in row.items()})


def identity(recognizer: Model) -> str:
    names = " ".join(scorer.entry.name for scorer in recognizer.scorers) + recognizer.network
    return hashlib.sha256(names.encode() + recognizer.hmm.acoustic.gmms.means.tobytes()).hexdigest()[:16]


def reference_speakers(
    data: Data | None, model: AssessmentModel | None, wanted: str | None, *, without: str
) -> Speakers | None:
    """One group, as features or as recordings. Nobody is their own reference."""
    default = model.reference if model else REFERENCE
    if data is not None and not (isinstance(data, str | Path) and feature_rows(Path(data)) is not None):
        speakers = by_speaker(data)
        groups = speaker_groups({name: [clip.group for clip in clips] for name, clips in speakers.items()})
        return {name: speakers[name] for name in _members(groups, wanted, default, without)}
    table = features(data) if data is not None else model.training if model else None
    if not table or not (set(NAMES) <= set(table.names) or KEYS.keys() & set(table.names)):
        if data is None:
            return None
        raise MsdasrError(
            "The reference table has neither the 28 measures nor the voice measures. "
            "Give recordings, or a table from `assess features`."
        )
    table.require_speakers()
    named = {speaker.name or f"\0{place}": speaker for place, speaker in enumerate(table.speakers)}
    members = _members({name: speaker.group for name, speaker in named.items()}, wanted, default, without)
    return FeatureTable(table.feature_set, table.names, tuple(named[name] for name in members), table.refused)


def from_table(group: FeatureTable) -> Reference:
    columns = {KEYS[name]: column for name, column in zip(group.names, group.values.T, strict=True) if name in KEYS}
    rows = {key: [Interval(value) for value in column[np.isfinite(column)]] for key, column in columns.items()}
    return Reference({key: Norm.of(own, _who(len(own), group)) for key, own in rows.items() if own}, group=group)


def from_recordings(
    speakers: Mapping[str, Sequence[Utterance]], recognizer: PromptRecognizer | None, lexicon: Lexicon
) -> Reference:
    """Measured as the speaker is, so on the same scale."""
    group = features([clip for clips in speakers.values() for clip in clips])
    group.require_speakers()
    usable = [clips for name, clips in speakers.items() if name not in group.refused]
    rows, consonants = measure_speakers(usable, recognizer, lexicon, max(LEAST_SECONDS, VISIT_SECONDS / len(usable)))
    return Reference({key: Norm.of(own, _who(len(own), group)) for key, own in rows.items()}, consonants, group)


def measure_speakers(
    speakers: Iterable[Sequence[Utterance]], recognizer: PromptRecognizer | None, lexicon: Lexicon, seconds: float
) -> tuple[dict[Key, list[Interval]], Pairs]:
    """Each speaker's value of each measure, and how their consonants were heard in so many seconds of each."""
    rows: dict[Key, list[Interval]] = {}
    consonants, speakers = pairs(()), list(speakers)
    for utterances in progress(speakers, "reference speakers"):
        clips = dict(readable(utterances))
        heard = recognizer.hear_all(recognizable(clips, seconds)) if recognizer else {}
        consonants += pairs(consonant for one in heard.values() for consonant in one.consonants)
        for key, estimate in measure_tasks(clips, heard, lexicon, intervals=len(speakers) < MANY).estimates.items():
            rows.setdefault(key, []).append(estimate.interval)
    return rows, consonants


def _members(groups: Mapping[str, str], wanted: str | None, default: str, without: str) -> list[str]:
    labels = sorted(set(groups.values()))
    wanted = wanted or (labels[0] if len(labels) == 1 else default)
    if (chosen := find_group(wanted, labels)) is None:
        raise MsdasrError(
            f"The reference has no group '{wanted}'. Name one with --reference-group: {', '.join(labels)}."
        )
    if not (members := [name for name, group in groups.items() if group == chosen and name != without]):
        raise MsdasrError(f"The reference has no speaker besides '{without}'. Add one, or leave it out.")
    return members


def _who(count: int, group: FeatureTable) -> str:
    return f"{count} {'simulated ' * group.simulated}reference speaker{'s' * (count > 1)}"
