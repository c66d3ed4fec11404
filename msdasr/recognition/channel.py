"""Take the microphone out of a clip's cepstra, judging from that clip alone.

One word's mean cepstrum is mostly its vowel, so the front end can remove only part of it. What is left of the channel
shows as one offset by which the clip's speech differs from the states that it is nearest to.
"""

import numpy as np

from msdasr.features.projection import Projection
from msdasr.hmm.model import AcousticModel


def channel_offset(frames: np.ndarray, projection: Projection, model: AcousticModel, prior: float) -> np.ndarray:
    """The MAP estimate of a constant added to ``frames``, with a prior of that many frames at zero."""
    projected, coarse = projection(frames), model.gmms.collapsed
    nearest = coarse.log_likelihoods(projected).argmax(axis=1)
    spoken = ~model.silent_pdfs[nearest]
    if not spoken.any():
        return np.zeros(frames.shape[1], np.float32)
    precisions = 1 / coarse.variances[nearest[spoken]]
    pull = ((projected[spoken] - coarse.means[nearest[spoken]]) * precisions).mean(axis=0)
    effect = projection.matrix.reshape(-1, frames.shape[1], coarse.dim).sum(axis=0)
    curvature = (effect * precisions.mean(axis=0)) @ effect.T * (1 + prior / spoken.sum())
    return np.linalg.solve(curvature + 1e-6 * np.eye(len(effect)), effect @ pull).astype(np.float32)
