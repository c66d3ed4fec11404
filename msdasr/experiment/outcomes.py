"""What each system made of each test clip, and the tables that hold it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msdasr.corpus.table import write_table
from msdasr.experiment.plan import Sitting
from msdasr.recognition.result import Result
from msdasr.scoring.matched_pairs import matched_pairs
from msdasr.scoring.significance import McNemar, mcnemar, speaker_interval, wer_interval
from msdasr.scoring.wer import Counts, count_errors, pool

AUTOMATIC = "automatic"


@dataclass(frozen=True, slots=True)
class Outcome:
    task: str
    system: str
    n: str
    speaker: str
    severity: str  # the labelled level
    classified: str
    utt: str
    session: str
    said: str
    heard: str
    counts: Counts
    listed: bool  # a test clip; otherwise a word that should be rejected
    enrolled: bool  # its text was among the takes
    same_session: bool  # and in this clip's session
    confidence: float | None
    accepted: bool


def outcomes_of(
    sitting: Sitting, system: str, severity: str, classified: str, results: Sequence[Result]
) -> Iterator[Outcome]:
    """``results`` are of the test clips, and then of the other words if those were tried."""
    enrolled = {(clip.text, clip.session) for clip in sitting.enroll}
    texts = {text for text, _ in enrolled}
    for index, (clip, result) in enumerate(zip((*sitting.test, *sitting.other), results, strict=False)):
        heard = result.alternatives[0].text if result.alternatives else result.text
        said = clip.reference or clip.text
        yield Outcome(
            sitting.task, system, sitting.n, sitting.speaker, severity, classified,
            clip.id, clip.session, said, heard, count_errors(said, heard),
            listed=index < len(sitting.test),
            enrolled=clip.text in texts,
            same_session=(clip.text, clip.session) in enrolled,
            confidence=result.confidence,
            accepted=result.status == "recognized",
        )  # fmt: skip


class Clips(list[Outcome]):
    def where(self, test: Callable[[Outcome], bool]) -> Clips:
        return Clips(filter(test, self))

    def by(self, field: str) -> dict[str, Clips]:
        groups: dict[str, Clips] = defaultdict(Clips)
        for outcome in self:
            groups[getattr(outcome, field)].append(outcome)
        return dict(sorted(groups.items()))

    @property
    def total(self) -> Counts:
        return pool(outcome.counts for outcome in self)

    @property
    def wer(self) -> float:
        return self.total.wer if self else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """Over clips, and widened to that over speakers where there are enough."""
        counts = [outcome.counts for outcome in self]
        low, high = wer_interval(counts)
        lower, higher = speaker_interval(counts, (outcome.speaker for outcome in self)) or (low, high)
        return min(low, lower), max(high, higher)

    def among(self, other: Clips) -> Clips:
        ids = {outcome.utt for outcome in other}
        return self.where(lambda outcome: outcome.utt in ids)

    def against(self, other: Clips) -> McNemar:
        """On this one's clips, all of which ``other`` must have."""
        theirs = {outcome.utt: outcome.counts for outcome in other}
        return mcnemar((outcome.counts for outcome in self), (theirs[outcome.utt] for outcome in self))

    def p_against(self, other: Clips) -> float:
        """McNemar's on single words, and on sentences that of the matched-pairs test."""
        if all(outcome.counts.words <= 1 for outcome in self):
            return self.against(other).p
        theirs = {outcome.utt: outcome.heard for outcome in other}
        return matched_pairs((outcome.said, outcome.heard, theirs[outcome.utt]) for outcome in self).p


class Results:
    def __init__(self, outcomes: Iterable[Outcome], outside: Sequence[Outcome] = ()) -> None:
        self.outside = sorted({outcome.system for outcome in outside})
        self.outcomes = sorted(
            (*outcomes, *outside),
            key=lambda o: (not o.task.startswith("words"), o.task, o.system, len(o.n), o.n, o.speaker),
        )
        self.groups: dict[tuple[str, str, str], Clips] = defaultdict(Clips)
        for outcome in self.outcomes:
            if outcome.listed:
                self.groups[outcome.task, outcome.system, outcome.n].append(outcome)

    def __call__(self, task: str, system: str, n: str | int) -> Clips:
        return self.groups.get((task, system, str(n)), Clips())

    def of_outside(self, task: str, system: str, n: str | int) -> Clips:
        """A system that has nothing but N = 0 in a task enrolls no one, and is the same at every N."""
        adapts = any(key[:2] == (task, system) and key[2] != "0" for key in self.groups)
        return self(task, system, n if adapts else 0)

    def write(self, summary: Path, clips: Path) -> None:
        columns: Sequence[str] = ("task", "system", "n", "speaker", "severity", "errors", "words", "wer")
        rows = [
            (*key, speaker, own[0].severity, own.total.errors, own.total.words, round(own.wer, 2))
            for key, group in self.groups.items()
            for speaker, own in group.by("speaker").items()
        ]
        write_table(summary, columns, rows)
        columns = (
            *columns[:4],
            "classified",
            "utt",
            "listed",
            "said",
            "heard",
            "errors",
            "words",
            "confidence",
            "accepted",
        )
        write_table(
            clips,
            columns,
            (
                (o.task, o.system, o.n, o.speaker, o.classified, o.utt, int(o.listed), o.said, o.heard, o.counts.errors,
                 o.counts.words, o.confidence and round(o.confidence, 4), int(o.accepted))
                for o in self.outcomes
            ),
        )  # fmt: skip
