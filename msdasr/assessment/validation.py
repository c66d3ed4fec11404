"""Cross-validation over speakers: repeats of stratified five folds, or leaving one out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import LeaveOneOut, RepeatedStratifiedKFold

from msdasr.assessment.accuracy import Accuracy, accuracy
from msdasr.assessment.search import FOLDS
from msdasr.progress import progress

REPEATS = 10


@dataclass(frozen=True)
class Outcome:
    truth: np.ndarray  # (speakers,)
    decided: np.ndarray  # (repeats, speakers)
    fitted: list[Any]  # one estimator a fold

    def accuracy(self, groups: Sequence[str]) -> Accuracy:
        return accuracy([(self.truth, repeat) for repeat in self.decided], groups)


@dataclass(frozen=True)
class Validation:
    """The same labels and seed give the same splits, so approaches and controls are compared on equal terms."""

    repeats: int = REPEATS
    leave_one_out: bool = False
    seed: int = 0
    jobs: int = 1

    def leaves_one_out(self, y: np.ndarray) -> bool:
        """Whether asked to, or because a group is too small to have a speaker in every fold."""
        return self.leave_one_out or bool(np.unique(y, return_counts=True)[1].min() < FOLDS)

    def run(self, estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, what: str = "") -> Outcome:
        """Fit a fresh copy of the estimator in each fold. With ``what``, show progress under that name."""
        if self.leaves_one_out(y):
            splitter, folds = LeaveOneOut(), len(y)
        else:
            splitter = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=self.repeats, random_state=self.seed)
            folds = FOLDS
        splits = list(splitter.split(X, y))
        fits = Parallel(self.jobs, return_as="generator")(
            delayed(clone(estimator).fit)(X[train], y[train]) for train, _ in splits
        )
        fitted = list(progress(fits, what, len(splits)) if what else fits)
        decided = np.empty((len(splits) // folds, len(y)), y.dtype)
        for index, (model, (_, test)) in enumerate(zip(fitted, splits, strict=True)):
            decided[index // folds, test] = model.predict(X[test])
        return Outcome(y, decided, fitted)
