"""How near the main kernels come to this machine's matrix-product rate, on one core."""

import time
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from msdasr.features import mfcc
from msdasr.features.projection import Projection
from msdasr.hmm.gmm import Gmms
from msdasr.hmm.stats import accumulate, aligned_scores

DIM, PDFS, MIXTURE, FRAMES, SIDE = 39, 1000, 16, 200_000, 1500


def kernel_rates(runs: int) -> dict[str, dict[str, float]]:
    """Billions of floating-point operations a second, and the percentage of a large float32 matrix product's.

    A Gaussian and a frame count as 4 D operations, as in the matrix product that would score them; an FFT of n
    real points counts as 2.5 n log2 n. Exponentials, logarithms and the sums of statistics count as nothing.
    """
    rng = np.random.default_rng(0)
    square, frames = rng.standard_normal((SIDE, SIDE), np.float32), rng.standard_normal((FRAMES, DIM), np.float32)
    size = PDFS * MIXTURE
    means, weights = rng.standard_normal((size, DIM)), np.full(size, 1 / MIXTURE)
    gmms = Gmms(np.arange(0, size + 1, MIXTURE), weights, means, rng.uniform(0.5, 2, (size, DIM)))
    pdfs, samples = rng.integers(PDFS, size=FRAMES), rng.standard_normal(mfcc.HOP * FRAMES // 10, np.float32)
    deltas, clips = Projection.deltas(mfcc.CEPSTRA), np.split(frames[:, : mfcc.CEPSTRA].copy(), FRAMES // 1000)
    aligned, ffts = 4 * DIM * MIXTURE * FRAMES, 2.5 * mfcc.FFT * np.log2(mfcc.FFT) * FRAMES / 10
    kernels: dict[str, tuple[float, Callable[[], object]]] = {
        "matrix product": (2 * SIDE**3, lambda: square @ square),
        "likelihoods of every state": (4 * DIM * size * 2048, lambda: gmms.log_likelihoods(frames[:2048])),
        "likelihoods of aligned frames": (aligned, lambda: aligned_scores(gmms, frames, pdfs)),
        "statistics of aligned frames": (aligned, lambda: accumulate(gmms, frames, pdfs)),
        "projection": (2 * deltas.matrix.size * FRAMES, lambda: [deltas(clip) for clip in clips]),
        "MFCC": (ffts, lambda: mfcc.cepstra(mfcc.band_energies(samples))),
    }
    with threadpool_limits(1):
        rates = {name: count / _seconds(work, max(runs, 5)) / 1e9 for name, (count, work) in kernels.items()}
    return {name: {"gflops": rate, "share": 100 * rate / rates["matrix product"]} for name, rate in rates.items()}


def _seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs + 1):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times[1:]))
