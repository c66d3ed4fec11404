"""MAP with a prior under which similar states move alike, so that ten words also teach the sounds they lack.

A state's shift is a Gaussian process over the initial model's state means. That is how a speaker's substitutions are
learned: where one /s/ has moved toward /sh/, every /s/ and /z/ follows part of the way.
"""

from dataclasses import replace

import numpy as np

from msdasr.hmm.gmm import Gmms, sum_rows
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.stats import Stats

MAX_STATES = 1500  # the best-observed states speak for the rest, since the solution costs their number cubed


def shift_neighbours(gmms: Gmms, stats: Stats, initial: AcousticModel, prior: float, width: float) -> Gmms:
    """``prior`` is in frames; ``width`` is the kernel's squared length as a share of the variance among states."""
    speech = ~initial.silent_pdfs
    counts = gmms.per_pdf(stats.counts) * speech
    seen = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MAX_STATES)]
    rows, offsets = gmms.rows(seen)
    residuals = sum_rows(stats.sums[rows] - stats.counts[rows, None] * gmms.means[rows], offsets) / counts[seen, None]
    centres = initial.gmms.standard_centres.astype(np.float32)
    centres /= np.sqrt(2 * width * centres.var(axis=0).sum() + 1e-10)
    squares = np.square(centres).sum(axis=1)
    kernel = np.exp(2 * centres @ centres[seen].T - squares[:, None] - squares[seen]) * speech[:, None]
    pulls = np.linalg.solve(kernel[seen] + np.diag(prior / counts[seen] + 1e-3), residuals).astype(np.float32)
    means = (kernel @ pulls).take(gmms.owners, axis=0)
    means += gmms.means
    return replace(gmms, means=means)
