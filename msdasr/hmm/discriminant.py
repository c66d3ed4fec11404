"""Linear discriminant analysis, and the model that it implies: one Gaussian a state, all of unit variance."""

from dataclasses import dataclass

import numpy as np

from msdasr.features.projection import splice
from msdasr.hmm.gmm import Gmms
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Shard
from msdasr.hmm.stats import class_stats
from msdasr.hmm.topology import STATES, visit_weights


@dataclass(eq=False)
class Scatter:
    """Statistics for LDA, with a class for each pdf. They add up over shards."""

    counts: np.ndarray  # (P,)
    sums: np.ndarray  # (P, D)
    products: np.ndarray  # (D, D) the sum of x xᵀ

    def __iadd__(self, other: Scatter) -> Scatter:
        self.counts, self.sums, self.products = (a + b for a, b in zip(self.parts, other.parts, strict=True))
        return self

    @property
    def parts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.counts, self.sums, self.products

    def times(self, weight: float) -> Scatter:
        return Scatter(*(weight * part.astype(np.float64) for part in self.parts))

    def through(self, matrix: np.ndarray, offset: np.ndarray) -> Scatter:
        """The statistics of ``x @ matrix + offset``."""
        sums = self.sums @ matrix
        cross = np.outer(sums.sum(axis=0), offset)
        products = matrix.T @ self.products @ matrix + cross + cross.T + self.counts.sum() * np.outer(offset, offset)
        return Scatter(self.counts, sums + np.outer(self.counts, offset), products)


def scatter(num_pdfs: int, context: int, visit_frames: float, shard: Shard, alignment: Alignment) -> Scatter:
    """Of a shard's frames, each joined with ``context`` neighbours on either side."""
    weights = visit_weights(alignment.units, visit_frames) * (alignment.pdfs >= 0)
    weights[alignment.units < STATES] *= min(1.0, visit_frames / 8)  # silence is as redundant as a long vowel
    clips, result = shard.clips(), None
    for first in range(0, len(clips), 50):
        frames = np.concatenate([splice(clip, context) for clip in clips[first : first + 50]])
        span = slice(shard.offsets[first], shard.offsets[first] + len(frames))
        if result is None:
            result = Scatter(np.zeros(num_pdfs), np.zeros((num_pdfs, frames.shape[1])), np.zeros(frames.shape[1:] * 2))
        seen, classes = np.unique(alignment.pdfs[span], return_inverse=True)
        stats = class_stats(frames, classes, len(seen), weights[span])
        result.counts[seen[seen >= 0]] += stats.counts[seen >= 0]
        result.sums[seen[seen >= 0]] += stats.sums[seen >= 0]
        frames *= np.sqrt(weights[span])[:, None]
        result.products += frames.T @ frames
    assert result is not None
    return result


def lda(stats: Scatter, dim: int, *, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """``x @ matrix + offset`` has mean 0, about unit variance within classes, and the best-separating axes first.

    ``shrinkage`` adds that share of each input's within-class variance to it, which keeps the map from leaning on
    directions that only the training recordings leave quiet.
    """
    from scipy.linalg import eigh

    counts = stats.counts[stats.counts > 0].astype(np.float64)
    means = stats.sums[stats.counts > 0] / counts[:, None]
    centre = counts @ means / counts.sum()
    spread = (means - centre) * np.sqrt(counts / counts.sum())[:, None]
    between = spread.T @ spread
    within = stats.products / counts.sum() - np.outer(centre, centre) - between
    within += np.diag(shrinkage * np.diag(within) + 1e-4 * np.diag(within).mean() + 1e-10)
    size = len(within)
    matrix = eigh(between, within, subset_by_index=(max(0, size - dim), size - 1))[1][:, ::-1]
    return matrix, -centre @ matrix


def unit_gaussians(stats: Scatter, pdf_states: np.ndarray, smoothing: float) -> Gmms:
    """From statistics in LDA's space. Each mean moves ``smoothing`` of the way to that of its monophone state."""
    members = np.eye(pdf_states.max() + 1)[:, pdf_states]
    monophones = (members @ stats.sums / (members @ stats.counts + 1e-3)[:, None])[pdf_states]
    own = (stats.sums + monophones) / (stats.counts + 1)[:, None]
    return Gmms.single(own + smoothing * (monophones - own), np.ones_like(own))
