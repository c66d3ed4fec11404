"""The feature table: one row for each speaker."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from msdasr.assessment.conditions import DEMOGRAPHIC_NAMES, Conditions, prompt_note
from msdasr.errors import MsdasrError
from msdasr.problems import listing

REFERENCE = "neurotypical"
PAPER_GROUPS = (REFERENCE, "dysarthria", "apraxia")
_CONTROLS = ("control", "controls", "healthy", "hc")
_SYNONYMS = {"aos": "apraxia", "apraxia of speech": "apraxia", "dysarthric": "dysarthria"}


@dataclass(frozen=True)
class Speaker:
    name: str
    group: str
    values: np.ndarray  # NaN where missing
    conditions: Conditions = field(default_factory=Conditions)


@dataclass(frozen=True)
class FeatureTable:
    feature_set: str  # the set that made the columns, or the name of the user's file
    names: tuple[str, ...]
    speakers: tuple[Speaker, ...]
    refused: dict[str, str] = field(default_factory=dict)  # speakers who could not be measured, and why

    @property
    def values(self) -> np.ndarray:
        """(speakers, features), for scikit-learn's X."""
        return np.array([speaker.values for speaker in self.speakers]).reshape(-1, len(self.names))

    @property
    def groups(self) -> np.ndarray:
        """Each speaker's group, for scikit-learn's y."""
        return np.array([speaker.group for speaker in self.speakers], dtype=str)

    @property
    def simulated(self) -> bool:
        return any(speaker.conditions.simulated for speaker in self.speakers)

    def with_columns(self, names: Sequence[str]) -> FeatureTable:
        """Just these features. One that the table lacks is missing for everyone."""
        rows = [dict(zip(self.names, speaker.values, strict=True)) for speaker in self.speakers]
        speakers = tuple(
            replace(speaker, values=np.array([row.get(name, np.nan) for name in names]))
            for speaker, row in zip(self.speakers, rows, strict=True)
        )
        return replace(self, names=tuple(names), speakers=speakers)

    def with_age_and_sex(self) -> FeatureTable:
        """With those two as further features. Otherwise they are only a control."""
        speakers = tuple(
            replace(s, values=np.append(s.values, s.conditions.demographics or (np.nan, np.nan))) for s in self.speakers
        )
        return replace(self, names=(*self.names, *DEMOGRAPHIC_NAMES), speakers=speakers)

    def missing_note(self) -> str:
        if not (missing := np.isnan(self.values)).any():
            return ""
        columns = listing([name for name, gap in zip(self.names, missing.any(axis=0), strict=True) if gap], 5)
        return (
            f"Missing: {missing.sum()} of {missing.size} values, in {columns}. "
            "Each takes the mean of the training speakers alone, inside every fold."
        )

    def prompt_note(self) -> str:
        return prompt_note([speaker.conditions.prompts for speaker in self.speakers], self.groups.tolist())

    def require_speakers(self) -> None:
        if not self.speakers:
            reasons = "".join(f"\n  {name}: {reason}" for name, reason in self.refused.items())
            raise MsdasrError(f"No speaker could be measured.{reasons}")

    def group_sizes(self, reference: str) -> dict[str, int]:
        """Speakers in each group, the reference first. Refuses groups on which nothing can be trained."""
        self.require_speakers()
        if unlabelled := [speaker.name for speaker in self.speakers if not speaker.group]:
            raise MsdasrError(f"These speakers need a value in the 'group' column: {', '.join(unlabelled)}.")
        sizes = Counter(speaker.group for speaker in self.speakers)
        if len(sizes) < 2:
            raise MsdasrError(f"Every speaker is in the group '{self.speakers[0].group}'. At least two are needed.")
        if not (first := find_group(reference, sizes)):
            raise MsdasrError(
                f"No speaker is in the reference group '{reference}'. "
                f"Name one of these with --reference-group: {', '.join(sorted(sizes))}."
            )
        if lone := [f"'{speaker.group}' ({speaker.name})" for speaker in self.speakers if sizes[speaker.group] < 2]:
            raise MsdasrError(
                f"Each group needs at least two speakers, and these have one: {', '.join(lone)}. "
                "Check the spelling, or leave them out."
            )
        order = dict.fromkeys([first, *PAPER_GROUPS, *sorted(sizes)])
        return {group: sizes[group] for group in order if group in sizes}


def label(typed: str) -> str:
    """The same key for every way of typing a label."""
    name = " ".join(unicodedata.normalize("NFKC", typed).casefold().split()).rstrip(".")
    return _SYNONYMS.get(name, name)


def find_group(typed: str, groups: Iterable[str]) -> str | None:
    """The group that a user means, as the data spell it. Without a neurotypical group, the controls are that."""
    spelled = {label(group): group for group in groups}
    meant = (REFERENCE, *_CONTROLS) if label(typed) == REFERENCE else (label(typed),)
    return next((spelled[name] for name in meant if name in spelled), None)


def speaker_groups(labels: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The group that each speaker's rows agree on; rows may leave it blank. A user's own label keeps its spelling."""
    typed = sorted({text for own in labels.values() for text in own})
    spellings = {label(text): text for text in typed} | {group: group for group in PAPER_GROUPS}
    groups = {}
    for speaker, own in labels.items():
        found = sorted(spellings[key] for key in set(map(label, own)) - {""})
        if len(found) > 1:
            raise MsdasrError(f"Speaker '{speaker}' is in more than one group ({', '.join(found)}). Keep one.")
        groups[speaker] = found[0] if found else ""
    return groups
