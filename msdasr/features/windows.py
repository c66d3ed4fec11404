"""Analysis windows on one 10 ms grid, so that measures of different widths line up frame by frame."""

from collections.abc import Iterator

import numpy as np

from msdasr.audio.samples import RATE

FRAMES_PER_SECOND = 100
BLOCK = 512  # frames handled at once: their spectra stay in the processor's cache, and memory stays flat


def centred_frames(samples: np.ndarray, width: int, rate: int = RATE) -> np.ndarray:
    """A read-only (frames, width) view. Frame i is centred on the i-th whole 10 ms, with zeros beyond the ends."""
    hop = rate // FRAMES_PER_SECOND
    padded = np.pad(samples, width)
    first = width + (hop - width) // 2
    return np.lib.stride_tricks.sliding_window_view(padded, width)[first::hop][: len(samples) // hop]


def blocks(frames: np.ndarray) -> Iterator[np.ndarray]:
    """Consecutive slices of at most BLOCK frames; one empty slice where there are no frames."""
    return (frames[start : start + BLOCK] for start in range(0, max(len(frames), 1), BLOCK))


def runs(flags: np.ndarray) -> np.ndarray:
    """The (start, end) frames of each unbroken run of true flags, as an (n, 2) array."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
