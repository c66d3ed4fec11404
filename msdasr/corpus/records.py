"""The record that every reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Severity = Literal["control", "mild", "moderate", "severe"]


@dataclass(frozen=True)
class Utterance:
    """One clip. Text is normalized; a field that the source lacks is empty."""

    id: str
    path: Path
    text: str = ""
    speaker: str = ""
    severity: Severity | None = None  # from a label, or from PCC by Kim's bands
    session: str = ""
    mic: str = ""
    date: str = ""
    group: str = ""
    start: float = 0.0  # seconds into the file
    end: float | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)  # the table row, as typed

    @property
    def words(self) -> list[str]:
        return self.text.split()
