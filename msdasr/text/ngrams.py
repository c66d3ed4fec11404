"""A back-off n-gram model as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

START, END = "<s>", "</s>"
ABSENT = -1
MAX_ORDER = 6
MAX_WORDS = 100_000
MAX_NGRAMS = 2_000_000


@dataclass(frozen=True, eq=False)
class NgramOrder:
    """The n-grams of one order. Probabilities and back-off weights are logarithms to base 10."""

    grams: np.ndarray  # (count, order) indices of words
    probabilities: np.ndarray
    backoffs: np.ndarray


@dataclass(frozen=True, eq=False)
class Ngrams:
    """``tables[0]`` holds one row for each of ``words``, in their order. START and END are among them."""

    words: tuple[str, ...]
    tables: tuple[NgramOrder, ...]

    def find(self, grams: np.ndarray) -> np.ndarray:
        """The row of each of (count, order) n-grams in its table, or ABSENT."""
        if grams.shape[1] == 1:
            return grams[:, 0]
        keys, rows = self._index[grams.shape[1] - 2]
        wanted = _keys(grams)
        if not len(keys):
            return np.full(len(grams), ABSENT)
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[places] == wanted, rows[places], ABSENT)

    @cached_property
    def _index(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [np.unique(_keys(table.grams), return_index=True) for table in self.tables[1:]]


def _keys(grams: np.ndarray) -> np.ndarray:
    """One sortable value for each row: an integer where the words' indices fit in one, else their bytes."""
    bits = MAX_WORDS.bit_length()
    if grams.shape[1] * bits < 64:
        return grams.astype(np.int64) @ (1 << bits * np.arange(grams.shape[1]))[::-1]
    return np.ascontiguousarray(grams, np.int32).view(f"V{4 * grams.shape[1]}")[:, 0]
