"""Phone graphs of what may be said: one transcript, one of a list of phrases, or any sequence of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from msdasr.hmm.graph import EMPTY, GraphBuilder, PhoneGraph
from msdasr.hmm.topology import SILENCE

Pronunciation = tuple[int, ...]
Word = tuple[Pronunciation, ...]  # the ways to say it
Phrase = Sequence[Word]

SILENCE_WEIGHT = math.log(0.5)


@dataclass(frozen=True)
class Disfluency:
    """What each departure from fluent speech costs, in log-likelihood. Infinity forbids it."""

    pause: float = math.inf  # silence or a breath inside a word
    restart: float = math.inf  # a first sound, or a whole attempt, then silence and a new attempt


FLUENT = Disfluency()


def allow_silence(builder: GraphBuilder, state: int, weight: float = SILENCE_WEIGHT) -> int:
    if weight > -math.inf:
        builder.arc(state, SILENCE, to=state, weight=weight)
    return state


def transcript(words: Phrase, disfluency: Disfluency = FLUENT) -> PhoneGraph:
    """The words in order, with optional silence around each. A word's label, its place, falls on its first phone."""
    builder = GraphBuilder()
    start = allow_silence(builder, 0)
    for place, word in enumerate(words):
        end = allow_silence(builder, builder.state())
        for phones in word:
            state, label = start, place
            for phone in phones[:-1]:
                state, label = builder.arc(state, phone, label=label), EMPTY
                _allow_breaks(builder, state, start, disfluency)
            builder.arc(state, phones[-1], to=end, label=label)
        _allow_restart(builder, end, start, disfluency)
        start = end
    return builder.build([start])


def phrase_list(phrases: Sequence[Phrase], disfluency: Disfluency = FLUENT) -> PhoneGraph:
    """Exactly one phrase, labelled with its index. Each has its own final state, so a search ranks them all."""
    builder = GraphBuilder()
    ends = _prefix_tree(builder, phrases, disfluency)
    return builder.build([builder.arc(end, label=label) for label, end in enumerate(ends)])


def phrase_loop(phrases: Sequence[Phrase], cost: float, disfluency: Disfluency = FLUENT) -> PhoneGraph:
    """Any sequence of the phrases, each at ``cost``."""
    builder = GraphBuilder()
    for label, end in enumerate(_prefix_tree(builder, phrases, Disfluency(pause=disfluency.pause), entry=-cost)):
        builder.arc(end, to=0, label=label)
    return builder.build([0])


def _prefix_tree(
    builder: GraphBuilder, phrases: Sequence[Phrase], disfluency: Disfluency, entry: float = 0.0
) -> list[int]:
    """Lay the phrases down from state 0, sharing what they begin with, and return the state at which each ends."""
    allow_silence(builder, 0)
    inner: dict[tuple[int, int], int] = {}
    after: dict[tuple[int, Word], int] = {}
    ends = []
    for phrase in phrases:
        start = 0
        for word in phrase:
            if (start, word) not in after:
                end = after[start, word] = allow_silence(builder, builder.state())
                _allow_restart(builder, end, 0, disfluency)
                for phones in word:
                    state = start
                    for phone in phones[:-1]:
                        if (state, phone) not in inner:
                            inner[state, phone] = builder.arc(state, phone, weight=0.0 if state else entry)
                            _allow_breaks(builder, inner[state, phone], start, disfluency)
                        state = inner[state, phone]
                    builder.arc(state, phones[-1], to=end, weight=0.0 if state else entry)
            start = after[start, word]
        ends.append(start)
    return ends


def _allow_breaks(builder: GraphBuilder, state: int, start: int, disfluency: Disfluency) -> None:
    allow_silence(builder, state, -disfluency.pause)
    _allow_restart(builder, state, start, disfluency)


def _allow_restart(builder: GraphBuilder, state: int, start: int, disfluency: Disfluency) -> None:
    if disfluency.restart < math.inf:
        builder.arc(state, SILENCE, to=start, weight=-disfluency.restart)
