"""Which phrases to record: those whose sounds the recordings so far say least about."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from msdasr.profiles.manifest import Recording
from msdasr.text.lexicon import Lexicon
from msdasr.text.phrases import Phrase, Reader, read_list

FIRST = 10  # prompts in a first enrollment
EASY_PHONES = 10  # about two words; a longer phrase must teach more in proportion, since it tires its speaker
UNHEARD = 0.5  # the error that is assumed of a phone which no trial has heard
SENTENCES = Path(__file__).with_name("sentences.txt")


def teaching_prompts(
    phrases: Sequence[Phrase], read: Reader, count: int, recorded: Sequence[Recording], errors: Mapping[str, float]
) -> list[Phrase]:
    """For a model that takes dictation. After the first phrases come our sentences, in turn with any phrases that have
    no recording. ``errors`` has how often the model gets each phone wrong."""
    done, listed = {item.shown for item in recorded}, {phrase.text for phrase in phrases}
    new = [phrase for phrase in phrase_prompts(phrases, read, count, recorded, errors) if phrase.text not in done]
    ours = [phrase for _, phrase in read_list(SENTENCES) if phrase.text not in listed]
    sentences, prompts = phrase_prompts(ours, read, count, recorded, errors), []
    for place in range(len(recorded), len(recorded) + count):
        if source := (new or sentences) if place < FIRST or place % 2 else (sentences or new):
            prompts.append(source.pop(0))
    return prompts


def phrase_prompts(
    phrases: Sequence[Phrase],
    read: Reader,
    count: int,
    recorded: Sequence[Recording],
    errors: Mapping[str, float] | None = None,
) -> list[Phrase]:
    """`choose_prompts`, by each phrase's most usual reading."""
    usual = {way: phrase for phrase in reversed(phrases) for way in read(phrase)[:1]}
    listed = {phrase.text: phrase for phrase in phrases}
    times = Counter(listed.get(item.shown) or Phrase(item.shown, item.said) for item in recorded)
    heard = [way for phrase, takes in times.items() for way in read(phrase)[:1] * takes]
    return [usual[way] for way in choose_prompts(list(reversed(usual)), read.lexicon, count, heard, errors)]


def choose_prompts(
    phrases: Sequence[str],
    lexicon: Lexicon,
    count: int,
    recorded: Sequence[str] = (),
    errors: Mapping[str, float] | None = None,
) -> list[str]:
    """Up to ``count`` distinct normalized phrases, best first, and those with the fewest recordings before others.

    Each step takes the phrase that adds most to the sum over phones of ``need * (1 - 0.5 ** times heard)``. A phone's
    need is the square root of how often the list uses it, so common sounds come first and rare ones are not left out.
    Given the model's ``errors`` by phone, they say what is yet to be learned, in place of what has been recorded.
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
    if errors:
        teaches, heard = teaches * np.square([errors.get(phone, UNHEARD) for phone in columns]), np.zeros_like(heard)
    takes = np.array([times[phrase] for phrase in phrases], float)
    chosen = []
    for _ in range(min(count, len(phrases))):
        best = int(np.argmax(np.where(takes == takes.min(), teaches @ 0.5**heard, -1)))
        chosen.append(phrases[best])
        heard += counts[best]
        takes[best] = np.inf
    return chosen
