"""The hierarchical classifier of Kodrasi, Pernon, Laganaro and Bourlard (2021), as scikit-learn estimators.

Each row is one speaker, so no split can put a speaker on both sides.
"""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from msdasr.assessment.search import FOLDS, Hyperparameters, anova_ranking, scaled, search, standardization

SIZES = (5, 10, 15, 20)
CS = tuple(10.0**power for power in range(-2, 5))
GAMMAS = tuple(10.0**power for power in range(-4, 3))
# For classes too small to search on. The kernel is wide, since new speakers lie far from so few known ones.
FIXED_SIZE, FIXED_C, FIXED_GAMMA = 10, 10.0, 0.1


class SelectedSVM(ClassifierMixin, BaseEstimator):
    """Scaling, ANOVA F selection and an RBF SVM for two classes, tuned by a five-fold search.

    ``sizes`` lists the numbers of features to try; None keeps every feature. Where a class has fewer than five rows
    there is no search: it takes 10 features, C = 10, γ = 0.1 / features and classes of equal weight, and
    ``searched_`` is False. NaN is a missing value, and takes the training rows' mean.
    """

    def __init__(
        self, *, sizes: Sequence[int] | None = SIZES, Cs: Sequence[float] = CS, gammas: Sequence[float] = GAMMAS
    ) -> None:
        self.sizes = sizes
        self.Cs = Cs
        self.gammas = gammas

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, classes = _training_data(self, X, y)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported. Use HierarchicalClassifier.")
        second, width = classes == 1, rows.shape[1]
        self.searched_ = bool(np.bincount(classes).min() >= FOLDS)
        if self.searched_:
            sizes = sorted({min(size, width) for size in self.sizes or [width]})
            self.settings_ = search(rows, second, sizes, self.Cs, self.gammas)
        else:
            size = min(FIXED_SIZE, width) if self.sizes else width
            self.settings_ = Hyperparameters(size, FIXED_C, FIXED_GAMMA / size)
        self.selected_ = np.sort(anova_ranking(rows, second)[: self.settings_.n_features])
        self.mean_, self.scale_ = standardization(rows[:, self.selected_])
        # The search weighs the classes equally through its score. Weights on top of it let a small C win by rounding
        # error, and then give one class to everybody.
        svm = SVC(C=self.settings_.C, gamma=self.settings_.gamma, class_weight=None if self.searched_ else "balanced")
        svm.fit(self._scaled(rows), classes)
        self.support_vectors_, self.dual_coef_, self.intercept_ = svm.support_vectors_, svm.dual_coef_, svm.intercept_
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Positive for the second class; ±1 at the margin."""
        check_is_fitted(self)
        rows = self._scaled(validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False))
        kernel = np.exp(-self.settings_.gamma * cdist(rows, self.support_vectors_, "sqeuclidean"))
        return kernel @ self.dual_coef_[0] + self.intercept_[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        second = self.decision_function(X) >= 0
        return self.classes_[second.astype(int)]

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        return scaled(rows[:, self.selected_], self.mean_, self.scale_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags


class HierarchicalClassifier(ClassifierMixin, BaseEstimator):
    """SVM 1 tells the ``reference`` class from patients; SVM 2 tells the two patient classes apart.

    Each is a `SelectedSVM` with its own features and settings, kept in ``svms_``. Two classes need SVM 1 alone. With
    more than two patient classes, each pair has an SVM and they vote. ``reference`` defaults to "neurotypical" where
    that is a class, and otherwise to the first class.
    """

    def __init__(
        self,
        reference: Any = None,
        *,
        sizes: Sequence[int] | None = SIZES,
        Cs: Sequence[float] = CS,
        gammas: Sequence[float] = GAMMAS,
    ) -> None:
        self.reference = reference
        self.sizes = sizes
        self.Cs = Cs
        self.gammas = gammas

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, classes = _training_data(self, X, y)
        names = self.classes_.tolist()
        default = "neurotypical" if "neurotypical" in names else names[0]
        reference = default if self.reference is None else self.reference
        if reference not in names:
            raise ValueError(f"The reference class {reference!r} is not among the classes {names}.")
        self.reference_index_ = names.index(reference)
        tasks = [(rows, classes != self.reference_index_)]
        for pair in self._patient_pairs():
            within = np.isin(classes, pair)
            tasks.append((rows[within], classes[within] == pair[1]))
        self.svms_ = [SelectedSVM(sizes=self.sizes, Cs=self.Cs, gammas=self.gammas).fit(*task) for task in tasks]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        votes = np.zeros((len(rows), len(self.classes_)))
        for (first, second), svm in zip(self._patient_pairs(), self.svms_[1:], strict=True):
            margin = svm.decision_function(rows)
            vote = np.where(margin >= 0, 1, -1) + np.tanh(margin) / len(self.classes_)  # margins only break ties
            votes[:, first] -= vote
            votes[:, second] += vote
        votes[:, self.reference_index_] = np.where(self.svms_[0].predict(rows), -np.inf, np.inf)
        return self.classes_[votes.argmax(axis=1)]

    def svm_names(self) -> list[str]:
        """What each of ``svms_`` tells apart."""
        pairs = [f"{self.classes_[first]} / {self.classes_[second]}" for first, second in self._patient_pairs()]
        others = "patients" if pairs else self.classes_[1 - self.reference_index_]
        return [f"{self.classes_[self.reference_index_]} / {others}", *pairs]

    def _patient_pairs(self) -> list[tuple[int, int]]:
        return list(itertools.combinations(np.delete(range(len(self.classes_)), self.reference_index_), 2))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _training_data(estimator: BaseEstimator, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Check the input and set ``classes_``. Returns the rows, and each row's place in ``classes_``."""
    rows, labels = validate_data(estimator, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
    check_classification_targets(labels)
    estimator.classes_, classes = np.unique(labels, return_inverse=True)
    if len(estimator.classes_) < 2:
        raise ValueError("The training data hold only one class, and at least two are needed.")
    return rows, classes
