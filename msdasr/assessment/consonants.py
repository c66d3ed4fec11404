"""An estimate of the percentage of consonants correct (PCC), from an extended recognition network.

The prompt is aligned to the recording, but each consonant may give way to any other, or to nothing, at a cost.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.stats

from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import Disfluency, allow_silence, transcript
from msdasr.hmm.graph import EMPTY, GraphBuilder, PhoneGraph, expand
from msdasr.hmm.search import search
from msdasr.hmm.topology import BEGIN, END, SILENCE, SINGLE, STATES, phone_starts, position_of
from msdasr.recognition.model import Model
from msdasr.text.phones import ARPABET, nearest

NOTHING = ""  # what an omitted consonant is heard as
ERROR_COST = 50.0  # in log-likelihood
FALSE_FINDINGS = 0.05  # the chance of showing any confusion for a speaker who has none
LEAST_TIMES = 2
VOWELS = frozenset(phone for phone in ARPABET if phone[0] in "AEIOU")

Pairs = Mapping[tuple[str, str], int]  # times that a prompted consonant was heard as another, or as itself


class Consonant(NamedTuple):
    prompted: str
    heard: str
    word: str

    @property
    def right(self) -> bool:
        return self.heard == self.prompted


class Vowel(NamedTuple):
    start: float  # seconds into the recording
    end: float
    phone: str


class Confusion(NamedTuple):
    prompted: str
    heard: str
    times: int
    out_of: int  # times that the consonant was prompted
    word: str  # in which it happened most


@cache
def is_vowel(phone: str) -> bool:
    return nearest(phone, ARPABET) in VOWELS


def ipa(phone: str) -> str:
    return ARPABET.get(phone, phone)


def transcribe(model: Model, words: Sequence[str], clip: Clip) -> tuple[list[Consonant], list[Vowel]]:
    """Each prompted consonant as it was heard, and when each vowel was said. Nothing if the words do not fit.

    Each word is searched alone, between the two phones around it: a whole sentence's network would be vast.
    """
    hmm, frames = model.hmm, model.hmm.features(clip)
    acoustic, beam = hmm.acoustic, 2 * hmm.decoding.beam
    prompt = transcript(model.spell_out([text := " ".join(words)])[text], Disfluency(hmm.disfluency.pause))
    paths = search(acoustic, expand(prompt, acoustic.tree), frames, beam=beam, trace_states=True)
    if not len(paths):
        return [], []
    units = paths.alignment().units
    edges = np.append(phone_starts(units), len(units))
    phones = units[edges[:-1]] // STATES
    firsts, lasts = (
        np.flatnonzero((phones != SILENCE) & np.isin(position_of(phones), [place, SINGLE])) for place in (BEGIN, END)
    )
    consonants = []
    for word, first, last in zip(words, firsts.tolist(), lasts.tolist(), strict=True):
        network, labels = _network(model, word, phones[:first][-1:], phones[last + 1 :][:1])
        span = frames[edges[max(0, first - 1)] : edges[min(len(phones), last + 2)]]
        found = search(acoustic, expand(network, acoustic.tree), span, beam=beam)
        consonants += [labels[label] for label in found.labels()[0]]
    seconds = (clip.start + edges * hmm.frame_seconds).tolist()
    named = [(at, acoustic.phones.name(phone)) for at, phone in enumerate(phones) if phone != SILENCE]
    return consonants, [Vowel(seconds[at], seconds[at + 1], name) for at, name in named if is_vowel(name)]


def pairs(consonants: Iterable[Consonant]) -> Counter[tuple[str, str]]:
    return Counter((consonant.prompted, consonant.heard) for consonant in consonants)


def totals(counts: Pairs) -> Counter[str]:
    """Times that each consonant was prompted."""
    found: Counter[str] = Counter()
    for (prompted, _), times in counts.items():
        found[prompted] += times
    return found


def confusions(consonants: Sequence[Consonant], typical: Pairs) -> list[Confusion]:
    """The errors that are commoner than the recognizer's own on typical speech, by Fisher's test; commonest first.

    The level is shared among the consonants that were prompted.
    """
    own = pairs(consonants)
    said, typically_said, found = totals(own), totals(typical), []
    for (prompted, heard), times in own.items():
        usual, of = typical.get((prompted, heard), 0), typically_said[prompted]
        if heard == prompted or times < LEAST_TIMES or not of:
            continue
        table = [[times, said[prompted] - times], [usual, of - usual]]
        if scipy.stats.fisher_exact(table, "greater").pvalue < FALSE_FINDINGS / len(said):
            word = Counter(c.word for c in consonants if (c.prompted, c.heard) == (prompted, heard)).most_common(1)
            found.append(Confusion(prompted, heard, times, said[prompted], word[0][0]))
    return sorted(found, key=lambda row: (-row.times, row.out_of, row.prompted, row.heard))


def _network(model: Model, word: str, before: np.ndarray, after: np.ndarray) -> tuple[PhoneGraph, list[Consonant]]:
    """The graph of a word between its neighbouring phones, if it has any, and what each label stands for."""
    phones = model.hmm.acoustic.phones
    consonants = [name for name in phones.names if not is_vowel(name)]
    builder, labels = GraphBuilder(), list[Consonant]()
    start, end = builder.arc(0, int(before[0])) if len(before) else 0, builder.state()
    allow_silence(builder, start)
    for way in model.lexicon.lookup([word])[word]:
        state = start
        for place, prompted in enumerate(way):
            last = place == len(way) - 1
            then = end if last else allow_silence(builder, builder.state(), -model.hmm.disfluency.pause)
            if prompted not in consonants:
                builder.arc(state, phones.encode(way)[place], to=then)
            for heard in (*consonants, NOTHING) if prompted in consonants else ():
                phone = phones.encode([*way[:place], heard, *way[place + 1 :]])[place] if heard else EMPTY
                builder.arc(state, phone, to=then, label=len(labels), weight=-ERROR_COST * (heard != prompted))
                labels.append(Consonant(prompted, heard, word))
            state = then
    allow_silence(builder, end)
    return builder.build([builder.arc(end, int(after[0])) if len(after) else end]), labels
