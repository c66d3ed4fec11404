"""Maps of the features that make them likeliest (Gales 1998, 1999): fMLLR for a speaker, and MLLT for a corpus.

Both take one Gaussian for each state. Such a simple target needs no posteriors, and has absorbed no speaker's voice
(Stemmer, Brugnara and Giuliani 2005).
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from msdasr.adaptation.mllr import weighted_products
from msdasr.features.projection import Projection
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.stats import class_stats

MOST_FRAMES = 12_000  # of one speaker's speech; more add nothing
PRIOR = 200.0  # frames that agree with no change
SWEEPS = 20  # over the rows
_MLLT_PRIOR = 10.0  # frames of the average variance


@dataclass(eq=False)
class Objective:
    """count · log |det A| + Σ (w · k - w G w / 2), over the rows w of [A b]."""

    count: float
    k: np.ndarray  # (D, D + 1)
    g: np.ndarray  # (D, D + 1, D + 1)

    @classmethod
    def of(cls, frames: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Objective:
        """Each of the (T, D) frames has its own Gaussian."""
        extended = np.column_stack([frames, np.ones(len(frames))])
        return cls(len(frames), (means / variances).T @ extended, weighted_products(extended, 1 / variances))

    @classmethod
    def expected(cls, means: np.ndarray, variances: np.ndarray) -> Objective:
        """Of frames that these Gaussians would emit, one each. No change suits them best."""
        own, diagonal = cls.of(means, means, variances), np.arange(means.shape[1])
        own.g[:, diagonal, diagonal] += (1 / variances).T @ variances
        return own

    def plus(self, other: Objective, frames: float) -> Objective:
        share = frames / other.count
        return Objective(self.count + frames, self.k + share * other.k, self.g + share * other.g)

    def best(self) -> Projection:
        rows = _maximize(float(self.count), self.k, np.linalg.inv(self.g), SWEEPS)
        return Projection(0, rows[:, :-1].T, rows[:, -1])


class Fmllr:
    """Finds speakers' transforms toward one model. Silence is left out, so that none learns the room."""

    def __init__(self, model: AcousticModel, prior: float = PRIOR) -> None:
        self._target, self._speech, self._prior = model.gmms.collapsed, ~model.silent_pdfs, prior
        self._unchanged = Objective.expected(self._target.means[self._speech], self._target.variances[self._speech])

    def __call__(self, frames: np.ndarray, pdfs: np.ndarray) -> Projection:
        """A negative pdf leaves the frame out."""
        used = np.flatnonzero((pdfs >= 0) & self._speech[pdfs])
        used = used[:: 1 + len(used) // MOST_FRAMES]
        if not len(used):
            return self._unchanged.best()
        own = Objective.of(frames[used], self._target.means[pdfs[used]], self._target.variances[pdfs[used]])
        return own.plus(self._unchanged, self._prior).best()


def mllt(frames: np.ndarray, pdfs: np.ndarray, rounds: int = 4) -> np.ndarray:
    """The (D, D) matrix after which the states' covariances are most nearly diagonal."""
    matrix, (_, classes) = np.eye(frames.shape[1]), np.unique(pdfs, return_inverse=True)
    for _ in range(rounds):
        stats = class_stats(turned := frames @ matrix, classes, int(classes.max()) + 1)
        (means, variances), counts = stats.mean_and_variance(), stats.counts[:, None]
        variances = (counts * variances + _MLLT_PRIOR * np.average(variances, 0, stats.counts)) / (counts + _MLLT_PRIOR)
        matrix = matrix @ Objective.of(turned - means[classes], 0 * turned, variances[classes]).best().matrix
    return matrix


@njit(cache=True, nogil=True)
def _maximize(count: float, k: np.ndarray, inverses: np.ndarray, sweeps: int) -> np.ndarray:
    """A row at a time. Its cofactors are a column of A's inverse, which Sherman and Morrison's formula keeps up."""
    dim = len(k)
    rows, inverse = np.eye(dim, dim + 1), np.eye(dim)
    toward, rest, moved = np.empty(dim + 1), np.empty(dim + 1), np.empty(dim)
    for step in range(sweeps * dim):
        i, a, b = step % dim, 0.0, 0.0
        for r in range(dim + 1):
            toward[r], rest[r] = 0.0, inverses[i, r, dim] * k[i, dim]
            for c in range(dim):
                toward[r] += inverses[i, r, c] * inverse[c, i]
                rest[r] += inverses[i, r, c] * k[i, c]
        for c in range(dim):
            a, b = a + inverse[c, i] * toward[c], b + inverse[c, i] * rest[c]
        scale = (np.sqrt(b * b + 4 * a * count) - b) / (2 * a)
        for c in range(dim):
            moved[c] = 0.0
            for r in range(dim):
                moved[c] += (scale * toward[r] + rest[r] - rows[i, r]) * inverse[r, c]
        for r in range(dim + 1):
            rows[i, r] = scale * toward[r] + rest[r]
        for r in range(dim):
            factor = inverse[r, i] / (1 + moved[i])
            for c in range(dim):
                inverse[r, c] -= factor * moved[c]
    return rows
