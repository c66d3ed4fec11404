"""Interpolated, modified Kneser-Ney smoothing (Chen and Goodman 1998), written in back-off form."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from msdasr.errors import MsdasrError
from msdasr.text.ngrams import END, MAX_NGRAMS, MAX_WORDS, START, NgramOrder, Ngrams

Gram = tuple[int, ...]

_NEVER = 1e-99  # ARPA's probability of predicting the start of a sentence
_PLAIN_DISCOUNTS = (0.5, 1.0, 1.5)  # for a text too small to estimate them from


def estimate(sentences: Sequence[Sequence[str]], order: int = 3, vocabulary: Iterable[str] = ()) -> Ngrams:
    """Words of ``vocabulary`` that no sentence holds get their share of what the 1-grams leave over."""
    words = (START, END, *sorted({*vocabulary, *(word for sentence in sentences for word in sentence)} - {START, END}))
    index = {word: place for place, word in enumerate(words)}
    counts = _counts(([index[word] for word in sentence if index[word] > 1] for sentence in sentences), order)
    if len(words) > MAX_WORDS or sum(map(len, counts)) > MAX_NGRAMS:
        raise MsdasrError(
            f"The model would pass the limits of {MAX_WORDS:,} words or {MAX_NGRAMS:,} n-grams."
            " Lower the order, or use less text."
        )
    counts[0] = Counter({(word,): counts[0][word,] for word in range(1, len(words))})

    probabilities: dict[Gram, float] = {(): 1 / (len(words) - 1), (0,): _NEVER}
    backoffs: dict[Gram, float] = {}
    for seen in counts:
        discounts = (0.0, *_discounts(seen.values()))
        totals, freed = defaultdict[Gram, float](float), defaultdict[Gram, float](float)
        for gram, count in seen.items():
            totals[gram[:-1]] += count
            freed[gram[:-1]] += discounts[min(count, 3)]
        backoffs |= {history: freed[history] / total for history, total in totals.items()}
        for gram, count in seen.items():
            own = (count - discounts[min(count, 3)]) / totals[gram[:-1]]
            probabilities[gram] = own + backoffs[gram[:-1]] * probabilities[gram[1:]]

    counts[0][0,] = 0
    return Ngrams(
        words,
        tuple(
            NgramOrder(
                np.array(grams, np.int32).reshape(-1, size),
                np.log10([probabilities[gram] for gram in grams]),
                np.log10([backoffs.get(gram, 1.0) for gram in grams]),
            )
            for size, grams in enumerate(map(sorted, counts), 1)
        ),
    )


def _counts(sentences: Iterable[list[int]], order: int) -> list[Counter[Gram]]:
    """Below the highest order, an n-gram counts the distinct words before it, unless it opens a sentence."""
    counts: list[Counter[Gram]] = [Counter() for _ in range(order)]
    for sentence in sentences:
        marked = (0, *sentence, 1)
        for end in range(2, len(marked) + 1):
            gram = marked[max(0, end - order) : end]
            counts[len(gram) - 1][gram] += 1
    for size in range(order - 1, 0, -1):
        counts[size - 1].update(gram[1:] for gram in counts[size])
    return counts


def _discounts(counts: Iterable[int]) -> tuple[float, ...]:
    """What a count of one, of two, and of more gives up."""
    n = Counter(counts)
    if not all(n[count] for count in (1, 2, 3, 4)):
        return _PLAIN_DISCOUNTS
    y = n[1] / (n[1] + 2 * n[2])
    discounts = tuple(count - (count + 1) * y * n[count + 1] / n[count] for count in (1, 2, 3))
    return discounts if min(discounts) > 0 else _PLAIN_DISCOUNTS
