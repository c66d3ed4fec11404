"""The feature table: one row for each speaker."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from msdasr.assessment.conditions import Conditions, prompt_note
from msdasr.errors import MsdasrError

REFERENCE = "neurotypical"
PAPER_GROUPS = (REFERENCE, "dysarthria", "apraxia")
_SYNONYMS = {"aos": "apraxia", "apraxia of speech": "apraxia", "dysarthric": "dysarthria"}


@dataclass(frozen=True)
class Speaker:
    name: str
    group: str
    values: np.ndarray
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
        sizes, reference = Counter(speaker.group for speaker in self.speakers), label(reference)
        if len(sizes) < 2:
            raise MsdasrError(f"Every speaker is in the group '{self.speakers[0].group}'. At least two are needed.")
        if reference not in sizes:
            raise MsdasrError(
                f"No speaker is in the reference group '{reference}'. "
                f"Name one of these with --reference-group: {', '.join(sorted(sizes))}."
            )
        if lone := [f"'{speaker.group}' ({speaker.name})" for speaker in self.speakers if sizes[speaker.group] < 2]:
            raise MsdasrError(
                f"Each group needs at least two speakers, and these have one: {', '.join(lone)}. "
                "Check the spelling, or leave them out."
            )
        order = dict.fromkeys([reference, *PAPER_GROUPS, *sorted(sizes)])
        return {group: sizes[group] for group in order if group in sizes}


def label(typed: str) -> str:
    """One spelling for a label, however it was typed."""
    name = " ".join(unicodedata.normalize("NFKC", typed).casefold().split()).rstrip(".")
    return _SYNONYMS.get(name, name)


def single_group(speaker: str, labels: Sequence[str]) -> str:
    """The group that a speaker's rows agree on. Rows may leave it blank."""
    groups = sorted(set(map(label, labels)) - {""})
    if len(groups) > 1:
        raise MsdasrError(
            f"Speaker '{speaker}' is in more than one group ({', '.join(groups)}). Give each speaker one."
        )
    return groups[0] if groups else ""
