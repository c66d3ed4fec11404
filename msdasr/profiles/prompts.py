"""Which phrases to record: those whose sounds the recordings so far say least about."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from msdasr.text.lexicon import Lexicon

FIRST = 10  # prompts in a first enrollment
EASY_PHONES = 10  # about two words; a longer phrase must teach more in proportion, since it tires its speaker


def choose_prompts(phrases: Sequence[str], lexicon: Lexicon, count: int, recorded: Sequence[str] = ()) -> list[str]:
    """Up to ``count`` distinct normalized phrases, best first, and those with the fewest recordings before others.

    Each step takes the phrase that adds most to the sum over phones of ``need * (1 - 0.5 ** times heard)``. A phone's
    need is the square root of how often the list uses it, so common sounds come first and rare ones are not left out.
    """
    words = lexicon.lookup(word for phrase in (*phrases, *recorded) for word in phrase.split())
    columns = {phone: at for at, phone in enumerate(sorted({phone for ways in words.values() for phone in ways[0]}))}

    def phone_counts(texts: Sequence[str]) -> np.ndarray:
        counts = np.zeros((len(texts), len(columns)))
        for row, text in zip(counts, texts, strict=True):
            for phone in (phone for word in text.split() for phone in words[word][0]):
                row[columns[phone]] += 1
        return counts

    counts, heard = phone_counts(phrases), phone_counts(recorded).sum(axis=0)
    teaches = (1 - 0.5**counts) * np.sqrt(counts.sum(axis=0)) / np.maximum(counts.sum(axis=1), EASY_PHONES)[:, None]
    times = Counter(recorded)
    takes = np.array([times[phrase] for phrase in phrases], float)
    chosen = []
    for _ in range(min(count, len(phrases))):
        best = int(np.argmax(np.where(takes == takes.min(), teaches @ 0.5**heard, -1)))
        chosen.append(phrases[best])
        heard += counts[best]
        takes[best] = np.inf
    return chosen
