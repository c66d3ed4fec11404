"""Linear discriminant analysis."""

from dataclasses import dataclass

import numpy as np

from msdasr.hmm.stats import Stats, class_stats


@dataclass(eq=False)
class Scatter:
    """Statistics for LDA, which add up over shards."""

    classes: Stats
    products: np.ndarray  # (D, D) the sum of x xᵀ

    @classmethod
    def of(cls, frames: np.ndarray, classes: np.ndarray, num_classes: int) -> "Scatter":
        used = frames[classes >= 0]
        return cls(class_stats(frames, classes, num_classes), (used.T @ used).astype(np.float64))

    def __iadd__(self, other: "Scatter") -> "Scatter":
        self.classes += other.classes
        self.products += other.products
        return self


def lda(scatter: Scatter, dim: int, *, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """``x @ matrix + offset`` has mean 0, about unit variance within classes, and the best-separating axes first.

    ``shrinkage`` adds that share of each input's within-class variance to it, which keeps the map from leaning on
    directions that only the training recordings leave quiet.
    """
    from scipy.linalg import eigh

    seen = scatter.classes.counts > 0
    counts, means = scatter.classes.counts[seen], scatter.classes.mean_and_variance()[0][seen]
    centre = counts @ means / counts.sum()
    spread = (means - centre) * np.sqrt(counts / counts.sum())[:, None]
    between = spread.T @ spread
    within = scatter.products / counts.sum() - np.outer(centre, centre) - between
    within += np.diag(shrinkage * np.diag(within) + 1e-4 * np.diag(within).mean() + 1e-10)
    size = len(within)
    matrix = eigh(between, within, subset_by_index=(max(0, size - dim), size - 1))[1][:, ::-1]
    return matrix, -centre @ matrix
