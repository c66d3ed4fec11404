"""MAP (Gauvain and Lee 1994): each parameter moves toward the data as far as its own frames warrant.

In each function the old value counts as ``tau`` observations.
"""

from dataclasses import replace

import numpy as np

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.stats import Stats


def map_means(gmms: Gmms, stats: Stats, tau: float) -> Gmms:
    seen = np.flatnonzero(stats.counts)
    means = gmms.means.copy()
    means[seen] += (stats.sums[seen] - stats.counts[seen, None] * means[seen]) / (tau + stats.counts[seen, None])
    return replace(gmms, means=means)


def map_spread(gmms: Gmms, stats: Stats, tau: float, speech: np.ndarray) -> Gmms:
    """Weights and variances, about the means as they now stand.

    The variances of ``speech`` Gaussians first widen together, so that those with no data are not left too sharp.
    """
    counts, means = stats.counts[:, None], gmms.means.astype(np.float64)
    squares = np.maximum(stats.squares - 2 * stats.sums * means + counts * means**2, 0)
    widening = ((squares / gmms.variances)[speech].sum(axis=0) + tau) / (counts[speech].sum() + tau)
    variances = (tau * gmms.variances * np.where(speech[:, None], widening, 1) + squares) / (tau + counts)
    weights = tau * gmms.weights + stats.counts
    return replace(gmms, weights=weights / gmms.per_pdf(weights)[gmms.owners], variances=variances)
