"""Recognize continuous speech, with a loop of phrases or an n-gram model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from msdasr.adaptation.fmllr import Fmllr
from msdasr.errors import MsdasrError
from msdasr.features.front_end import Clip
from msdasr.features.projection import Projection
from msdasr.hmm.grammars import phrase_loop
from msdasr.hmm.graph import PhoneGraph, expand, push_weights
from msdasr.hmm.ngram_graph import phone_graph
from msdasr.hmm.search import Paths, search
from msdasr.recognition.model import Model
from msdasr.recognition.result import NO_SPEECH, Result
from msdasr.text.arpa import read_arpa
from msdasr.text.ngrams import Ngrams
from msdasr.text.normalize import normalize
from msdasr.text.word_graph import word_graph

LEAST_FRAMES, ADAPTING_FRAMES = 600, 12_000  # of one speaker
WORD_SHARE = 0.5  # of the beam, within which an n-gram model's word may end
PASSES, ROUGH = 2, 0.25  # that find a transform, and their share of the active states


class SequenceDecoder:
    """Built once for a model and a grammar; ``decode`` may be called from several threads."""

    def __init__(self, model: Model, grammar: PhoneGraph, texts: Sequence[str], word_share: float = 1.0) -> None:
        """``texts`` has what each of the grammar's labels stands for."""
        self.model, self._texts, self._word_share = model, tuple(texts), word_share
        self._graph = push_weights(expand(grammar, model.hmm.acoustic.tree))
        self._canonical = model.hmm.canonical and replace(model.hmm.acoustic, gmms=model.hmm.canonical)

    @classmethod
    def from_loop(cls, model: Model, phrases: Sequence[str]) -> SequenceDecoder:
        """Any sequence of the normalized phrases, all equally likely."""
        words = model.pronounce(word for phrase in phrases for word in phrase.split())
        decoding = model.hmm.decoding
        cost = decoding.lm_weight * math.log(len(phrases) + 1) + decoding.word_cost
        spoken = [[words[word] for word in phrase.split()] for phrase in phrases]
        return cls(model, phrase_loop(spoken, cost, model.hmm.disfluency), phrases)

    @classmethod
    def from_arpa(cls, model: Model, path: Path) -> SequenceDecoder:
        return cls.from_ngrams(model, read_arpa(Path(path)))

    @classmethod
    def from_ngrams(cls, model: Model, ngrams: Ngrams) -> SequenceDecoder:
        """Marks such as ``<unk>`` and ``[noise]`` have no sound, so they are never recognized."""
        texts = ["" if word[0] + word[-1] == "<>" else normalize(word) for word in ngrams.words]
        compounds = [text.replace(" ", "-") for text in texts]  # new_york is one word to the language model
        known = model.pronounce(filter(None, compounds))
        if not known:
            raise MsdasrError("The language model holds only marks such as <s>. Estimate it from sentences.")
        words, decoding = [known.get(word, ()) for word in compounds], model.hmm.decoding
        grammar = phone_graph(word_graph(ngrams), words, lm_weight=decoding.lm_weight, word_cost=decoding.word_cost)
        return cls(model, grammar, texts, WORD_SHARE)

    def transform_for(self, clips: Iterable[Clip]) -> Projection | None:
        """One speaker's fMLLR, from what is heard in their first clips. Only a model with SAT has use for one."""
        if not self._canonical:
            return None
        own, frames = list[np.ndarray](), 0
        for clip in filter(lambda clip: clip.has_speech, clips):
            own.append(self.model.hmm.features(clip))
            if (frames := frames + len(own[-1])) >= ADAPTING_FRAMES:
                break
        fmllr, transform = Fmllr(self._canonical), None
        for _ in range(PASSES if frames >= LEAST_FRAMES else 0):
            pdfs = [self._search(features, transform, ROUGH, trace_states=True).alignment().pdfs for features in own]
            transform = fmllr(np.concatenate(own), np.concatenate(pdfs))
        return transform

    def decode(self, clip: Clip, transform: Projection | None = None) -> Result:
        if not clip.has_speech:
            return NO_SPEECH
        paths = self._search(self.model.hmm.features(clip), transform)
        text = " ".join(self._texts[label] for label in paths.labels()[0]) if len(paths) else ""
        return Result(text, "recognized") if text else NO_SPEECH

    def _search(
        self, features: np.ndarray, transform: Projection | None, width: float = 1.0, *, trace_states: bool = False
    ) -> Paths:
        acoustic, decoding = self.model.hmm.acoustic, self.model.hmm.decoding
        if transform and self._canonical:
            acoustic, features = self._canonical, transform(features)
        active = math.ceil(width * decoding.max_active)
        return search(
            acoustic,
            self._graph,
            features,
            beam=decoding.beam,
            max_active=active,
            trace_states=trace_states,
            unfinished=True,
            label_share=self._word_share,
        )
