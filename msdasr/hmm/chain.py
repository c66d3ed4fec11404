"""Viterbi through a transcript as one chain of states: a rough alignment of any length, in little memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from msdasr.hmm.grammars import Word
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.topology import SILENCE, STATES
from msdasr.hmm.tree import find_pdf

BAND = 12_000  # states that stay in the running: about a thousand words
_NEVER = np.float32(-1e30)


@dataclass(frozen=True, eq=False)
class Chain:
    """Each word's shortest pronunciation, with one optional state for a gap before and after every word."""

    pdfs: np.ndarray  # a gap's is the last column of `emissions`
    gaps: np.ndarray  # (words + 1,) their states

    @classmethod
    def of(cls, model: AcousticModel, words: Sequence[Word]) -> Chain:
        ways, tree = [min(word, key=len) for word in words], model.tree
        phones = np.array([SILENCE, *(phone for way in ways for phone in way), SILENCE])
        before = STATES * np.cumsum([0, *map(len, ways)])
        pdfs = np.insert(_pdfs(tree.roots, tree.nodes, tree.questions, phones), before, model.gmms.num_pdfs)
        return cls(pdfs, before + np.arange(len(before)))

    def score(self, emissions: np.ndarray) -> float:
        """Of the best path from end to end."""
        scores = self._start()
        offset, _ = _advance(self.pdfs, self._skips(), emissions, scores)
        return offset + float(scores[-2:].max())

    def split(self, pieces: Iterable[np.ndarray]) -> list[int]:
        """How many words have been said by the end of each piece's emissions. Empty if they cannot all be.

        No path is dropped for its score, so a stretch that fits badly cannot lead the rest astray.
        """
        scores, skips, origins, low = self._start(), self._skips(), [], 0
        for emissions in pieces:
            low = max(low, min(int(scores.argmax()) - BAND // 2, len(scores) - BAND))
            scores[:low], band = _NEVER, slice(low, low + BAND)
            origins.append((low, _advance(self.pdfs[band], skips[band], emissions, scores[band])[1].astype(np.int16)))
        if scores[-2:].max() < _NEVER / 2:
            return []
        states = [len(scores) - 1 - int(scores[-2] > scores[-1])]
        for low, origin in origins[:0:-1]:
            states.append(low + int(origin[states[-1] - low]))
        return np.searchsorted((self.gaps[:-1] + self.gaps[1:]) / 2, states[::-1]).tolist()

    def _start(self) -> np.ndarray:
        return np.where(np.arange(len(self.pdfs)) == 0, np.float32(0), _NEVER)

    def _skips(self) -> np.ndarray:
        """The cost of entering each state from two before it, which only passes over a gap."""
        skips = np.full(len(self.pdfs), _NEVER)
        skips[self.gaps[1:-1] + 1] = 0
        return skips


def emissions(model: AcousticModel, frames: np.ndarray, other_speech: float = np.inf) -> np.ndarray:
    """(T, P + 1) log-likelihoods, less each frame's best. The last is a gap's: silence, or at a cost, anything.

    That cost is ``other_speech`` times what a typical state loses against the best.
    """
    scores = model.gmms.log_likelihoods(frames)
    scores -= scores.max(axis=1, keepdims=True)
    anything = other_speech * (np.median(scores[:, ::7], axis=1) - 1e-6)
    return np.column_stack([scores, np.maximum(scores[:, model.silent_pdfs].max(axis=1), anything)]).astype(np.float32)


@njit(cache=True, nogil=True)
def _pdfs(roots: np.ndarray, nodes: np.ndarray, questions: np.ndarray, phones: np.ndarray) -> np.ndarray:
    pdfs = np.empty(STATES * (len(phones) - 2), np.int32)
    for i in range(len(pdfs)):
        at = 1 + i // STATES
        pdfs[i] = find_pdf(roots, nodes, questions, phones[at - 1], phones[at] * STATES + i % STATES, phones[at + 1])
    return pdfs


@njit(cache=True, nogil=True)
def _advance(
    pdfs: np.ndarray, skips: np.ndarray, emissions: np.ndarray, scores: np.ndarray
) -> tuple[float, np.ndarray]:
    """Move ``scores`` on through the frames. Returns what was taken off them, and where each state's path began."""
    size = len(pdfs)
    old, new = np.full(size + 2, _NEVER), np.full(size + 2, _NEVER)
    was, now = np.arange(-2, size).astype(np.int32), np.zeros(size + 2, np.int32)
    old[2:] = scores
    for t in range(len(emissions)):
        for s in range(size):  # without branches, so that it runs in vector lanes
            stay, step, skip = old[s + 2], old[s + 1], old[s] + skips[s]
            here, before, far = was[s + 2], was[s + 1], was[s]
            origin = before if step > stay else here
            best = step if step > stay else stay
            now[s + 2] = far if skip > best else origin
            new[s + 2] = skip if skip > best else best
        row = emissions[t]
        for s in range(size):
            new[s + 2] += row[np.uint32(pdfs[s])]
        old, new, was, now = new, old, now, was
    offset = old.max()
    scores[:] = np.maximum(old[2:] - offset, _NEVER)
    return float(offset), was[2:]
