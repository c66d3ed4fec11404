"""Word accuracy and phone confusions, from what a recognizer made of a speaker's recordings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import kaldialign
import numpy as np

from msdasr.audio.samples import MAX_SECONDS, RATE
from msdasr.corpus.records import Utterance
from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import Word, transcript
from msdasr.hmm.graph import expand
from msdasr.hmm.search import search
from msdasr.profiles.inputs import EVERYDAY
from msdasr.progress import progress
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.sequences import SequenceDecoder
from msdasr.scoring.wer import Counts, count_errors, pool
from msdasr.text.lexicon import Lexicon
from msdasr.text.phrases import read_phrases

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


def recognize(model: Model, clips: Mapping[Utterance, np.ndarray]) -> Recognition:
    """Recognize prompted recordings. Everyday words compete too, so that a few prompts are not trivially right."""
    usable = {clip: samples for clip, samples in clips.items() if len(samples) <= MAX_SECONDS * RATE}
    words = sorted(
        {word for text in (*read_phrases(EVERYDAY), *(clip.text for clip in usable)) for word in text.split()}
    )
    pronounced = model.pronounce(words)
    single, several = PhraseDecoder(model, words), SequenceDecoder.from_loop(model, words)
    decodings = {}
    for utterance, samples in progress(usable.items(), "recognizing"):
        clip = model.analyse(samples)
        heard = (single if len(utterance.words) == 1 else several).decode(clip).text.split()
        # Words that sound alike cannot be told apart, so one that sounds like a prompted word counts as that word.
        spelled = {way: word for word in utterance.words for way in pronounced[word]}
        text = " ".join(
            w if w in utterance.words else next((spelled[way] for way in pronounced[w] if way in spelled), w)
            for w in heard
        )
        decodings[utterance.id] = Decoding(text, _loglikes(model, clip, [pronounced[word] for word in utterance.words]))
    method = (
        f"The recognizer chose among {len(words)} equally likely words: those of the prompts, and everyday ones. "
        "It has not learned this voice. The figure depends on that list and on the recognizer, "
        "and is not a listener's intelligibility score."
    )
    if skipped := len(clips) - len(usable):
        method += f" Recordings over {MAX_SECONDS:g} s are not recognized; there are {skipped}."
    return Recognition(decodings, model.lexicon, method)


def _loglikes(model: Model, clip: Clip, prompt: Sequence[Word]) -> np.ndarray:
    """Of each frame that aligns to a phone of the prompt."""
    if not clip.has_speech:
        return np.zeros(0)
    acoustic, frames = model.hmm.acoustic, model.hmm.projected(clip)
    graph = expand(transcript(prompt), acoustic.tree)
    pdfs = search(acoustic, graph, frames, beam=model.hmm.decoding.beam, trace_states=True).alignment().pdfs
    spoken = (pdfs >= 0) & ~acoustic.silent_pdfs[pdfs]
    return acoustic.gmms.log_likelihoods(frames)[spoken, pdfs[spoken]].astype(np.float64)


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
