"""MAP (Gauvain and Lee 1994): each parameter moves toward the data as far as its own frames warrant."""

from dataclasses import replace

import numpy as np

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.stats import Stats


def map_means(gmms: Gmms, stats: Stats, tau: float) -> Gmms:
    """The old mean counts as ``tau`` frames."""
    seen = np.flatnonzero(stats.counts)
    means = gmms.means.copy()
    means[seen] = (tau * means[seen] + stats.sums[seen]) / (tau + stats.counts[seen, None])
    return replace(gmms, means=means)
