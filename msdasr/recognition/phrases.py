"""Recognize one phrase of a list."""

from collections.abc import Sequence

import numpy as np

from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import phrase_list
from msdasr.hmm.graph import expand
from msdasr.hmm.search import search
from msdasr.recognition.model import Model
from msdasr.recognition.result import NO_SPEECH, Alternative, Result


class PhraseDecoder:
    """Built once for a model and a list of normalized phrases; ``decode`` may be called from several threads."""

    def __init__(self, model: Model, phrases: Sequence[str]) -> None:
        self.model, self.phrases = model, tuple(phrases)
        words = model.pronounce(word for phrase in phrases for word in phrase.split())
        grammar = phrase_list([[words[word] for word in phrase.split()] for phrase in phrases], model.disfluency)
        self._graph = expand(grammar, model.acoustic.tree)

    def decode(self, clip: Clip, *, reject: bool = False, alternatives: int = 5) -> Result:
        if not clip.has_speech:
            return NO_SPEECH
        frames = self.model.projection(clip.frames)
        paths = search(self.model.acoustic, self._graph, frames, beam=self.model.settings.decoding.beam)
        if not len(paths):
            return NO_SPEECH
        odds = np.exp((paths.scores - paths.scores[0]) / 20)
        ranked = zip(paths.last_labels()[:alternatives], odds / odds.sum(), strict=False)
        best = tuple(Alternative(self.phrases[label], float(chance)) for label, chance in ranked)
        if reject and best[0].confidence < 0.5:
            return Result("", "rejected", best[0].confidence, best)
        return Result(best[0].text, "recognized", best[0].confidence, best)
