"""MLLR (Leggetter and Woodland 1995): affine maps of the means, with a prior toward the parent class's map."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from msdasr.adaptation.regression_tree import RegressionTree
from msdasr.hmm.gmm import Gmms
from msdasr.hmm.stats import Stats

Form = Literal["none", "bias", "diagonal", "full"]
_RIDGE = 1e-6  # frames; keeps a system solvable when the prior is off
_ROWS = 512


@dataclass(frozen=True)
class MllrOptions:
    """Priors are in frames that agree with the parent's map. Counts are the frames that each form needs."""

    matrix_prior: float = 0.0
    diagonal_prior: float = 0.0
    bias_prior: float = 0.0
    full_count: float = 1000.0
    diagonal_count: float = 200.0
    bias_count: float = 10.0


def mllr(gmms: Gmms, stats: Stats, tree: RegressionTree, options: MllrOptions) -> tuple[Gmms, Form]:
    """Each node refines its parent's means, in the richest form that its data support. Returns the root's form too."""
    means, forms = gmms.means.copy(), []
    for node, members in enumerate(tree.members):
        seen = members[stats.counts[members] > 0]
        forms.append(_form(stats.counts[seen], gmms.dim, options))
        if node and forms[-1] != forms[0]:
            continue  # a class with little data is better served by its parent
        if forms[-1] != "none":
            matrix, bias = estimate(
                means[seen], gmms.variances[seen], stats.counts[seen], stats.sums[seen], forms[-1], options,
                population=means[members[:: 1 + len(members) // 1000]],
            )  # fmt: skip
            _move(means, members, np.ascontiguousarray(matrix.T, np.float32), bias.astype(np.float32))
    return replace(gmms, means=means), forms[0]


def _move(means: np.ndarray, members: np.ndarray, matrix: np.ndarray, bias: np.ndarray) -> None:
    """In place, and a few at a time, so that they stay in the processor's cache."""
    for first in range(0, len(members), _ROWS):
        rows = members[first : first + _ROWS]
        means[rows] = means.take(rows, axis=0) @ matrix + bias


def _form(counts: np.ndarray, dim: int, options: MllrOptions) -> Form:
    """Many copies of one word give many frames but few distinct Gaussians, so both are counted."""
    frames, distinct = counts.sum(), np.count_nonzero(counts > 0.05)
    if frames >= options.full_count and distinct > (dim if options.matrix_prior else 2 * dim):
        return "full"
    if frames >= options.diagonal_count and distinct >= 20:
        return "diagonal"
    return "bias" if frames >= options.bias_count else "none"


def estimate(
    means: np.ndarray,
    variances: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    form: Form,
    options: MllrOptions,
    *,
    population: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The (D, D) matrix and (D,) bias that best move ``means`` to the data: one weighted regression for each row.

    The regressors are standardized over ``population``, so that a prior means the same in any feature space.
    """
    count, dim = means.shape
    centre, spread = population.mean(axis=0), population.std(axis=0) + 1e-6
    regressors = np.column_stack([(means - centre) / spread, np.ones(count)])
    precisions = 1 / variances.astype(np.float64)
    precisions /= counts @ precisions / counts.sum()
    weights = counts[:, None] * precisions
    k = ((sums - counts[:, None] * means) * precisions).T @ regressors
    rows = np.arange(dim)
    change = np.zeros((dim, dim + 1))
    if form == "full":
        g = weighted_products(regressors, weights)
        priors = np.full((dim, dim + 1), options.matrix_prior)
        priors[rows, rows], priors[:, dim] = options.diagonal_prior, options.bias_prior
        g[:, np.arange(dim + 1), np.arange(dim + 1)] += priors + _RIDGE
        change = np.linalg.solve(g, k[..., None])[..., 0]
    elif form == "diagonal":
        g = np.empty((dim, 2, 2))
        g[:, 0, 0] = (weights * regressors[:, :dim] ** 2).sum(axis=0) + options.diagonal_prior + _RIDGE
        g[:, 0, 1] = g[:, 1, 0] = (weights * regressors[:, :dim]).sum(axis=0)
        g[:, 1, 1] = weights.sum(axis=0) + options.bias_prior + _RIDGE
        solved = np.linalg.solve(g, np.column_stack([k[rows, rows], k[:, dim]])[..., None])
        change[rows, rows], change[:, dim] = solved[..., 0].T
    else:
        change[:, dim] = k[:, dim] / (weights.sum(axis=0) + options.bias_prior + _RIDGE)
    slope = change[:, :dim] / spread
    return np.eye(dim) + slope, change[:, dim] - slope @ centre


def weighted_products(regressors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(D, D + 1, D + 1): for each column of (n, D) weights, the weighted sum of the regressors' outer products."""
    size = regressors.shape[1]
    if np.allclose(weights, weights[:, :1]):  # one shared variance gives every row the same
        return np.repeat([(regressors.T * weights[:, 0]) @ regressors], weights.shape[1], axis=0)
    products = np.empty((weights.shape[1], size, size))
    for product, roots in zip(products, np.sqrt(weights.T), strict=True):
        weighted = regressors * roots[:, None]
        np.matmul(weighted.T, weighted, out=product)
    return products
