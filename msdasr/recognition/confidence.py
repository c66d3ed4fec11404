"""How likely the best phrase is to be what was said, when the speaker may also have said something else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from msdasr.hmm.topology import STATES

NO_RIVAL = 150.0  # the lead that a phrase is given where no other is left
MIN_TRIALS = 20  # of each kind
PRIOR_TRIALS = 40
CAUTION_RANGE = -0.2, 1.5  # a speaker's own takes hold fewer near misses than other speech, so they lower it little
RIDGE = 200.0  # on standardized evidence
MAX_GAP = 100.0  # a frame


@dataclass(frozen=True)
class Calibration:
    """A logistic regression over `evidence`, for even odds of a listed phrase and another one."""

    weights: tuple[float, ...] = (-1.7, -2.1, 0.4, 5.0)  # serves a model that has no trials of its own
    threshold: float = 0.5

    def confidence(self, evidence: np.ndarray) -> np.ndarray:
        """It takes as many of the values as it has weights for."""
        *weights, bias = self.weights
        return chance(evidence[..., : len(weights)] @ weights + bias)

    def with_caution(self, caution: float) -> Calibration:
        """The threshold is raised by so many log-odds."""
        return replace(self, threshold=float(chance(log_odds(self.threshold) + caution))) if caution else self


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def log_odds(chance: float | np.ndarray) -> np.ndarray:
    return np.log(chance + 1e-13) - np.log(1 - chance + 1e-13)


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
    return np.array([log_gap(gaps.sum(), speech_frames), *np.log([by_state.mean() + 0.5, 1 + margin])])


def log_gap(gap: float, speech_frames: int) -> float:
    return float(np.log(np.clip(gap / max(speech_frames, 3), 0, MAX_GAP) + 0.5))


def calibrate(trials: Sequence[Trial], otherwise: Calibration, false_accepts: float) -> Calibration:
    """The threshold lets through that share of these trials' unlisted words."""
    from sklearn.linear_model import LogisticRegression

    listed, right = np.array([t.listed for t in trials], bool), np.array([t.right for t in trials], bool)
    if min(right.sum(), (~listed).sum()) < MIN_TRIALS:
        return otherwise
    values = np.array([trial.evidence for trial in trials])
    balance = np.where(listed, 0.5 / listed.mean(), 0.5 / (1 - listed.mean()))
    axes = np.eye(values.shape[1])
    if len(axes) > len(Calibration().weights) - 1:
        # Several scorers agree on typical speech, and a free fit leans on one. That one may fail a severe speaker.
        spread = values.std(axis=0) + 1e-6
        axes = (LogisticRegression(alpha=RIDGE).fit(values / spread, right, sample_weight=balance).coef_ / spread).T
    fit = LogisticRegression(max_iter=1000).fit(values @ axes, right, sample_weight=balance)
    weights = (*(axes @ fit.coef_[0]).tolist(), float(fit.intercept_[0]))
    return Calibration(weights, float(np.quantile(Calibration(weights).confidence(values[~listed]), 1 - false_accepts)))


def own_caution(calibration: Calibration, unlisted: Sequence[Trial], false_accepts: float) -> float:
    """The log-odds by which one speaker's threshold should differ, from trials of their own unlisted speech.

    A few trials say little, so the model's own threshold counts as `PRIOR_TRIALS` more.
    """
    if len(unlisted) < MIN_TRIALS:
        return 0.0
    odds = log_odds(calibration.confidence(np.array([trial.evidence for trial in unlisted])))
    shift = np.quantile(odds, 1 - false_accepts) - log_odds(calibration.threshold)
    return round(float(np.clip(shift * len(odds) / (len(odds) + PRIOR_TRIALS), *CAUTION_RANGE)), 2)
