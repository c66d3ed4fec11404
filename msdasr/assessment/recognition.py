"""Word accuracy and phone confusions, from what a recognizer made of a speaker's recordings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import kaldialign
import numpy as np

from msdasr.corpus.lexicon import Lexicon
from msdasr.corpus.records import Utterance
from msdasr.scoring.wer import Counts, count_errors, pool

NOTHING = "–"  # the other side of a deleted or inserted phone


class Decoding(NamedTuple):
    text: str
    loglikes: np.ndarray  # per speech frame


@dataclass(frozen=True)
class Recognition:
    decodings: Mapping[str, Decoding]  # by utterance id
    lexicon: Lexicon
    method: str  # a sentence for the reader: which model, choosing among what

    def decoded(self, utterances: Sequence[Utterance]) -> list[tuple[Utterance, Decoding]]:
        return [(clip, self.decodings[clip.id]) for clip in utterances if clip.text and clip.id in self.decodings]


class Confusion(NamedTuple):
    prompted: str
    heard: str
    times: int
    out_of: int  # times that the phone was prompted


def word_counts(recognition: Recognition, utterances: Sequence[Utterance]) -> Counts:
    return pool(count_errors(clip.text, decoding.text) for clip, decoding in recognition.decoded(utterances))


def phone_confusions(recognition: Recognition, utterances: Sequence[Utterance]) -> list[Confusion]:
    """Align the pronunciations of prompts and results. The commonest substitutions and deletions come first."""
    texts = [(clip.words, decoding.text.split()) for clip, decoding in recognition.decoded(utterances)]
    known = recognition.lexicon.lookup(word for pair in texts for words in pair for word in words)
    pairs: Counter[tuple[str, str]] = Counter()
    prompted: Counter[str] = Counter()
    for pair in texts:
        said, heard = ([phone for word in words for phone in known[word][0]] for words in pair)
        prompted.update(said)
        pairs.update(kaldialign.align(said, heard, NOTHING))
    wrong = [Confusion(a, b, times, prompted[a]) for (a, b), times in pairs.items() if a not in (b, NOTHING)]
    return sorted(wrong, key=lambda row: (-row.times, row.out_of, row.prompted, row.heard))
