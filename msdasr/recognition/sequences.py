"""Recognize continuous speech, with a loop of phrases or an n-gram model."""

import math
from collections.abc import Sequence
from pathlib import Path

from msdasr.errors import MsdasrError
from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import phrase_loop
from msdasr.hmm.graph import PhoneGraph, expand, push_weights
from msdasr.hmm.ngram_graph import phone_graph
from msdasr.hmm.search import search
from msdasr.recognition.model import Model
from msdasr.recognition.result import NO_SPEECH, Result
from msdasr.text.arpa import read_arpa
from msdasr.text.ngrams import Ngrams
from msdasr.text.normalize import normalize
from msdasr.text.word_graph import word_graph


class SequenceDecoder:
    """Built once for a model and a grammar; ``decode`` may be called from several threads."""

    def __init__(self, model: Model, grammar: PhoneGraph, texts: Sequence[str]) -> None:
        """``texts`` has what each of the grammar's labels stands for."""
        self.model, self._texts = model, tuple(texts)
        self._graph = push_weights(expand(grammar, model.hmm.acoustic.tree))

    @classmethod
    def from_loop(cls, model: Model, phrases: Sequence[str]) -> "SequenceDecoder":
        """Any sequence of the normalized phrases, all equally likely."""
        words = model.pronounce(word for phrase in phrases for word in phrase.split())
        decoding = model.hmm.decoding
        cost = decoding.lm_weight * math.log(len(phrases) + 1) + decoding.word_cost
        spoken = [[words[word] for word in phrase.split()] for phrase in phrases]
        return cls(model, phrase_loop(spoken, cost, model.hmm.disfluency), phrases)

    @classmethod
    def from_arpa(cls, model: Model, path: Path) -> "SequenceDecoder":
        return cls.from_ngrams(model, read_arpa(Path(path)))

    @classmethod
    def from_ngrams(cls, model: Model, ngrams: Ngrams) -> "SequenceDecoder":
        """Marks such as ``<unk>`` and ``[noise]`` have no sound, so they are never recognized."""
        texts = ["" if word[0] + word[-1] == "<>" else normalize(word) for word in ngrams.words]
        compounds = [text.replace(" ", "-") for text in texts]  # new_york is one word to the language model
        known = model.pronounce(filter(None, compounds))
        if not known:
            raise MsdasrError("The language model holds only marks such as <s>. Estimate it from sentences.")
        words, decoding = [known.get(word, ()) for word in compounds], model.hmm.decoding
        grammar = phone_graph(word_graph(ngrams), words, lm_weight=decoding.lm_weight, word_cost=decoding.word_cost)
        return cls(model, grammar, texts)

    def decode(self, clip: Clip) -> Result:
        if not clip.has_speech:
            return NO_SPEECH
        frames, decoding = self.model.hmm.features(clip), self.model.hmm.decoding
        paths = search(
            self.model.hmm.acoustic,
            self._graph,
            frames,
            beam=decoding.beam,
            max_active=decoding.max_active,
            unfinished=True,
        )
        text = " ".join(self._texts[label] for label in paths.labels()[0]) if len(paths) else ""
        return Result(text, "recognized") if text else NO_SPEECH
