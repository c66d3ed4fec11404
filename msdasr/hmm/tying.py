"""Grow the decision tree from seen triphones. Questions come from the data, so any phone set works."""

import heapq

import numpy as np
from numba import njit

from msdasr.hmm.stats import Stats
from msdasr.hmm.topology import POSITIONS, STATES, base_of, position_of
from msdasr.hmm.tree import CENTRE, LEAF, LEFT, RIGHT, Tree

MIN_LEAF_FRAMES = 40
_POSITION_SETS = [[0], [1], [2], [3], [0, 3], [1, 3], [2, 3]]


def grow_tree(
    triphones: np.ndarray, stats: Stats, num_phones: int, max_leaves: int, variance_floor: np.ndarray
) -> Tree:
    """Split the leaf that gains most likelihood until there are ``max_leaves`` or the data run out.

    ``triphones`` is (K, 3): left phone, unit, right phone, one row for each row of ``stats``.
    """
    monophone = Tree.monophone(num_phones)
    phones = np.arange(num_phones)
    num_bases = int(base_of(phones).max()) + 1
    root_of = monophone.roots[triphones[:, 1]]
    by_root = [np.flatnonzero(root_of == root) for root in range(len(monophone.nodes))]
    sets = _phone_sets(Stats(np.array([stats.moments[rows].sum(axis=0) for rows in by_root])), num_bases)
    places = np.array([np.isin(np.arange(max(num_bases, len(POSITIONS))), group) for group in _POSITION_SETS])
    asked = np.concatenate([np.pad(sets, ((0, 0), (0, places.shape[1] - num_bases))), places])
    answers = np.empty((len(triphones), 3), np.int64)
    answers[:, LEFT], answers[:, RIGHT] = base_of(triphones[:, 0]), base_of(triphones[:, 2])
    answers[:, CENTRE] = position_of(triphones[:, 1] // STATES)

    nodes = monophone.nodes.tolist()
    candidates: list[tuple[float, int, int, int, np.ndarray]] = []

    def consider(node: int, rows: np.ndarray) -> None:
        gain, key, question = _best_question(stats.moments, answers, rows, asked, len(sets), variance_floor)
        if gain > 0:
            heapq.heappush(candidates, (-gain, node, key, question, rows))

    for root in range(STATES, len(nodes)):
        consider(root, by_root[root])
    leaves = len(nodes)
    while candidates and leaves < max_leaves:
        _, node, key, question, rows = heapq.heappop(candidates)
        yes = asked[question, answers[rows, key]]
        nodes += [LEAF, nodes[node][1], 0, 0], [LEAF, leaves, 0, 0]
        nodes[node] = [key, question, len(nodes) - 2, len(nodes) - 1]
        leaves += 1
        consider(len(nodes) - 2, rows[yes])
        consider(len(nodes) - 1, rows[~yes])
    questions = np.concatenate([sets[:, base_of(phones)], places[:, position_of(phones)] & (phones > 0)])
    return Tree(monophone.roots, np.array(nodes, np.int32), np.ascontiguousarray(questions))


def _phone_sets(stats: Stats, num_bases: int) -> np.ndarray:
    """(Q, bases) every cluster met while joining phones by their first, middle and last states, and by all three."""
    from scipy.cluster.hierarchy import linkage

    spread = np.sqrt(stats.pooled().mean_and_variance()[1]) + 1e-10
    means = (stats.mean_and_variance()[0] / spread).reshape(num_bases, STATES, -1)
    sets = []
    for view in (*means.transpose(1, 0, 2), means.reshape(num_bases, -1)):
        clusters = list(np.eye(num_bases, dtype=bool))
        for a, b in linkage(view, "ward")[:-1, :2].astype(int):
            clusters.append(clusters[a] | clusters[b])
        sets += clusters
    return np.unique(sets, axis=0)


# As a call, it would be rounded one way when just compiled and another way from the cache.
@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _log_likelihood(moments: np.ndarray, floor: np.ndarray) -> float:
    """Of frames under their own single Gaussian, up to a constant a frame."""
    dim, total, scale = len(floor), 0.0, 1 / moments[0]
    for first in range(0, dim, 20):
        product = 1.0
        for d in range(first, min(first + 20, dim)):
            product *= max(moments[1 + dim + d] * scale - (moments[1 + d] * scale) ** 2, floor[d])
        total += np.log(product)
    return -0.5 * moments[0] * total


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _best_question(
    moments: np.ndarray, answers: np.ndarray, rows: np.ndarray, asked: np.ndarray, num_sets: int, floor: np.ndarray
) -> tuple[float, int, int]:
    width = moments.shape[1]
    marginals = np.zeros((3, asked.shape[1], width))
    total, yes, no = np.zeros(width), np.zeros(width), np.zeros(width)
    for row in rows:
        for key in range(3):
            for i in range(width):
                marginals[key, np.uintp(answers[row, key]), i] += moments[np.uintp(row), i]
    for value in range(len(POSITIONS)):
        for i in range(width):
            total[i] += marginals[CENTRE, value, i]
    best = (0.0, 0, 0)
    if total[0] < 2 * MIN_LEAF_FRAMES:
        return best
    whole = _log_likelihood(total, floor)
    for key in range(3):
        for question in range(num_sets if key == CENTRE else 0, len(asked) if key == CENTRE else num_sets):
            count = 0.0
            for value in range(asked.shape[1]):
                count += asked[question, value] * marginals[key, value, 0]
            if min(count, total[0] - count) < MIN_LEAF_FRAMES:
                continue
            yes[:] = 0
            for value in range(asked.shape[1]):
                if asked[question, value] and marginals[key, value, 0] > 0:
                    for i in range(width):
                        yes[i] += marginals[key, value, i]
            for i in range(width):
                no[i] = total[i] - yes[i]
            gain = _log_likelihood(yes, floor) + _log_likelihood(no, floor) - whole
            if gain > best[0]:
                best = (gain, key, question)
    return best
