import math
from functools import cache
from itertools import chain, product

import numpy as np
import pytest
from toy_graphs import phone_paths

from msdasr.hmm.grammars import SILENCE_WEIGHT
from msdasr.hmm.ngram_graph import phone_graph
from msdasr.text.kneser_ney import estimate
from msdasr.text.ngrams import NgramOrder, Ngrams
from msdasr.text.word_graph import word_graph

# Shared beginnings, a word that begins another, homophones, two ways to say a word, and a word with no sound.
WAYS = {"a": ((1,),), "b": ((1, 2),), "c": ((1, 2, 3), (4, 3)), "d": ((1, 2, 3),), "e": ((1, 2, 4, 4),), "f": ()}
LIMIT = 5


def best_log10(model, sentence):
    """Over every way through the back-off arcs, each of which forgets one more word."""
    listed = {
        tuple(gram): (probability, backoff)
        for table in model.tables
        for gram, probability, backoff in zip(table.grams.tolist(), table.probabilities, table.backoffs, strict=True)
    }

    @cache
    def rest(history, words):
        if not words:
            return 0.0
        ways, gram = [-math.inf], (*history, words[0])
        if gram in listed:
            ways.append(listed[gram][0] + rest(gram[len(gram) == len(model.tables) :], words[1:]))
        if history:
            ways.append(listed.get(history, (0, 0))[1] + rest(history[1:], words))
        return max(ways)

    return rest((0,)[: len(model.tables) - 1], (*sentence, 1))


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_every_sentence_has_its_phones_and_its_probability(order, pruned):
    rng = np.random.default_rng(order)
    model = estimate([rng.choice(list(WAYS), rng.integers(1, 5)).tolist() for _ in range(15)], order, WAYS)
    if pruned and order > 1:  # leaves back-off weights on n-grams that nothing follows
        last = model.tables[-1]
        model = Ngrams(
            model.words, (*model.tables[:-1], NgramOrder(last.grams[::3], last.probabilities[::3], last.backoffs[::3]))
        )
    words = [WAYS.get(word, ()) for word in model.words]
    found = {}
    for phones, labels, weight, _ in phone_paths(
        phone_graph(word_graph(model), words, lm_weight=2.0, word_cost=0.5), LIMIT
    ):
        found[phones, labels] = max(weight, found.get((phones, labels), -math.inf))

    expected = {}
    for sentence in chain.from_iterable(product(range(2, len(words)), repeat=size) for size in range(LIMIT + 1)):
        for ways in product(*(words[word] for word in sentence)):
            if len(phones := sum(ways, ())) <= LIMIT:
                expected[phones, sentence] = 2.0 * math.log(10) * best_log10(model, sentence) - 0.5 * len(sentence)
    assert {key: weight for key, weight in found.items() if 0 not in key[0]} == pytest.approx(expected, abs=1e-3)
    assert found[(0, 1, 0, 1, 2), (2, 3)] == pytest.approx(expected[(1, 1, 2), (2, 3)] + 2 * SILENCE_WEIGHT, abs=1e-3)
