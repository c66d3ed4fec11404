"""Linear prediction by the autocorrelation method, for many frames at once."""

import numpy as np

NOISE_FLOOR = 1e-9  # share of white noise added to each frame, so that a pure tone still gives a stable filter


def lpc(frames: np.ndarray, order: int) -> np.ndarray:
    """Inverse filters [1, a1 ... a_order] of windowed (frames, width), by the Levinson-Durbin recursion.

    A frame of zeros gives the filter that changes nothing.
    """
    frames = np.asarray(frames, dtype=np.float64)
    width = frames.shape[1]
    correlation = np.stack([np.vecdot(frames[:, lag:], frames[:, : width - lag]) for lag in range(order + 1)])
    error = correlation[0] * (1 + NOISE_FLOOR) + np.finfo(np.float64).tiny
    filters = np.zeros_like(correlation)
    filters[0] = 1
    for step in range(1, order + 1):
        reflection = -(filters[:step] * correlation[step:0:-1]).sum(axis=0) / error
        filters[1 : step + 1] += reflection * filters[step - 1 :: -1]
        error *= 1 - reflection**2
    return filters.T


def residual(frames: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """What each frame's filter fails to predict: (frames, width - order), from the first sample with a full past."""
    pasts = np.lib.stride_tricks.sliding_window_view(frames, filters.shape[1], axis=1)
    return np.einsum("fnk,fk->fn", pasts, filters[:, ::-1].astype(frames.dtype))


def resonances(filters: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequency and bandwidth in Hz of each filter's pole pairs, lowest first: two (frames, order // 2) arrays.

    Real poles are no resonances; the places that they leave hold NaN.
    """
    count, order = len(filters), filters.shape[1] - 1
    companion = np.tile(np.eye(order, k=-1), (count, 1, 1))
    companion[:, 0] = -filters[:, 1:]
    poles = np.linalg.eigvals(companion).astype(np.complex128)
    poles[poles.imag <= 0] = np.nan
    poles = np.take_along_axis(poles, np.argsort(np.angle(poles), axis=1)[:, : order // 2], axis=1)
    return np.angle(poles) * rate / (2 * np.pi), -np.log(np.abs(poles)) * rate / np.pi
