"""Phones and their HMMs: three states left to right, and four variants of each phone by its place in the word.

Phone 0 is silence. Base phone b (from 0) in position p is phone ``1 + 4 b + p``. A "unit" is one state of one phone,
``phone * STATES + state``.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

STATES = 3
SILENCE = 0
POSITIONS = ("B", "E", "I", "S")  # begin, end, inside, single: Kaldi's suffixes
BEGIN, END, INSIDE, SINGLE = range(4)


@dataclass(frozen=True)
class PhoneSet:
    names: tuple[str, ...]  # base phones, without silence

    def __len__(self) -> int:
        return 1 + len(POSITIONS) * len(self.names)

    @cached_property
    def _first(self) -> dict[str, int]:
        return {name: 1 + len(POSITIONS) * base for base, name in enumerate(self.names)}

    def encode(self, pronunciation: Sequence[str]) -> tuple[int, ...]:
        places = [SINGLE] if len(pronunciation) == 1 else [BEGIN, *[INSIDE] * (len(pronunciation) - 2), END]
        return tuple(self._first[name] + place for name, place in zip(pronunciation, places, strict=True))

    def name(self, phone: int) -> str:
        """The base name, or ``SIL``."""
        return self.names[(phone - 1) // len(POSITIONS)] if phone else "SIL"


def base_of(phones: np.ndarray) -> np.ndarray:
    """0 for silence, else 1 + the index of the base phone."""
    return (phones + len(POSITIONS) - 1) // len(POSITIONS)


def position_of(phones: np.ndarray) -> np.ndarray:
    """An index into POSITIONS; meaningless for silence."""
    return (phones - 1) % len(POSITIONS)


def without_position(phones: np.ndarray) -> np.ndarray:
    """The first variant of each phone."""
    return np.where(phones > SILENCE, phones - position_of(phones), SILENCE)


def phone_starts(units: np.ndarray) -> np.ndarray:
    """The frames at which a phone begins, in an alignment of one unit a frame."""
    first_state = units % STATES == 0
    return np.flatnonzero(first_state & (np.diff(units, prepend=-1) != 0))


def visit_weights(units: np.ndarray, most: float) -> np.ndarray:
    """A weight for each frame, such that no visit to a state of speech counts as more than ``most`` frames.

    The frames of a long vowel are nearly the same; counted in full, they would drown the consonants.
    """
    lengths = np.diff(np.flatnonzero(np.diff(units, prepend=-2)), append=len(units))
    weights = np.repeat(np.minimum(1, most / lengths), lengths).astype(np.float32)
    weights[units < STATES] = 1
    return weights


def contexts(units: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The phones to the left and right of each frame's, for clips that lie end to end. Silence surrounds a clip."""
    clip_start = np.zeros(len(units) + 1, bool)
    clip_start[offsets] = True
    begins = clip_start[:-1].copy()
    begins[phone_starts(units)] = True
    starts = np.flatnonzero(begins)
    ends = np.append(starts[1:], len(units))
    phones = np.maximum(units[starts], 0) // STATES
    left = np.where(clip_start[starts], SILENCE, np.roll(phones, 1))
    right = np.where(clip_start[ends], SILENCE, np.roll(phones, -1))
    return np.repeat(left, ends - starts), np.repeat(right, ends - starts)
