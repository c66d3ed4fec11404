"""Recognize one phrase of a list, with a confidence and alternatives."""

import math
from collections.abc import Sequence

import numpy as np

from msdasr.features.front_end import Clip
from msdasr.hmm.search import search
from msdasr.hmm.stats import aligned_scores
from msdasr.hmm.topology import STATES
from msdasr.recognition.confidence import Trial, evidence
from msdasr.recognition.model import Model
from msdasr.recognition.ranking import SHOWN, Candidate, Ranker
from msdasr.recognition.result import NO_SPEECH, Alternative, Result

RUNNER_UP_SCALE = 20.0  # log-likelihood for each factor of e between the chances of two alternatives


class PhraseDecoder:
    """Built once for a model and a list of normalized phrases; ``decode`` may be called from several threads."""

    def __init__(self, model: Model, phrases: Sequence[str]) -> None:
        self.model, self.phrases = model, tuple(dict.fromkeys(phrases))
        self._ranker = Ranker(model, self.phrases)

    def decode(self, clip: Clip, *, reject: bool = False, alternatives: int = SHOWN) -> Result:
        """With no alternatives and no rejection, the confidence is not worked out either, which is faster."""
        frames, judged = self._ranker.frames(clip), alternatives > 0 or reject
        if not (clip.has_speech and (ranked := self._ranker.rank(clip, frames, runners_up=judged))):
            return NO_SPEECH
        text = self.phrases[ranked[0].phrase]
        if not judged:
            return Result(text, "recognized")
        confidence = float(self.model.calibration.confidence(self._evidence(frames, ranked)))
        # The runners-up share what chance is left, after an even share for "none of the list".
        odds = np.exp((np.array([other.score for other in ranked]) - ranked[0].score) / RUNNER_UP_SCALE)
        chances = np.minimum(confidence, (1 - confidence) * odds / odds.sum())
        chances[0] = confidence
        shown = tuple(
            Alternative(self.phrases[c.phrase], float(p)) for c, p in zip(ranked[:alternatives], chances, strict=False)
        )
        if reject and confidence < self.model.calibration.threshold:
            return Result("", "rejected", confidence, shown)
        return Result(text, "recognized", confidence, shown)

    def trial(self, clip: Clip, said: str) -> Trial | None:
        """What `confidence.calibrate` learns from."""
        frames = self._ranker.frames(clip)
        if not (clip.has_speech and (ranked := self._ranker.rank(clip, frames, runners_up=True))):
            return None
        return Trial(self._evidence(frames, ranked), said in self.phrases, said == self.phrases[ranked[0].phrase])

    def _evidence(self, frames: np.ndarray, ranked: list[Candidate]) -> np.ndarray:
        best, acoustic = ranked[0], self.model.acoustic
        source = self._ranker.source(best)
        alignment = search(*source, frames, trace_states=True).alignment()
        scores = acoustic.gmms.log_likelihoods(frames)
        ceiling = scores.max(axis=1)
        gaps = ceiling - aligned_scores(source[0].gmms, frames, alignment.pdfs)
        if best.template is not None:
            gaps += self.model.settings.decoding.template_cost * (alignment.units >= STATES)
        speech_frames = int((ceiling > scores[:, acoustic.silent_pdfs].max(axis=1)).sum())
        margin = best.score - ranked[1].score if ranked[1:] else math.inf
        return evidence(np.maximum(gaps, 0), alignment.units, speech_frames, margin)
