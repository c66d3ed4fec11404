"""The nested search for one SVM's settings.

It makes the choice of ``GridSearchCV`` over a scaler, an ANOVA selection and an RBF ``SVC``, with far less work. A fold
is scaled and ranked once, its kernels serve every C, and a candidate is dropped as soon as it cannot win.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

# SVC's own solver. Going through SVC spends nine tenths of each small fit on checking its input.
from sklearn.svm import _libsvm

FOLDS = 5
ROUNDING = 1e-9


class Hyperparameters(NamedTuple):
    n_features: int
    C: float
    gamma: float


def standardization(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and scale, with its missing values at the mean. A constant or empty column has scale 1."""
    known = ~np.isnan(X)
    mean = np.where(known, X, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return mean, np.where(_varies(X), np.where(known, X, mean).std(axis=0), 1)


def scaled(X: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """A missing value becomes the mean, so it is filled from the same rows as the scaling."""
    return np.nan_to_num((X - mean) / scale)


def _varies(X: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(X) > np.fmin.reduce(X)


def anova_ranking(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Columns by falling ANOVA F between the two classes of boolean ``y``, with ties as ``SelectKBest`` breaks them.

    For two classes F rises with the squared correlation with the label, which needs no degrees of freedom.
    """
    correlation = np.abs((scaled(X, *standardization(X)) * (y - y.mean())[:, None]).sum(axis=0))
    return np.argsort(np.where(_varies(X), correlation, -1), kind="stable")[::-1]


def search(
    X: np.ndarray, y: np.ndarray, sizes: Sequence[int], Cs: Sequence[float], gammas: Sequence[float]
) -> Hyperparameters:
    """The settings with the best mean balanced accuracy over stratified folds. Of equals, the first listed wins."""
    _libsvm.set_verbosity_wrap(0)
    folds = [_Fold(X, y, train, test) for train, test in StratifiedKFold(FOLDS).split(X, y)]
    candidates = [Hyperparameters(*values) for values in itertools.product(sizes, Cs, gammas)]
    best, best_score = candidates[0], -1.0
    for candidate in candidates:
        total = 0.0
        for done, fold in enumerate(folds, 1):
            total += fold.balanced_accuracy(candidate)
            if (total + FOLDS - done) / FOLDS < best_score - ROUNDING:
                break
        if total / FOLDS > best_score:
            best, best_score = candidate, total / FOLDS
        if best_score == 1:
            break
    return best


class _Fold:
    """One split. Its scaling and ranking come from its training rows alone."""

    def __init__(self, X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> None:
        self.rows = scaled(X[np.concatenate([train, test])], *standardization(X[train]))
        self.ranking = anova_ranking(X[train], y[train])
        self.labels = y[train].astype(np.float64)
        self.truth = y[test]
        self.positives = np.count_nonzero(self.truth)
        self.size = 0

    def balanced_accuracy(self, settings: Hyperparameters) -> float:
        count = len(self.labels)
        if settings.n_features != self.size:
            self.size = settings.n_features
            selected = self.rows[:, np.sort(self.ranking[: self.size])]
            norms = np.vecdot(selected, selected)
            self.distances = norms[:, None] + norms[:count] - 2 * (selected @ selected[:count].T)
            self.kernels: dict[float, np.ndarray] = {}
        if settings.gamma not in self.kernels:
            self.kernels[settings.gamma] = np.exp(-settings.gamma * self.distances)
        kernel = self.kernels[settings.gamma]
        support, _, _, weights, intercept, *_ = _libsvm.fit(
            kernel[:count], self.labels, kernel="precomputed", C=settings.C
        )
        right = (kernel[count:, support] @ weights[0] + intercept[0] <= 0) == self.truth
        hits = np.count_nonzero(right & self.truth)
        return float((np.count_nonzero(right) - hits) / (len(right) - self.positives) + hits / self.positives) / 2
