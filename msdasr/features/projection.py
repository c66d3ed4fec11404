"""The affine map from a front end's frames to the model's. Deltas, LDA and speaker transforms are all of this form."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Projection:
    context: int  # frames joined on each side; a clip's first and last frames are repeated
    matrix: np.ndarray  # ((2 context + 1) inputs, outputs)
    offset: np.ndarray  # (outputs,)

    def __post_init__(self) -> None:
        for name in "matrix", "offset":
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), np.float32))

    @classmethod
    def deltas(cls, dim: int) -> Projection:
        """The frame, its deltas and its accelerations, as Kaldi's ``add-deltas`` gives them."""
        slope = np.arange(-2, 3) / 10
        taps = np.stack([np.eye(9)[4], np.pad(slope, 2), np.convolve(slope, slope)], axis=1)
        return cls(4, np.kron(taps, np.eye(dim)), np.zeros(3 * dim))

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        return splice(frames, self.context) @ self.matrix + self.offset

    def then(self, matrix: np.ndarray, offset: np.ndarray | float = 0.0) -> Projection:
        """This map, followed by ``x @ matrix + offset``."""
        return Projection(self.context, self.matrix @ matrix, self.offset @ matrix + offset)


def splice(frames: np.ndarray, context: int) -> np.ndarray:
    frames = np.asarray(frames, np.float32)
    if not context:
        return frames
    places = np.arange(len(frames))[:, None] + np.arange(-context, context + 1)
    return frames.take(places, axis=0, mode="clip").reshape(len(frames), (2 * context + 1) * frames.shape[1])
