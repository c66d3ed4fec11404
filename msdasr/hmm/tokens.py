"""The steps of token passing, each one short loop.

Whether a token wins or survives is as good as random, so these loops compute where they could branch: they write every
candidate, and count only those that stay.
"""

import numpy as np
from numba import njit

from msdasr.hmm.graph import EMPTY

NOWHERE = np.float32(-1e30)
# ``past`` is a row of the search's history, which holds the row before it, an arc and a frame.
TOKEN = np.dtype([("node", np.uint32), ("past", np.int32), ("score", np.float32)], align=True)
_ARRIVAL = np.dtype([("score", np.float32), ("past", np.int32), ("arc", np.int32)], align=True)


def no_arrivals(nodes: int) -> np.ndarray:
    """The best token into each node in one step, and the arc that it took (EMPTY for a self-loop).

    Each node's score is NOWHERE before and after a search. One more record takes what losers write, and is never read.
    """
    arrivals = np.empty(nodes + 1, _ARRIVAL)
    arrivals["score"] = NOWHERE
    return arrivals


@njit(cache=True, nogil=True)
def pass_on(
    tokens: np.ndarray,
    count: int,
    starts: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    floor: np.float32,
    arrivals: np.ndarray,
    reached: np.ndarray,
    listed: int,
) -> int:
    """Send tokens along their arcs. Nodes that had no arrival join ``reached``, whose new length is returned."""
    spare, one = np.uintp(len(arrivals) - 1), np.uintp(1)
    for token in tokens[:count]:
        past, score = token.past, token.score
        arc, last = np.uintp(np.uint32(starts[token.node])), np.uintp(np.uint32(starts[token.node + one]))
        while arc < last:
            target, new = np.uintp(np.uint32(targets[arc])), score + weights[arc]
            old = arrivals[target].score
            wins = (new > old) & (new >= floor)
            arrival = arrivals[spare + (target - spare) * np.uintp(wins)]
            arrival.score, arrival.past, arrival.arc = new, past, arc
            reached[np.uintp(listed)] = target
            listed += wins & (old <= NOWHERE)
            arc += one
    return listed


@njit(cache=True, nogil=True)
def take_junctions(
    reached: np.ndarray, first: int, last: int, pdfs: np.ndarray, units: np.ndarray, ending: bool, tokens: np.ndarray
) -> tuple[int, int]:
    """Move the nodes without a pdf from ``reached[first:last]`` to ``tokens``, and return both lengths.

    Final nodes stay when the clip is ``ending``.
    """
    kept, taken = first, 0
    for node in reached[first:last]:
        junction = units[node] == EMPTY if ending else pdfs[node] == EMPTY
        reached[np.uintp(kept)] = tokens[np.uintp(taken)].node = node
        kept, taken = kept + 1 - junction, taken + junction
    return kept, taken


@njit(cache=True, nogil=True)
def cross_junctions(
    tokens: np.ndarray,
    count: int,
    arrivals: np.ndarray,
    labels: np.ndarray,
    label_floor: np.float32,
    history: np.ndarray,
    rows: int,
    frame: int,
) -> tuple[int, int]:
    """Make a token of each junction's arrival, and note its label. Returns the numbers of tokens and of rows."""
    kept = 0
    for i in range(count):
        node = tokens[i].node
        arrival, token = arrivals[node], tokens[np.uintp(kept)]
        token.node, token.past, token.score, arrival.score = node, arrival.past, arrival.score, NOWHERE
        if labels[np.uint32(arrival.arc)] != EMPTY:
            if token.score < label_floor:
                continue
            history[rows, 0], history[rows, 1], history[rows, 2] = token.past, arrival.arc, frame
            token.past, rows = rows, rows + 1
        kept += 1
    return kept, rows


@njit(cache=True, nogil=True)
def note_states(
    reached: np.ndarray,
    scores: np.ndarray,
    count: int,
    best: np.float32,
    floor: np.float32,
    arrivals: np.ndarray,
    history: np.ndarray,
    rows: int,
    frame: int,
) -> int:
    """Add a row for each token that has entered a state and will survive."""
    for i in range(count):
        arrival = arrivals[reached[i]]
        if scores[i] - best >= floor and arrival.arc != EMPTY:
            history[rows, 0], history[rows, 1], history[rows, 2] = arrival.past, arrival.arc, frame
            arrival.past, rows = rows, rows + 1
    return rows


@njit(cache=True, nogil=True)
def survive(
    reached: np.ndarray,
    scores: np.ndarray,
    count: int,
    best: np.float32,
    floor: np.float32,
    pdfs: np.ndarray,
    transitions: np.ndarray,
    arrivals: np.ndarray,
    tokens: np.ndarray,
) -> int:
    """Keep the nodes above the floor. Each arrives again by its self-loop, and gets a token that leaves it."""
    kept = 0
    for i in range(count):
        node, score = reached[i], scores[i] - best
        arrivals[node].score = NOWHERE
        reached[np.uintp(kept)], scores[np.uintp(kept)] = node, score
        kept += score >= floor
    for i in range(kept):
        node, token = reached[i], tokens[i]
        arrival, pdf = arrivals[node], np.uint32(pdfs[node])
        token.node, token.past, token.score = node, arrival.past, scores[i] + transitions[pdf, 1]
        arrival.score, arrival.arc = scores[i] + transitions[pdf, 0], EMPTY
    return kept
