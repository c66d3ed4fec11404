"""Viterbi scores of word sequences that grow a word at a time, for a search that another model leads."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def extend(ends: np.ndarray, emissions: np.ndarray, pdfs: np.ndarray, silence: np.ndarray) -> np.ndarray:
    """``ends[t]`` is the best score of some words in the first t frames. Returns the same with one more word.

    The word is the states ``pdfs``, left to right, and any silence after them. ``emissions`` is (T, P).
    """
    states, longer = np.full(len(pdfs), -np.inf), np.full(len(ends), -np.inf)
    for t in range(len(emissions)):
        for s in range(len(pdfs) - 1, -1, -1):
            states[s] = max(states[s], states[s - 1] if s else ends[t]) + emissions[t, pdfs[s]]
        longer[t + 1] = max(states[-1], longer[t] + silence[t])
    return longer
