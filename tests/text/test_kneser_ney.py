from itertools import product

import numpy as np
import pytest

from msdasr.text.kneser_ney import estimate
from msdasr.text.ngrams import ABSENT


def probability(model, *gram):
    """By ARPA's rule: the n-gram's own, or its history's back-off weight times that of the shorter n-gram."""
    numbers = np.array([[model.words.index(word) for word in gram]])
    if (row := model.find(numbers)[0]) != ABSENT:
        return 10 ** model.tables[len(gram) - 1].probabilities[row]
    row = model.find(numbers[:, :-1])[0]
    return 10 ** (0 if row == ABSENT else model.tables[len(gram) - 2].backoffs[row]) * probability(model, *gram[1:])


@pytest.mark.parametrize(("order", "size"), [(1, 3), (2, 3), (3, 60), (4, 60)])
def test_every_history_has_a_distribution(order, size):
    rng = np.random.default_rng(size)
    sentences = [rng.choice(list("abcd"), rng.integers(1, 6), p=[0.6, 0.25, 0.1, 0.05]).tolist() for _ in range(size)]
    model = estimate(sentences, order, ["unseen"])
    for history in product(["<s>", "a", "b", "unseen"], repeat=order - 1):
        chances = [probability(model, *history, word) for word in model.words if word != "<s>"]
        assert sum(chances) == pytest.approx(1)
        assert min(chances) > 1e-9


def test_a_small_text_worked_by_hand():
    model = estimate([["a", "b"], ["a", "b"], ["b"]], 2)
    # a follows one word, b two and </s> one. They give up 0.5, 1 and 0.5 of 4, which the three share.
    unigram = (2 - 1) / 4 + 2 / 4 / 3
    assert probability(model, "b") == pytest.approx(unigram)
    assert probability(model, "a", "b") == pytest.approx((2 - 1) / 2 + 1 / 2 * unigram)


def test_a_frequent_word_with_one_context_is_unlikely_elsewhere():
    model = estimate([["san", "francisco"]] * 20 + [[word, "glasses"] for word in ("my", "new", "old")], 2, ["reading"])
    assert probability(model, "reading", "glasses") > probability(model, "reading", "francisco")
