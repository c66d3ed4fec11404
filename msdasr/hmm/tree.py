"""The decision tree that ties the states of triphones to pdfs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from msdasr.hmm.topology import STATES, base_of

LEFT, CENTRE, RIGHT, LEAF = 0, 1, 2, -1


@dataclass(frozen=True, eq=False)
class Tree:
    """A node is (key, question, yes, no): is the LEFT, CENTRE or RIGHT phone in the set ``questions[question]``?

    A leaf is (LEAF, pdf, 0, 0). Silence never depends on its context.
    """

    roots: np.ndarray  # (units,) int32: the node at which each unit starts
    nodes: np.ndarray  # (N, 4) int32
    questions: np.ndarray  # (Q, phones) bool

    @classmethod
    def monophone(cls, num_phones: int) -> Tree:
        units = np.arange(num_phones * STATES)
        roots = (base_of(units // STATES) * STATES + units % STATES).astype(np.int32)
        nodes = np.zeros((roots.max() + 1, 4), np.int32)
        nodes[:, 0], nodes[:, 1] = LEAF, np.arange(len(nodes))
        return cls(roots, nodes, np.zeros((1, num_phones), bool))

    @property
    def num_pdfs(self) -> int:
        return int(self.nodes[self.nodes[:, 0] == LEAF, 1].max()) + 1

    @cached_property
    def pdf_states(self) -> np.ndarray:
        """(P,) ``base * STATES + state`` of the phone that each pdf belongs to; below STATES means silence."""
        states = np.zeros(self.num_pdfs, np.int64)
        nodes = self.nodes.tolist()
        roots, units = np.unique(self.roots, return_index=True)
        for root, state in zip(roots.tolist(), base_of(units // STATES) * STATES + units % STATES, strict=True):
            pending = [root]
            while pending:
                key, pdf, yes, no = nodes[pending.pop()]
                if key == LEAF:
                    states[pdf] = state
                else:
                    pending += yes, no
        return states

    def pdfs(self, left: np.ndarray, units: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The pdf of each unit between its neighbouring phones; -1 for a negative unit."""
        left, units, right = (np.asarray(values, np.int32) for values in (left, units, right))
        return _find_all(self.roots, self.nodes, self.questions, left, units, right)


@njit(cache=True, nogil=True, inline="always")
def find_pdf(roots: np.ndarray, nodes: np.ndarray, questions: np.ndarray, left: int, unit: int, right: int) -> int:
    node = roots[unit]
    while nodes[node, 0] != LEAF:
        key = nodes[node, 0]
        phone = left if key == LEFT else right if key == RIGHT else unit // STATES
        node = nodes[node, 2] if questions[nodes[node, 1], phone] else nodes[node, 3]
    return nodes[node, 1]


@njit(cache=True, nogil=True)
def _find_all(
    roots: np.ndarray, nodes: np.ndarray, questions: np.ndarray, left: np.ndarray, units: np.ndarray, right: np.ndarray
) -> np.ndarray:
    pdfs = np.full(len(units), -1, np.int32)
    for t in range(len(units)):
        if t and units[t] == units[t - 1] and left[t] == left[t - 1] and right[t] == right[t - 1]:
            pdfs[t] = pdfs[t - 1]
        elif units[t] >= 0:
            pdfs[t] = find_pdf(roots, nodes, questions, left[t], units[t], right[t])
    return pdfs
