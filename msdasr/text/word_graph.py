"""An n-gram model as an automaton over words, with a state for each history and back-off arcs between them."""

import math
from dataclasses import dataclass

import numpy as np

from msdasr.text.ngrams import ABSENT, END, START, Ngrams

NO_WORD = -1
INITIAL, ACCEPTING, _NO_HISTORY = 0, 1, 2
_IMPOSSIBLE = -98.0  # ARPA files write -99 for the logarithm of zero


@dataclass(frozen=True, eq=False)
class WordGraph:
    """Paths go from INITIAL to ACCEPTING, and every other state is a history. Weights are natural logarithms.

    As in Kaldi's G, a path may back off even where the longer n-gram exists.
    """

    num_states: int
    sources: np.ndarray
    targets: np.ndarray
    words: np.ndarray  # NO_WORD on the arcs that start, back off and end
    weights: np.ndarray


def word_graph(model: Ngrams) -> WordGraph:
    start, end = model.words.index(START), model.words.index(END)
    states, sources, num_states = [], [np.full(len(model.words), _NO_HISTORY)], _NO_HISTORY + 1
    for shorter, longer in zip(model.tables, model.tables[1:], strict=False):
        histories, places = np.unique(model.find(longer.grams[:, :-1]), return_inverse=True)
        states.append(np.full(len(shorter.grams), ABSENT))
        states[-1][histories] = num_states + np.arange(len(histories))
        sources.append(num_states + places)
        num_states += len(histories)

    def follow(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The state of the longest ending of each n-gram that has one, and the back-off weights on the way to it."""
        targets, weights, pending = np.full(len(grams), _NO_HISTORY), np.zeros(len(grams)), np.arange(len(grams))
        for order in range(min(grams.shape[1], len(states)), 0, -1):
            rows = model.find(grams[pending, -order:])
            reached = np.where(rows == ABSENT, ABSENT, np.append(states[order - 1], ABSENT)[rows])
            passed = (rows != ABSENT) & (reached == ABSENT)
            weights[pending[passed]] += model.tables[order - 1].backoffs[rows[passed]]
            targets[pending[reached != ABSENT]] = reached[reached != ABSENT]
            pending = pending[reached == ABSENT]
        return targets, weights

    targets, weights = follow(np.array([[start]]))
    arcs = [(np.array([INITIAL]), targets, np.array([NO_WORD]), weights)]
    for table, origins in zip(model.tables, sources, strict=True):
        words, (targets, weights) = table.grams[:, -1], follow(table.grams)
        targets[words == end], weights[words == end] = ACCEPTING, 0.0
        weights[words == start] = -math.inf
        arcs.append((origins, targets, np.where(words == end, NO_WORD, words), weights + table.probabilities))
    for table, numbers in zip(model.tables, states, strict=False):
        kept = numbers != ABSENT
        targets, weights = follow(table.grams[kept, 1:])
        arcs.append((numbers[kept], targets, np.full(len(targets), NO_WORD), weights + table.backoffs[kept]))
    origins, targets, words, weights = map(np.concatenate, zip(*arcs, strict=True))
    kept = weights > _IMPOSSIBLE
    return WordGraph(num_states, origins[kept], targets[kept], words[kept], weights[kept] * math.log(10))
