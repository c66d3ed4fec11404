"""A linear classifier with nothing to search for. On a few dozen speakers, a search costs more than it finds."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

WIDE = 200  # features, from which on a covariance matrix is too large to estimate


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """LDA with Ledoit-Wolf shrinkage. Columns are parted at ``splits``, and the parts' probabilities are averaged."""

    def __init__(self, splits: Sequence[int] = ()) -> None:
        self.splits = splits

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        self.models_ = [self._model(part.shape[1]).fit(part, y) for part in np.hsplit(X, list(self.splits))]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        parts = zip(self.models_, np.hsplit(X, list(self.splits)), strict=True)
        return self.classes_[np.mean([model.predict_proba(part) for model, part in parts], axis=0).argmax(axis=1)]

    def _model(self, width: int) -> Pipeline:
        equal = np.full(len(self.classes_), 1 / len(self.classes_))
        shrunk = LinearDiscriminantAnalysis("lsqr", "auto", priors=equal)
        last = shrunk if width < WIDE else LogisticRegression(alpha=100.0, class_weight="balanced")
        return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), last)
