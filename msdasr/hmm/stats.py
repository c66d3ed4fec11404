"""Sufficient statistics of aligned frames. They add up over shards, in double precision."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from msdasr.hmm.gmm import Gmms, lane_rows, score_block, workspace
from msdasr.hmm.lanes import LANES

MIN_POSTERIOR = 1e-4


@dataclass(eq=False)
class Stats:
    """Zeroth, first and second moments of each Gaussian or class."""

    moments: np.ndarray  # (G, 1 + 2 D): count, sums, sums of squares
    log_likelihood: float = 0.0

    @property
    def dim(self) -> int:
        return self.moments.shape[1] // 2

    @property
    def counts(self) -> np.ndarray:
        return self.moments[:, 0]

    @property
    def sums(self) -> np.ndarray:
        return self.moments[:, 1 : 1 + self.dim]

    @property
    def squares(self) -> np.ndarray:
        return self.moments[:, 1 + self.dim :]

    def __iadd__(self, other: Stats) -> Stats:
        self.moments += other.moments
        self.log_likelihood += other.log_likelihood
        return self

    def mean_and_variance(self) -> tuple[np.ndarray, np.ndarray]:
        counts = np.maximum(self.counts, 1e-10)[:, None]
        means = self.sums / counts
        return means, np.maximum(self.squares / counts - means**2, 0.0)

    def pooled(self) -> Stats:
        return Stats(self.moments.sum(axis=0, keepdims=True))


def accumulate(gmms: Gmms, frames: np.ndarray, pdfs: np.ndarray, weights: np.ndarray | None = None) -> Stats:
    """Share each of (T, D) frames among the Gaussians of its pdf. A negative pdf leaves the frame out."""
    moments = np.zeros((len(gmms.weights), 1 + 2 * gmms.dim))
    weights = _weights(frames, weights)
    scores = _accumulate(gmms.packed, gmms.offsets, readonly(frames), pdfs.astype(np.int32), weights, moments)
    return Stats(moments, float(np.sum(scores * weights, dtype=np.float64)))


def aligned_scores(gmms: Gmms, frames: np.ndarray, pdfs: np.ndarray) -> np.ndarray:
    """(T,) the log-likelihood of each frame under its pdf."""
    nothing = np.zeros(len(frames), np.float32)
    return _accumulate(gmms.packed, gmms.offsets, readonly(frames), pdfs.astype(np.int32), nothing, np.zeros((0, 0)))


def class_stats(frames: np.ndarray, classes: np.ndarray, num_classes: int, weights: np.ndarray | None = None) -> Stats:
    """Moments of the frames in each class. A negative class leaves the frame out."""
    moments = np.zeros((num_classes, 1 + 2 * frames.shape[1]))
    _add_by_class(readonly(frames), classes.astype(np.int32), _weights(frames, weights), moments)
    return Stats(moments)


def _weights(frames: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    return np.ones(len(frames), np.float32) if weights is None else np.asarray(weights, np.float32)


def readonly(frames: np.ndarray) -> np.ndarray:
    """Frames in the one form that the kernels are compiled for, whether they lie in memory or on disk."""
    view = np.ascontiguousarray(frames, np.float32).view(np.ndarray)
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _add_frame(moments: np.ndarray, row: int, frames: np.ndarray, t: int, weight: float) -> None:
    dim, g, f = np.uintp(frames.shape[1]), np.uintp(row), np.uintp(t)
    one = np.uintp(1)
    moments[g, 0] += weight
    for d in range(dim):
        moments[g, one + d] += weight * frames[f, d]
    for d in range(dim):
        moments[g, one + dim + d] += weight * frames[f, d] * frames[f, d]


@njit(cache=True, nogil=True, fastmath=True)
def _add_by_class(frames: np.ndarray, classes: np.ndarray, weights: np.ndarray, moments: np.ndarray) -> None:
    for t in range(len(frames)):
        if classes[t] >= 0:
            _add_frame(moments, classes[t], frames, t, weights[t])


@njit(cache=True, nogil=True)
def group(keys: np.ndarray, num_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """Counting sort: ``order[starts[k]:starts[k + 1]]`` are the places of key k. Negative keys are left out."""
    starts = np.zeros(num_keys + 2, np.int32)
    for key in keys:
        if key >= 0:
            starts[key + 2] += 1
    for key in range(2, num_keys + 2):
        starts[key] += starts[key - 1]
    order = np.empty(starts[-1], np.int32)
    for place, key in enumerate(keys):
        if key >= 0:
            order[starts[key + 1]] = place
            starts[key + 1] += 1
    return order, starts[:-1]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _accumulate(
    packed: np.ndarray,
    offsets: np.ndarray,
    frames: np.ndarray,
    pdfs: np.ndarray,
    weights: np.ndarray,
    moments: np.ndarray,
) -> np.ndarray:
    block, parts = workspace(packed, offsets)
    out = lane_rows(1)
    scores = np.zeros(len(frames), np.float32)
    order, starts = group(pdfs, len(offsets) - 1)
    for pdf in range(len(offsets) - 1):
        first, last = offsets[pdf], offsets[pdf + 1]
        for start in range(starts[pdf], starts[pdf + 1], LANES):
            size = min(LANES, starts[pdf + 1] - start)
            # Lanes innermost, so that the frames' cache misses overlap.
            for d in range(frames.shape[1]):
                for lane in range(size):
                    block[d, lane] = frames[np.uintp(order[np.uintp(start + lane)]), d]
            score_block(packed, first, last, block, parts, out, 0)
            for lane in range(size):
                t = order[start + lane]
                scores[t] = out[0, lane]
                if weights[t] == 0:
                    continue
                total = 0.0
                for k in range(last - first):
                    total += parts[k, lane]
                for k in range(last - first):
                    if parts[k, lane] > MIN_POSTERIOR * total:
                        _add_frame(moments, first + k, frames, t, weights[t] * parts[k, lane] / total)
    return scores
