"""A word graph spelled out in phones.

The words that leave a history share a prefix tree, whose arcs pay as early as they can for the best word still
ahead. Once a word is told from the others, it joins a tail that every path into the same next history shares.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from msdasr.hmm.grammars import SILENCE_WEIGHT, Word
from msdasr.hmm.graph import EMPTY, PhoneGraph
from msdasr.hmm.topology import SILENCE
from msdasr.text.word_graph import ACCEPTING, NO_WORD, WordGraph


class _Arcs:
    """Collects arcs an array at a time."""

    def __init__(self, num_states: int) -> None:
        self.num_states = num_states
        self._arcs: list[np.ndarray] = []
        self._weights: list[np.ndarray] = []

    def states(self, count: int) -> np.ndarray:
        self.num_states += count
        return np.arange(self.num_states - count, self.num_states)

    def add(
        self,
        sources: np.ndarray,
        targets: np.ndarray,
        phones: np.ndarray | int,
        labels: np.ndarray | int,
        weights: np.ndarray | float,
    ) -> None:
        self._arcs.append(np.stack(np.broadcast_arrays(sources, targets, phones, labels), axis=1, dtype=np.int32))
        self._weights.append(np.broadcast_to(np.float32(weights), len(sources)))

    def build(self) -> PhoneGraph:
        final = np.arange(self.num_states) == ACCEPTING
        return PhoneGraph(np.concatenate(self._arcs), np.concatenate(self._weights), final)


def phone_graph(graph: WordGraph, words: Sequence[Word], *, lm_weight: float, word_cost: float) -> PhoneGraph:
    """Labels are indices of ``words``. A word without pronunciations is left out."""
    arcs = _Arcs(graph.num_states)
    histories, wordless = np.arange(ACCEPTING + 1, graph.num_states), graph.words == NO_WORD
    arcs.add(histories, histories, SILENCE, EMPTY, SILENCE_WEIGHT)
    arcs.add(graph.sources[wordless], graph.targets[wordless], EMPTY, EMPTY, lm_weight * graph.weights[wordless])

    spellings, owners, ranks = _spellings(words)
    # One entry for each pronunciation on each arc, sorted so that those that begin alike are neighbours.
    sizes = np.array([*map(len, words), 0])
    origin = np.repeat(np.arange(len(graph.words)), sizes[graph.words])
    ways = ranks[(np.cumsum(sizes) - sizes)[graph.words[origin]] + _places(sizes[graph.words])]
    order = np.argsort(graph.sources[origin] * len(owners) + ways)
    origin, ways = origin[order], ways[order]
    states, weights = graph.sources[origin], lm_weight * graph.weights[origin] - word_cost
    lengths = np.count_nonzero(spellings != EMPTY, axis=1)[ways]

    # How many phones each entry has in common with the one before, and with either neighbour. The last is its own.
    common, alike = np.zeros(len(ways) + 1, int), np.flatnonzero(states[1:] == states[:-1]) + 1
    for depth, phones in enumerate(spellings.T):
        alike = alike[(phones[ways[alike]] == phones[ways[alike - 1]]) & (depth + 1 < lengths[alike - 1])]
        common[alike] += 1
    shared = np.maximum(common[:-1], common[1:])

    inside = np.arange(len(ways))
    for depth, phones in enumerate(spellings.T):
        if not len(inside := inside[shared[inside] > depth]):
            break
        opens = common[inside] <= depth
        firsts, branch = inside[opens], np.cumsum(opens) - 1
        best, nodes = np.maximum.reduceat(weights[inside], np.flatnonzero(opens)), arcs.states(len(firsts))
        arcs.add(states[firsts], nodes, phones[ways[firsts]], EMPTY, best)
        states[inside], weights[inside] = nodes[branch], weights[inside] - best[branch]

    targets, left = graph.targets[origin], lengths - shared - 1  # phones left after the one that leaves the tree
    _, examples, tails = np.unique(targets * len(owners) + ways, return_index=True, return_inverse=True)
    longest = np.zeros(len(examples), int)
    np.maximum.at(longest, tails, left)
    # A tail's k-th state has k + 1 phones to go.
    nodes, before, entry = arcs.states(int(longest.sum())), _places(longest), np.repeat(examples, longest)
    arcs.add(
        nodes,
        np.where(before, nodes - 1, targets[entry]),
        spellings[ways[entry], lengths[entry] - 1 - before],
        np.where(before, EMPTY, owners[ways[entry]]),
        0.0,
    )
    joins = arcs.num_states - len(nodes) + (np.cumsum(longest) - longest)[tails] + left - 1
    labels = np.where(left, EMPTY, owners[ways])
    arcs.add(states, np.where(left, joins, targets), spellings[ways, shared], labels, weights)
    return arcs.build()


def _spellings(words: Sequence[Word]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All pronunciations as sorted rows padded with EMPTY, the word of each row, and the row of each pronunciation."""
    ways = list(chain.from_iterable(words))
    lengths = np.array([*map(len, ways)])
    rows = np.full((len(ways), lengths.max()), EMPTY, np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = list(chain.from_iterable(ways))
    order = np.lexsort(rows.T[::-1])
    return rows[order], np.repeat(np.arange(len(words)), [*map(len, words)])[order], np.argsort(order)


def _places(sizes: np.ndarray) -> np.ndarray:
    """0 to size - 1 for each size, end to end."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
