"""Balanced, per-group and patient accuracy (equations 2 and 3), over repeats or over listeners."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Score:
    """Percent. One run has no standard deviation."""

    mean: float
    std: float | None

    @classmethod
    def of(cls, shares: Sequence[float]) -> Score:
        return cls(100 * float(np.mean(shares)), 100 * float(np.std(shares, ddof=1)) if len(shares) > 1 else None)

    def __str__(self) -> str:
        return f"{self.mean:.1f}" + ("" if self.std is None else f" ± {self.std:.1f}")


@dataclass(frozen=True)
class Accuracy:
    balanced: Score
    groups: dict[str, Score]
    patient: Score  # patients taken for patients, whichever disorder was named


def accuracy(runs: Sequence[tuple[np.ndarray, np.ndarray]], groups: Sequence[str]) -> Accuracy:
    """Score runs of (true, decided) labels. The first of ``groups`` is the reference.

    A run counts toward the groups that it holds, and toward balanced accuracy only if it holds them all.
    """
    recalls = [{group: np.mean(said[truth == group] == group) for group in set(truth)} for truth, said in runs]
    patients = [said[truth != groups[0]] != groups[0] for truth, said in runs]
    return Accuracy(
        Score.of([np.mean([run[group] for group in groups]) for run in recalls if len(run) == len(groups)]),
        {group: Score.of([run[group] for run in recalls if group in run]) for group in groups},
        Score.of([np.mean(run) for run in patients if len(run)]),
    )
