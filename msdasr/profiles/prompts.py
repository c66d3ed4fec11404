"""Which phrases to record: those whose sounds the recordings so far say least about."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from msdasr.profiles.manifest import Recording
from msdasr.text.lexicon import Lexicon
from msdasr.text.phrases import Phrase, Reader

FIRST = 10  # prompts in a first enrollment
EASY_PHONES = 10  # about two words; a longer phrase must teach more in proportion, since it tires its speaker


def phrase_prompts(phrases: Sequence[Phrase], read: Reader, count: int, recorded: Sequence[Recording]) -> list[Phrase]:
    """`choose_prompts`, by each phrase's most usual reading."""
    usual = {way: phrase for phrase in reversed(phrases) for way in read(phrase)[:1]}
    listed = {phrase.text: phrase for phrase in phrases}
    times = Counter(listed.get(item.shown) or Phrase(item.shown, item.said) for item in recorded)
    heard = [way for phrase, takes in times.items() for way in read(phrase)[:1] * takes]
    return [usual[way] for way in choose_prompts(list(reversed(usual)), read.lexicon, count, heard)]


def choose_prompts(phrases: Sequence[str], lexicon: Lexicon, count: int, recorded: Sequence[str] = ()) -> list[str]:
    """Up to ``count`` distinct normalized phrases, best first, and those with the fewest recordings before others.

    Each step takes the phrase that adds most to the sum over phones of ``need * (1 - 0.5 ** times heard)``. A phone's
    need is the square root of how often the list uses it, so common sounds come first and rare ones are not left out.
    """
    words = lexicon.lookup(word for phrase in {*phrases, *recorded} for word in phrase.split())
    columns = {phone: at for at, phone in enumerate(sorted({phone for ways in words.values() for phone in ways[0]}))}

    def phone_counts(texts: Sequence[str]) -> np.ndarray:
        counts = np.zeros((len(texts), len(columns)))
        for row, text in zip(counts, texts, strict=True):
            for phone in (phone for word in text.split() for phone in words[word][0]):
                row[columns[phone]] += 1
        return counts

    times = Counter(recorded)
    counts, heard = phone_counts(phrases), np.array(list(times.values())) @ phone_counts(list(times))
    teaches = (1 - 0.5**counts) * np.sqrt(counts.sum(axis=0)) / np.maximum(counts.sum(axis=1), EASY_PHONES)[:, None]
    takes = np.array([times[phrase] for phrase in phrases], float)
    chosen = []
    for _ in range(min(count, len(phrases))):
        best = int(np.argmax(np.where(takes == takes.min(), teaches @ 0.5**heard, -1)))
        chosen.append(phrases[best])
        heard += counts[best]
        takes[best] = np.inf
    return chosen
