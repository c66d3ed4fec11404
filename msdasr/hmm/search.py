"""The Viterbi beam search, which serves alignment, word lists, word loops and n-gram models alike."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from msdasr.hmm.gmm import fill_block, lane_rows, score_block, workspace
from msdasr.hmm.graph import EMPTY, FINAL, StateGraph, doubled, frames_to_end
from msdasr.hmm.lanes import LANES
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.stats import readonly

UNLIMITED = 1 << 30
_NOWHERE = np.float32(-1e30)
_BINS = 128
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
        arcs, frames = _trace_back(self._history, self._tails[rank])
        nodes = self.graph.targets[arcs]
        emitting = self.graph.pdfs[nodes] != EMPTY
        nodes = np.repeat(nodes[emitting], np.diff(frames[emitting], append=self.num_frames))
        return Alignment(self.graph.pdfs[nodes], self.graph.units[nodes])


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
) -> Paths:
    """Search (T, D) frames. Where no path ends within the beam, a wider one is tried, and then none at all.

    With ``max_active`` the work stays bounded instead: the second try keeps only paths that can still end in time.
    With ``unfinished``, the best path is taken as far as it came.
    A path passes a label only within ``label_share`` of the beam, since all the next words follow it.
    """
    gmms = model.gmms
    frames = readonly(frames)
    tokens = vars(_spare).pop("tokens", None)
    if tokens is None or len(tokens[0]) < len(graph.pdfs):
        tokens = np.full(len(graph.pdfs), _NOWHERE), np.empty((len(graph.pdfs), 2), np.int32)
    bounded = max_active < UNLIMITED
    for retry, width in enumerate([beam, 4 * beam] if bounded else dict.fromkeys([beam, 4 * beam, np.inf])):
        needed = (
            frames_to_end(graph.pdfs, graph.units, graph.starts, graph.targets) if retry and bounded else _NO_DEADLINE
        )
        scores, tails, history = _search(
            gmms.packed, gmms.offsets, model.transitions, *graph, tokens[0], tokens[1],
            frames, min(width, 1e20), max_active, trace_states, unfinished, label_share, needed,
        )  # fmt: skip
        if len(scores):
            break
    _spare.tokens = tokens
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
    arrival: np.ndarray,
    trail: np.ndarray,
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
    ``arrival`` has the best score at each node in this step, and is _NOWHERE before and after the search. ``trail``
    has that arrival's history, and the arc that it took (EMPTY for a self-loop).
    ``needed`` is `frames_to_end`, or empty.
    """
    u: Any = np.uint32  # unsigned indices spare Numba's check for negative ones
    size = len(pdfs)
    block, parts = workspace(packed, offsets)
    emissions, scored = lane_rows(len(offsets) - 1), np.full(len(offsets) - 1, -1, np.int32)
    reached, junctions = np.empty(size + 1, np.uint32), np.empty(size, np.uint32)
    # What still has to leave along its arcs: this frame's survivors, then each junction whenever its score improves.
    queue, queue_scores = np.empty((1024, 2), np.int32), np.empty((1024, 1), np.float32)
    history, num_history = np.empty((4096, 3), np.int32), 0
    queue[0, 0], queue[0, 1], queue_scores[0, 0] = 0, EMPTY, 0.0
    queued, num_reached, offset, floor = 1, 0, 0.0, np.float32(-beam)
    widest = 0
    for node in range(size):
        widest = max(widest, starts[node + 1] - starts[node])
    histogram = np.zeros(_BINS + 1, np.int64)

    for t in range(len(frames) + 1):
        if t == len(frames):
            floor = np.float32(-1e25)
        head = num_junctions = 0
        label_floor = floor * np.float32(label_share)
        while head < queued:
            while queued + widest > len(queue):
                queue, queue_scores = doubled(queue), doubled(queue_scores)
            while num_history + widest + 1 > len(history):
                history = doubled(history)
            # An inner loop in which no array is replaced, so that Numba counts no references in it.
            while head < queued and queued + widest <= len(queue) and num_history + widest < len(history):
                node, past, score = u(queue[head, 0]), queue[head, 1], queue_scores[head, 0]
                head += 1
                if score < arrival[node] and pdfs[node] == EMPTY:
                    continue
                for arc in range(u(starts[node]), u(starts[node + u(1)])):
                    target, new = u(targets[arc]), score + weights[arc]
                    if new <= arrival[target] or new < floor:
                        continue
                    if new < label_floor and labels[arc] != EMPTY:
                        continue
                    fresh = arrival[target] == _NOWHERE
                    arrival[target] = new
                    if pdfs[target] != EMPTY:
                        trail[target, 0], trail[target, 1] = past, arc
                        reached[num_reached] = target
                        num_reached += fresh
                        continue
                    link = past
                    if labels[arc] != EMPTY:
                        history[num_history, 0], history[num_history, 1], history[num_history, 2] = past, arc, t
                        link, num_history = num_history, num_history + 1
                    if fresh:
                        junctions[num_junctions], num_junctions = target, num_junctions + 1
                    trail[target, 0] = link
                    queue[queued, 0], queue[queued, 1], queue_scores[queued, 0] = target, link, new
                    queued += 1
        if t == len(frames):
            break
        for i in range(num_junctions):
            arrival[junctions[i]] = _NOWHERE

        lane, stamp = u(t % LANES), t // LANES
        if lane == 0:
            fill_block(block, frames, t)
        best = _NOWHERE
        for i in range(num_reached):
            node = reached[i]
            if len(needed) and needed[node] > len(frames) - t:
                arrival[node] = _NOWHERE
                continue
            pdf = u(pdfs[node])
            if scored[pdf] != stamp:
                scored[pdf] = stamp
                score_block(packed, offsets[pdf], offsets[pdf + u(1)], block, parts, emissions, pdf)
            arrival[node] += emissions[pdf, lane]
            best = max(best, arrival[node])
        best = best if best > _NOWHERE else np.float32(0)
        offset += float(best)
        floor = np.float32(-beam)
        if num_reached > max_active:
            histogram[:] = 0
            for i in range(num_reached):
                histogram[int(min((best - arrival[reached[i]]) * (_BINS / beam), _BINS))] += 1
            kept = width = 0
            while width < _BINS and kept < max_active:
                kept, width = kept + histogram[width], width + 1
            floor = np.float32(-beam * width / _BINS)

        while num_history + num_reached > len(history):
            history = doubled(history)
        while num_reached > len(queue):
            queue, queue_scores = doubled(queue), doubled(queue_scores)
        queued = 0
        for i in range(num_reached):
            node = reached[i]
            score, past = arrival[node] - best, trail[node, 0]
            if score < floor:
                arrival[node] = _NOWHERE
                continue
            if trace_states and trail[node, 1] != EMPTY:
                history[num_history, 0], history[num_history, 1], history[num_history, 2] = past, trail[node, 1], t
                past, num_history = num_history, num_history + 1
            pdf = u(pdfs[node])
            arrival[node], trail[node, 0], trail[node, 1] = score + transitions[pdf, 0], past, EMPTY
            reached[queued] = node
            queue[queued, 0], queue[queued, 1], queue_scores[queued, 0] = node, past, score + transitions[pdf, 1]
            queued += 1
        num_reached = queued

    scores, tails, found = np.empty(num_junctions + 1), np.empty(num_junctions + 1, np.int32), 0
    for i in range(num_junctions):
        node = junctions[i]
        if units[node] == FINAL:
            scores[found], tails[found] = offset + arrival[node], trail[node, 0]
            found += 1
        arrival[node] = _NOWHERE
    best = _NOWHERE
    for i in range(num_reached):
        node = reached[i]
        if unfinished and not found and arrival[node] > best:
            best, scores[0], tails[0] = arrival[node], offset + arrival[node], trail[node, 0]
        arrival[node] = _NOWHERE
    found += int(best > _NOWHERE)
    return scores[:found], tails[:found], history[:num_history]
