"""Diagonal Gaussian mixtures, one for each tied state (a "pdf"), and their likelihoods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from msdasr.hmm.lanes import LANES, add, exp, fma, load, log, maximum, splat, store, subtract


@dataclass(frozen=True, eq=False)
class Gmms:
    """G Gaussians of D dimensions, end to end: pdf p owns ``offsets[p]:offsets[p + 1]``."""

    offsets: np.ndarray  # (P + 1,) int
    weights: np.ndarray  # (G,)
    means: np.ndarray  # (G, D)
    variances: np.ndarray  # (G, D)

    def __post_init__(self) -> None:
        # One precision in memory and on disk, so that a model behaves the same after it is saved and loaded.
        for name, kind in ("offsets", np.int64), ("weights", np.float32), ("means", "f"), ("variances", "f"):
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), kind))

    @classmethod
    def single(cls, means: np.ndarray, variances: np.ndarray) -> Gmms:
        return cls(np.arange(len(means) + 1), np.ones(len(means)), means, variances)

    @property
    def num_pdfs(self) -> int:
        return len(self.offsets) - 1

    @property
    def dim(self) -> int:
        return self.means.shape[1]

    @cached_property
    def owners(self) -> np.ndarray:
        """(G,) the pdf of each Gaussian."""
        return np.repeat(np.arange(self.num_pdfs), np.diff(self.offsets))

    @cached_property
    def packed(self) -> np.ndarray:
        """(G, 2 D' + 1) rows for `score_block`; D' is D rounded up to even."""
        return _pack(self.weights, self.means, self.variances)

    @property
    def centres(self) -> np.ndarray:
        """(P, D) the mean of each mixture."""
        return self._moments[0]

    @cached_property
    def standard_centres(self) -> np.ndarray:
        """The same, in typical standard deviations."""
        return self.centres / np.sqrt(self.variances[:: 1 + len(self.variances) // 1000].mean(axis=0))

    @cached_property
    def collapsed(self) -> Gmms:
        """One Gaussian for each mixture, with its mean and variance."""
        return Gmms.single(*self._moments)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        return _mixture_moments(self.offsets, self.weights, self.means, self.variances)

    def rows(self, pdfs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The Gaussians of these mixtures, in this order, and the offsets of the mixtures among them."""
        sizes = np.diff(self.offsets)[pdfs]
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        return np.arange(offsets[-1]) + np.repeat(self.offsets[pdfs] - offsets[:-1], sizes), offsets

    def select(self, pdfs: np.ndarray) -> Gmms:
        rows, offsets = self.rows(pdfs)
        return Gmms(offsets, self.weights[rows], self.means[rows], self.variances[rows])

    def per_pdf(self, values: np.ndarray) -> np.ndarray:
        """Sum (G, ...) values over each mixture."""
        sums = sum_rows(np.ascontiguousarray(values, np.float64).reshape(len(values), -1), self.offsets)
        return sums.reshape(self.num_pdfs, *values.shape[1:])

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """(T, P) for (T, D) frames."""
        return _score_all(self.packed, self.offsets, np.ascontiguousarray(frames, np.float32)).T[: len(frames)]


@njit(cache=True, nogil=True)
def sum_rows(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(offsets) - 1, values.shape[1]))
    for pdf in range(len(sums)):
        for g in range(offsets[pdf], offsets[pdf + 1]):
            for d in range(values.shape[1]):
                sums[pdf, d] += values[np.uintp(g), d]
    return sums


@njit(cache=True, nogil=True)
def _mixture_moments(
    offsets: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    centres, spreads = np.zeros((len(offsets) - 1, means.shape[1])), np.zeros((len(offsets) - 1, means.shape[1]))
    for pdf in range(len(centres)):
        for g in range(np.uintp(offsets[pdf]), np.uintp(offsets[pdf + 1])):
            for d in range(means.shape[1]):
                centres[pdf, d] += weights[g] * means[g, d]
        for g in range(np.uintp(offsets[pdf]), np.uintp(offsets[pdf + 1])):
            for d in range(means.shape[1]):
                spreads[pdf, d] += weights[g] * (variances[g, d] + (means[g, d] - centres[pdf, d]) ** 2)
    return centres, spreads


@njit(cache=True, nogil=True, error_model="numpy")
def _pack(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Pairs (a, b) with (a x + b)² = (x - mean)² / (2 variance), then the log of weight times normalizer."""
    count, dim = means.shape
    packed = np.zeros((count, 2 * (dim + dim % 2) + 1), np.float32)
    for g in range(count):
        constant, product = np.log(np.float64(weights[g])) - 0.5 * dim * np.log(np.pi), 1.0
        for d in range(dim):
            a = np.sqrt(np.float32(0.5) / variances[g, d])
            packed[g, 2 * d], packed[g, 2 * d + 1] = a, -a * means[g, d]
            product *= a
            if d % 16 == 15:
                constant, product = constant + np.log(product), 1.0
        packed[g, -1] = constant + np.log(product)
    return packed


@njit(cache=True)
def lane_rows(count: int) -> np.ndarray:
    """Zeros of shape (count, LANES) that start on a cache line."""
    spare = np.zeros(count * LANES + 16, np.float32)
    skip = (16 - np.int64(spare.ctypes.data) // 4 % 16) % 16
    return spare[skip : skip + count * LANES].reshape(count, LANES)


@njit(cache=True, nogil=True)
def workspace(packed: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ``block`` and ``parts`` that `score_block` needs."""
    widest = 1
    for pdf in range(len(offsets) - 1):
        widest = max(widest, offsets[pdf + 1] - offsets[pdf])
    return lane_rows(packed.shape[1] // 2), lane_rows(widest)


@njit(cache=True, nogil=True)
def fill_block(block: np.ndarray, frames: np.ndarray, start: int) -> None:
    for lane in range(min(LANES, len(frames) - start)):
        for d in range(frames.shape[1]):
            block[d, lane] = frames[start + lane, d]


@njit(cache=True, nogil=True, inline="always")
def score_block(
    packed: np.ndarray,
    first: int,
    last: int,
    block: np.ndarray,
    parts: np.ndarray,
    out: np.ndarray,
    row: int | np.uint32,
) -> None:
    """Write to ``out[row]`` the log-likelihood of Gaussians ``first:last`` for a (D', LANES) block of frames.

    With several Gaussians, ``parts[k]`` is left proportional to the posterior of the k-th.
    """
    width = np.uintp(packed.shape[1] - 1)
    best = splat(-3e38)
    for k in range(last - first):
        g = np.uintp(first + k)
        even = odd = splat(0.0)
        for d in range(0, len(block), 2):
            i = np.uintp(2 * d)
            u = fma(load(block, d), splat(packed[g, i]), splat(packed[g, i + np.uintp(1)]))
            even = fma(u, u, even)  # before the next load, or the sums no longer fit in AVX2's registers
            v = fma(load(block, d + 1), splat(packed[g, i + np.uintp(2)]), splat(packed[g, i + np.uintp(3)]))
            odd = fma(v, v, odd)
        score = subtract(splat(packed[g, width]), add(even, odd))
        store(parts, k, score)
        best = maximum(best, score)
    if last - first > 1:
        total = splat(0.0)
        for k in range(last - first):
            part = exp(subtract(load(parts, k), best))
            store(parts, k, part)
            total = add(total, part)
        best = add(best, log(total))
    else:
        store(parts, 0, splat(1.0))
    store(out, row, best)


@njit(cache=True, nogil=True)
def _score_all(packed: np.ndarray, offsets: np.ndarray, frames: np.ndarray) -> np.ndarray:
    block, parts = workspace(packed, offsets)
    blocks = (len(frames) + LANES - 1) // LANES
    result = np.empty(((len(offsets) - 1) * blocks, LANES), np.float32)
    for start in range(0, len(frames), LANES):
        fill_block(block, frames, start)
        for pdf in range(len(offsets) - 1):
            score_block(packed, offsets[pdf], offsets[pdf + 1], block, parts, result, pdf * blocks + start // LANES)
    return result.reshape(len(offsets) - 1, blocks * LANES)
