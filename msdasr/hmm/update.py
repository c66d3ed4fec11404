"""Maximum-likelihood updates of mixtures, and their growth by splitting."""

import numpy as np
from numba import njit

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.stats import Stats

MIN_COUNT = 3.0  # frames; a Gaussian with fewer keeps its mean and variance
MIN_WEIGHT = 1e-5
FRAMES_PER_GAUSSIAN = 20  # no pdf is given more Gaussians than its frames can feed
SPLIT_STEP = 0.2  # standard deviations between a Gaussian and each of its halves


def reestimate(gmms: Gmms, stats: Stats, variance_floor: np.ndarray, *, variance_prior: float = 0.0) -> Gmms:
    """One M step. ``variance_prior`` adds that many frames of the average within-Gaussian variance to each Gaussian."""
    means, variances = gmms.means.copy(), gmms.variances.copy()
    _reestimate(stats.moments, means, variances, variance_floor.astype(np.float64), float(variance_prior))
    seen = gmms.per_pdf(stats.counts)[gmms.owners]
    weights = np.where(seen > 0, np.maximum(stats.counts / np.maximum(seen, 1e-10), MIN_WEIGHT), gmms.weights)
    return Gmms(gmms.offsets, weights / gmms.per_pdf(weights)[gmms.owners], means, variances)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _reestimate(moments: np.ndarray, means: np.ndarray, variances: np.ndarray, floor: np.ndarray, prior: float) -> None:
    dim = means.shape[1]
    pooled, total = np.zeros(dim), 1e-10
    for g in range(len(means)):
        if moments[g, 0] >= MIN_COUNT:
            total += moments[g, 0]
            for d in range(dim):
                means[g, d] = moments[g, 1 + d] / moments[g, 0]
                variances[g, d] = moments[g, 1 + dim + d] - moments[g, 1 + d] ** 2 / moments[g, 0]
                pooled[d] += variances[g, d]
    pooled *= prior / total
    for g in range(len(means)):
        if moments[g, 0] >= MIN_COUNT:
            for d in range(dim):
                variances[g, d] = max((variances[g, d] + pooled[d]) / (moments[g, 0] + prior), floor[d])


def allocate(occupancy: np.ndarray, total: int, power: float) -> np.ndarray:
    """Share at most ``total`` Gaussians among pdfs in proportion to occupancy ** power, as far as their data go."""
    caps = np.maximum(occupancy // FRAMES_PER_GAUSSIAN, 1)
    shares = np.maximum(occupancy, 1.0) ** power
    low, high = 0.0, float(total)
    for _ in range(40):
        middle = (low + high) / 2
        if np.clip(np.floor(middle * shares), 1, caps).sum() <= total:
            low = middle
        else:
            high = middle
    return np.clip(np.floor(low * shares), 1, caps).astype(np.int64)


def split(gmms: Gmms, targets: np.ndarray, rng: np.random.Generator) -> Gmms:
    """Halve the heaviest Gaussians of each pdf until it has its target, and never fewer than before."""
    while True:
        sizes = np.diff(gmms.offsets)
        extra = np.clip(targets - sizes, 0, sizes)
        if not extra.any():
            return gmms
        heaviest_first = np.lexsort((-gmms.weights, gmms.owners))
        copies = 1 + (np.arange(len(heaviest_first)) - gmms.offsets[gmms.owners] < extra[gmms.owners])
        source = np.repeat(heaviest_first, copies)
        means, variances = gmms.means[source], gmms.variances[source]
        second = np.cumsum(copies)[copies == 2] - 1
        step = SPLIT_STEP * np.sqrt(variances[second]) * rng.standard_normal((len(second), gmms.dim), np.float32)
        means[second] += step
        means[second - 1] -= step
        offsets = np.concatenate([[0], np.cumsum(sizes + extra)])
        gmms = Gmms(offsets, gmms.weights[source] / np.repeat(copies, copies), means, variances)
