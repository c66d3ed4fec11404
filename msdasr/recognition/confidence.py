"""How likely the best phrase is to be what was said, when the speaker may also have said something else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.hmm.topology import STATES

NO_RIVAL = 150.0  # the lead that a phrase is given where no other is left
MIN_TRIALS = 20  # of each kind


@dataclass(frozen=True)
class Calibration:
    """A logistic regression over `evidence`, for even odds of a listed phrase and another one."""

    weights: tuple[float, ...] = (-1.7, -2.1, 0.4, 5.0)  # serves a model that has no trials of its own
    threshold: float = 0.5

    def confidence(self, evidence: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-np.clip(evidence @ self.weights[:-1] + self.weights[-1], -30, 30)))


@dataclass(frozen=True, eq=False)
class Trial:
    evidence: np.ndarray
    listed: bool  # whether what was said was on the list
    right: bool


def evidence(gaps: np.ndarray, units: np.ndarray, speech_frames: int, margin: float) -> np.ndarray:
    """``gaps`` has how far each frame's aligned state falls behind the best of all states.

    The three values are that gap for the whole clip, which notices speech that the phrase leaves unexplained; its mean
    over states, in which a short consonant counts as much as a vowel; and the lead over the next phrase.
    """
    starts = np.flatnonzero(np.diff(units, prepend=-1))
    by_state = (np.add.reduceat(gaps, starts) / np.diff(starts, append=len(units)))[units[starts] >= STATES]
    return np.log([gaps.sum() / max(speech_frames, 3) + 0.5, by_state.mean() + 0.5, 1 + margin])


def calibrate(trials: Sequence[Trial], otherwise: Calibration, false_accepts: float) -> Calibration:
    """The threshold lets through that share of these trials' unlisted words."""
    from sklearn.linear_model import LogisticRegression

    listed, right = np.array([t.listed for t in trials], bool), np.array([t.right for t in trials], bool)
    if min(right.sum(), (~listed).sum()) < MIN_TRIALS:
        return otherwise
    values = np.array([trial.evidence for trial in trials])
    balance = np.where(listed, 0.5 / listed.mean(), 0.5 / (1 - listed.mean()))
    fit = LogisticRegression(C=1.0, max_iter=1000).fit(values, right, sample_weight=balance)
    weights = (*fit.coef_[0].tolist(), float(fit.intercept_[0]))
    return Calibration(weights, float(np.quantile(Calibration(weights).confidence(values[~listed]), 1 - false_accepts)))
