"""One speaker's recordings, sorted into visits and measured."""

import datetime
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.assessment.clinical import Clips, Measured, measure_tasks
from msdasr.assessment.consonants import Consonant
from msdasr.assessment.formants import formants
from msdasr.assessment.joining import Joined, UnmeasurableError, join
from msdasr.assessment.measures import MEASURES, Measure, measure
from msdasr.assessment.quality import formant_fault
from msdasr.assessment.recognition import Heard
from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import natural
from msdasr.corpus.table import parse_number
from msdasr.problems import InputError, Problem
from msdasr.text.lexicon import Lexicon

QUIET_DB = 30  # a background this far under the speech changes no measure much
BACKGROUND_STEP_DB = 10
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([T ].*)?")


@dataclass(frozen=True, eq=False)
class Visit:
    name: str  # its date or session; empty where the data give neither
    clips: Clips
    joined: Joined
    heard: Mapping[Utterance, Heard]
    measured: Measured
    paper: dict[Measure, float | str]  # the 28 measures, or why one is withheld

    @classmethod
    def of(cls, name: str, clips: Clips, heard: Mapping[Utterance, Heard], lexicon: Lexicon) -> Visit:
        joined, own = join(clips.values()), {clip: heard[clip] for clip in clips if clip in heard}
        return cls(name, clips, joined, own, measure_tasks(clips, own, lexicon), _paper_measures(joined))

    @property
    def consonants(self) -> list[Consonant]:
        return [consonant for heard in self.heard.values() for consonant in heard.consonants]

    @property
    def microphones(self) -> list[str]:
        return sorted({clip.mic for clip in self.clips} - {""})

    def rating(self, column: str) -> str:
        """A listener's: the mean where all are numbers, and otherwise as typed."""
        typed = [text for clip in self.clips if (text := clip.columns.get(column, ""))]
        try:
            return (
                f"{np.mean([parse_number(text) for text in typed]):.3g}" if len(set(typed)) > 1 else "".join(typed[:1])
            )
        except ValueError:
            return ", ".join(dict.fromkeys(typed))

    def other_equipment(self, other: Visit, task: str) -> str:
        """What makes the two visits' sound unlike, whatever the speaker did. Empty where nothing is known to."""
        if self.microphones and other.microphones and self.microphones != other.microphones:
            return "the microphone differs"
        ours, theirs = (
            min(visit.measured.snr.get(task, np.inf), QUIET_DB + BACKGROUND_STEP_DB) for visit in (self, other)
        )
        return "the background noise differs" if abs(ours - theirs) > BACKGROUND_STEP_DB else ""


def by_visit(utterances: Sequence[Utterance]) -> dict[str, list[Utterance]]:
    """By date, earliest first, or by the ``session`` column where there are no dates."""
    dated = any(clip.date for clip in utterances)
    found = defaultdict(list)
    for clip in utterances:
        found[_date(clip) if dated else clip.session and f"session {clip.session}"].append(clip)
    return {name: found[name] for name in sorted(found, key=natural)}


def _date(clip: Utterance) -> str:
    try:
        if match := _YEAR_FIRST.fullmatch(clip.date):
            return datetime.date(int(match[1]), int(match[2]), int(match[3])).isoformat()
    except ValueError:
        pass
    cause = f"has the date '{clip.date}'" if clip.date else "has no date, though other recordings do"
    raise InputError(Problem(clip.where or clip.id, f"{cause}. Write year, month and day, as in 2025-03-31."))


def _paper_measures(joined: Joined) -> dict[Measure, float | str]:
    try:
        values: dict[Measure, float | str] = dict(zip(MEASURES, measure(joined).tolist(), strict=True))
    except UnmeasurableError as error:
        return dict.fromkeys(MEASURES, str(error))
    if fault := formant_fault(formants(joined.samples, joined.pitch > 0)):
        values |= {row: fault for row in MEASURES if row.name.startswith(("f1_", "f2_"))}
    return values
