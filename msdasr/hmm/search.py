"""The Viterbi beam search, which serves alignment, word lists, word loops and n-gram models alike."""

import threading
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from msdasr.hmm.gmm import fill_block, lane_rows, score_block, workspace
from msdasr.hmm.graph import EMPTY, FINAL, StateGraph, doubled, frames_to_end
from msdasr.hmm.lanes import LANES
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.stats import readonly
from msdasr.hmm.tokens import (
    NOWHERE,
    TOKEN,
    cross_junctions,
    no_arrivals,
    note_states,
    pass_on,
    survive,
    take_junctions,
)

UNLIMITED = 1 << 30
_BINS = 128
_KEPT_BLOCKS = 24
_NO_DEADLINE = np.zeros(0, np.int32)
_spare = threading.local()  # fresh memory for each node of a large graph would cost more than a short clip's search


@dataclass(frozen=True, eq=False)
class Alignment:
    """One value a frame; -1 throughout for a clip that is too short for its transcript."""

    pdfs: np.ndarray
    units: np.ndarray


@dataclass(frozen=True, eq=False)
class Paths:
    """The best path into each final state that the search reached, best first."""

    graph: StateGraph
    num_frames: int
    scores: np.ndarray
    _tails: np.ndarray
    _history: np.ndarray  # (H, 3): previous row, arc, frame

    def __len__(self) -> int:
        return len(self.scores)

    def labels(self, rank: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The labels along a path, and the frames at which they fall."""
        arcs, frames = _trace_back(self._history, self._tails[rank])
        labels = self.graph.labels[arcs]
        return labels[labels != EMPTY], frames[labels != EMPTY]

    def last_labels(self) -> np.ndarray:
        """The last label of every path, from a search that did not trace states."""
        return self.graph.labels[self._history[self._tails, 1]]

    def alignment(self, rank: int = 0) -> Alignment:
        """From a search that traced states."""
        if not len(self):
            return Alignment(np.full(self.num_frames, -1, np.int32), np.full(self.num_frames, -1, np.int32))
        graph, tail = self.graph, self._tails[rank]
        return Alignment(*_states(self._history, tail, graph.targets, graph.pdfs, graph.units, self.num_frames))


class Emissions(NamedTuple):
    """The log-likelihoods that searches have needed so far, for one model and one clip. The latest blocks are kept."""

    rows: np.ndarray  # (blocks * P, LANES)
    stamps: np.ndarray  # the block of the clip that each row holds

    @classmethod
    def of(cls, model: AcousticModel, frames: np.ndarray) -> Emissions:
        count = model.gmms.num_pdfs * min(len(frames) // LANES + 1, _KEPT_BLOCKS)
        return cls(lane_rows(count), np.full(count, -1, np.int32))


def search(
    model: AcousticModel,
    graph: StateGraph,
    frames: np.ndarray,
    *,
    beam: float = np.inf,
    max_active: int = UNLIMITED,
    trace_states: bool = False,
    unfinished: bool = False,
    label_share: float = 1.0,
    emissions: Emissions | None = None,
) -> Paths:
    """Search (T, D) frames. Where no path ends within the beam, a wider one is tried, and then none at all.

    With ``max_active`` the work stays bounded instead: the second try keeps only paths that can still end in time.
    With ``unfinished``, the best path is taken as far as it came.
    A path passes a label only within ``label_share`` of the beam, since all the next words follow it.
    Searches of the same frames with the same model may share ``emissions``.
    """
    gmms = model.gmms
    frames = readonly(frames)
    emissions = emissions or Emissions.of(model, frames[:0])  # a search by itself needs only the block that it is in
    arrivals = vars(_spare).pop("arrivals", None)
    if arrivals is None or len(arrivals) <= len(graph.pdfs):
        arrivals = no_arrivals(len(graph.pdfs))
    bounded = max_active < UNLIMITED
    for retry, width in enumerate([beam, 4 * beam] if bounded else dict.fromkeys([beam, 4 * beam, np.inf])):
        needed = (
            frames_to_end(graph.pdfs, graph.units, graph.starts, graph.targets) if retry and bounded else _NO_DEADLINE
        )
        scores, tails, history = _search(
            gmms.packed, gmms.offsets, model.transitions, *graph, arrivals, *emissions,
            frames, min(width, 1e20), max_active, trace_states, unfinished, label_share, needed,
        )  # fmt: skip
        if len(scores):
            break
    _spare.arrivals = arrivals
    order = np.argsort(-scores, kind="stable")
    return Paths(graph, len(frames), scores[order], tails[order], history)


@njit(cache=True, nogil=True)
def _trace_back(history: np.ndarray, tail: int) -> tuple[np.ndarray, np.ndarray]:
    length, row = 0, tail
    while row != EMPTY:
        length, row = length + 1, history[row, 0]
    arcs, frames, row = np.empty(length, np.int32), np.empty(length, np.int32), tail
    for i in range(length - 1, -1, -1):
        row, arcs[i], frames[i] = history[row, 0], history[row, 1], history[row, 2]
    return arcs, frames


@njit(cache=True)
def _states(
    history: np.ndarray, row: int, targets: np.ndarray, pdfs: np.ndarray, units: np.ndarray, end: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pdf and the unit of each frame."""
    its_pdfs, its_units = np.empty(end, np.int32), np.empty(end, np.int32)
    while row != EMPTY:
        row, node, start = history[row, 0], targets[history[row, 1]], history[row, 2]
        if pdfs[node] != EMPTY:
            its_pdfs[start:end], its_units[start:end], end = pdfs[node], units[node], start
    return its_pdfs, its_units


@njit(cache=True, nogil=True)
def _search(
    packed: np.ndarray,
    offsets: np.ndarray,
    transitions: np.ndarray,
    pdfs: np.ndarray,
    units: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    arrivals: np.ndarray,
    emissions: np.ndarray,
    stamps: np.ndarray,
    frames: np.ndarray,
    beam: float,
    max_active: int,
    trace_states: bool,
    unfinished: bool,
    label_share: float,
    needed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Token passing. A pdf is scored when a token first needs it, for a whole block of LANES frames.

    Scores are kept relative to each frame's best, so that single precision lasts through a long clip.
    ``needed`` is `frames_to_end`, or empty.
    """
    block, parts = workspace(packed, offsets)
    reached, scores = np.empty(len(pdfs) + 1, np.uint32), np.empty(len(pdfs), np.float32)
    tokens, histogram = np.empty(len(pdfs) + 1, TOKEN), np.zeros(_BINS + 1, np.int32)
    history, num_history = np.empty((4096, 3), np.int32), 0
    tokens[0].node, tokens[0].past, tokens[0].score = 0, EMPTY, 0.0
    num_tokens, num_reached, offset, floor = 1, 0, 0.0, np.float32(-beam)
    first_row = np.uint32(0)

    for t in range(len(frames) + 1):
        ending = t == len(frames)
        floor = np.float32(-1e25) if ending else floor
        waves = 0
        while num_tokens:  # first the last frame's survivors, then the junctions that they reach, and so on
            if (waves := waves + 1) > len(pdfs) + 1:
                raise ValueError("The graph has a cycle of arcs without a phone.")
            listed = pass_on(tokens, num_tokens, starts, targets, weights, floor, arrivals, reached, num_reached)
            num_reached, num_tokens = take_junctions(reached, num_reached, listed, pdfs, units, ending, tokens)
            while num_history + num_tokens + num_reached > len(history):
                history = doubled(history)
            num_tokens, num_history = cross_junctions(
                tokens, num_tokens, arrivals, labels, floor * np.float32(label_share), history, num_history, t
            )
        if ending:
            break

        lane, stamp = np.uint32(t % LANES), t // LANES
        if lane == 0:
            fill_block(block, frames, t)
            first_row = np.uint32(stamp * (len(offsets) - 1) % len(stamps))
        best = NOWHERE
        for i in range(num_reached):
            node = reached[i]
            if len(needed) and needed[node] > len(frames) - t:
                scores[i] = NOWHERE
                continue
            pdf = np.uint32(pdfs[node])
            row = first_row + pdf
            if stamps[row] != stamp:
                stamps[row] = stamp
                score_block(packed, offsets[pdf], offsets[pdf + np.uint32(1)], block, parts, emissions, row)
            scores[i] = score = arrivals[node].score + emissions[row, lane]
            best = max(best, score)
        best = best if best > NOWHERE else np.float32(0)
        offset += float(best)
        floor = np.float32(-beam)
        if num_reached > max_active:
            floor = _narrowed(scores, num_reached, best, beam, max_active, histogram)
        if trace_states:
            num_history = note_states(reached, scores, num_reached, best, floor, arrivals, history, num_history, t)
        num_tokens = num_reached = survive(
            reached, scores, num_reached, best, floor, pdfs, transitions, arrivals, tokens
        )

    totals, tails, found = np.empty(num_reached), np.empty(num_reached, np.int32), 0
    best, furthest = NOWHERE, EMPTY
    for node in reached[:num_reached]:
        score, past, arrivals[node].score = arrivals[node].score, arrivals[node].past, NOWHERE
        if units[node] == FINAL:
            totals[found], tails[found], found = offset + score, past, found + 1
        elif score > best:
            best, furthest = score, past
    if unfinished and not found and best > NOWHERE:
        totals[0], tails[0], found = offset + best, furthest, 1
    return totals[:found], tails[:found], history[:num_history]


@njit(cache=True, nogil=True)
def _narrowed(
    scores: np.ndarray, count: int, best: np.float32, beam: float, wanted: int, histogram: np.ndarray
) -> np.float32:
    """Histogram pruning: the floor within the beam above which about ``wanted`` of the scores lie."""
    histogram[:] = 0
    for i in range(count):
        histogram[np.uint32(min((best - scores[i]) * (_BINS / beam), _BINS))] += 1
    kept = width = 0
    while width < _BINS and kept < wanted:
        kept, width = kept + histogram[width], width + 1
    return np.float32(-beam * width / _BINS)
