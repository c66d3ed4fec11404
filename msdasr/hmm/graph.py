"""Phone graphs, and their expansion into graphs of tied HMM states with context across words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from msdasr.hmm.stats import group
from msdasr.hmm.topology import SILENCE, STATES
from msdasr.hmm.tree import Tree, find_pdf

EMPTY = -1  # an arc without a phone or a label; a node without a pdf
FINAL = -2


@dataclass(frozen=True, eq=False)
class PhoneGraph:
    """An acceptor that starts in state 0. Weights are log scores on the scale of the acoustic log-likelihoods.

    Arcs without a phone must form no cycle. Each final state gives its own hypothesis in the search.
    """

    arcs: np.ndarray  # (A, 4) int32: source, destination, phone, label
    weights: np.ndarray  # (A,) float32
    final: np.ndarray  # (states,) bool


class StateGraph(NamedTuple):
    """Node 0 is the start. A node with a pdf takes a frame or more. Node n has the arcs ``starts[n]:starts[n+1]``."""

    pdfs: np.ndarray
    units: np.ndarray  # for a node without a pdf: FINAL if it is final, else EMPTY
    starts: np.ndarray
    targets: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


class GraphBuilder:
    """Collects the arcs of a `PhoneGraph`."""

    def __init__(self) -> None:
        self._arcs: list[int] = []
        self._weights: list[float] = []
        self._states = 1

    def state(self) -> int:
        self._states += 1
        return self._states - 1

    def arc(
        self, source: int, phone: int = EMPTY, *, to: int | None = None, label: int = EMPTY, weight: float = 0.0
    ) -> int:
        """Add an arc, to a new state unless ``to`` names one, and return the state that it reaches."""
        target = self.state() if to is None else to
        self._arcs += source, target, phone, label
        self._weights.append(weight)
        return target

    def build(self, finals: list[int]) -> PhoneGraph:
        final = np.zeros(self._states, bool)
        final[finals] = True
        return PhoneGraph(np.array(self._arcs, np.int32).reshape(-1, 4), np.array(self._weights, np.float32), final)


def expand(graph: PhoneGraph, tree: Tree) -> StateGraph:
    return StateGraph(*_expand(graph.arcs, graph.weights, graph.final, tree.roots, tree.nodes, tree.questions))


def push_weights(graph: StateGraph) -> StateGraph:
    """Charge the weight at the end of each phone's HMM as early in it as possible, so that a beam prunes sooner.

    Every whole path keeps its score.
    """
    return graph._replace(weights=_pushed(graph.pdfs, graph.starts, graph.targets, graph.weights))


@njit(cache=True, nogil=True)
def _pushed(pdfs: np.ndarray, starts: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    ahead, pushed = np.zeros(len(pdfs), np.float32), np.empty_like(weights)
    for node in range(len(pdfs) - 1, -1, -1):  # an HMM's states come after the node that leads to them
        best = np.float32(-1e30)
        for arc in range(starts[node], starts[node + 1]):
            pushed[arc] = weights[arc] + ahead[targets[arc]]
            best = max(best, pushed[arc])
        if pdfs[node] != EMPTY:
            ahead[node] = best
            for arc in range(starts[node], starts[node + 1]):
                pushed[arc] -= best
    return pushed


@njit(cache=True, nogil=True)
def frames_to_end(pdfs: np.ndarray, units: np.ndarray, starts: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The fewest frames that lead from each node to a final one, with its own."""
    needed, changed = np.full(len(pdfs), 1 << 30, np.int32), True
    while changed:  # most arcs lead to later nodes, so a few passes are enough
        changed = False
        for node in range(len(pdfs) - 1, -1, -1):
            least = 0 if units[node] == FINAL else needed[node]
            for arc in range(starts[node], starts[node + 1]):
                least = min(least, needed[targets[arc]] + (pdfs[node] != EMPTY))
            changed |= least < needed[node]
            needed[node] = least
    return needed


@njit(cache=True, nogil=True)
def doubled(rows: np.ndarray) -> np.ndarray:
    """The same rows with as much room again."""
    larger = np.empty((2 * len(rows), rows.shape[1]), rows.dtype)
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            larger[i, j] = rows[i, j]
    return larger


@njit(cache=True, nogil=True)
def _expand(
    arcs: np.ndarray,
    arc_weights: np.ndarray,
    final: np.ndarray,
    roots: np.ndarray,
    tree_nodes: np.ndarray,
    questions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Compose with the context, one phone late: a phone's HMM is laid down once the next phone is known.

    A junction (a node without a pdf) stands for (state, left phone, waiting phone). The HMMs that leave one junction
    share nodes for as long as their pdfs agree. An arc's label and weight fall where its phone begins.
    """
    order, arc_starts = group(arcs[:, 0].copy(), len(final))
    pdf_, unit_, state_, left_, waiting_, sibling_, child_ = 0, 1, 2, 3, 4, 5, 6
    nodes = np.empty((6 * len(arcs) + 16, 7), np.int32)
    edges = np.empty((6 * len(arcs) + 16, 3), np.int32)  # source, target, the arc that gives label and weight
    junctions = np.full(len(final), EMPTY, np.int32)  # of each state, chained through sibling_
    nodes[0] = EMPTY
    nodes[0, state_], nodes[0, left_], junctions[0] = 0, SILENCE, 0
    num_nodes, num_edges, here = 1, 0, -1
    while here + 1 < num_nodes:
        here += 1
        if nodes[here, pdf_] != EMPTY or nodes[here, unit_] == FINAL:
            continue
        state, left, waiting = nodes[here, state_], nodes[here, left_], nodes[here, waiting_]
        for place in range(arc_starts[state], arc_starts[state + 1] + final[state]):
            if num_nodes + STATES + 1 > len(nodes):
                nodes = doubled(nodes)
            if num_edges + STATES + 1 > len(edges):
                edges = doubled(edges)
            arc = order[place] if place < arc_starts[state + 1] else EMPTY
            target, phone = (arcs[arc, 1], arcs[arc, 2]) if arc != EMPTY else (state, np.int32(FINAL))
            tail = here
            if phone != EMPTY and waiting != EMPTY:
                for unit in range(waiting * STATES, (waiting + 1) * STATES):
                    pdf = find_pdf(roots, tree_nodes, questions, left, unit, max(int(phone), SILENCE))
                    node = nodes[tail, child_]
                    while node != EMPTY and nodes[node, pdf_] != pdf:
                        node = nodes[node, sibling_]
                    if node == EMPTY:
                        node, num_nodes = num_nodes, num_nodes + 1
                        nodes[node, pdf_], nodes[node, unit_], nodes[node, child_] = pdf, unit, EMPTY
                        nodes[node, sibling_], nodes[tail, child_] = nodes[tail, child_], node
                        edges[num_edges, 0], edges[num_edges, 1], edges[num_edges, 2] = tail, node, EMPTY
                        num_edges += 1
                    tail = node
            new_left, new_waiting = left, waiting
            if phone != EMPTY:
                new_left, new_waiting = max(waiting, SILENCE) if phone > SILENCE else SILENCE, phone
            node = junctions[target]
            while node != EMPTY and (nodes[node, left_] != new_left or nodes[node, waiting_] != new_waiting):
                node = nodes[node, sibling_]
            if node == EMPTY:
                node, num_nodes = num_nodes, num_nodes + 1
                nodes[node, pdf_], nodes[node, unit_] = EMPTY, FINAL if phone == FINAL else EMPTY
                nodes[node, state_], nodes[node, left_], nodes[node, waiting_] = target, new_left, new_waiting
                nodes[node, sibling_], nodes[node, child_], junctions[target] = junctions[target], EMPTY, node
            edges[num_edges, 0], edges[num_edges, 1], edges[num_edges, 2] = tail, node, arc
            num_edges += 1

    order, starts = group(edges[:num_edges, 0].copy(), num_nodes)
    targets = np.empty(num_edges, np.int32)
    labels, weights = np.full(num_edges, EMPTY, np.int32), np.zeros(num_edges, np.float32)
    for i, edge in enumerate(order):
        targets[i], arc = edges[edge, 1], edges[edge, 2]
        if arc != EMPTY:
            labels[i], weights[i] = arcs[arc, 3], arc_weights[arc]
    return nodes[:num_nodes, pdf_].copy(), nodes[:num_nodes, unit_].copy(), starts, targets, labels, weights
