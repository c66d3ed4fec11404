"""Recognize one phrase of a list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import FLUENT, Disfluency, phrase_list, transcript
from msdasr.hmm.graph import StateGraph, expand
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import search
from msdasr.hmm.stats import aligned_scores
from msdasr.hmm.topology import STATES
from msdasr.recognition.confidence import Trial, evidence
from msdasr.recognition.model import Model
from msdasr.recognition.result import NO_SPEECH, Alternative, Result
from msdasr.recognition.templates import compile_templates

RESCORED = 4  # the best phrases get a second search that allows pauses, false starts and repeats
RUNNER_UP_SCALE = 20.0  # log-likelihood for each factor of e between the chances of two alternatives


@dataclass(frozen=True, eq=False)
class _Candidate:
    score: float
    phrase: int
    template: int | None = None


class PhraseDecoder:
    """Built once for a model and a list of normalized phrases; ``decode`` may be called from several threads."""

    def __init__(self, model: Model, phrases: Sequence[str]) -> None:
        self.model, self.phrases = model, tuple(dict.fromkeys(phrases))
        self._words = list(model.spell_out(self.phrases).values())
        # Restarts wait for the second search, since here they would let any word follow any other.
        early = Disfluency(model.disfluency.pause) if model.settings.decoding.early_pauses else FLUENT
        self._graph = expand(phrase_list(self._words, early), model.acoustic.tree)
        self._alone = lru_cache(1000)(self._phrase_graph)
        places = {phrase: place for place, phrase in enumerate(self.phrases)}
        usable = model.settings.decoding.template_cost < math.inf
        self._templates = [template for template in model.templates if usable and template.text in places]
        self._template_phrases = [places[template.text] for template in self._templates]
        self._recorded = compile_templates(model.acoustic, self._templates) if self._templates else None

    def decode(self, clip: Clip, *, reject: bool = False, alternatives: int = 5) -> Result:
        """With no alternatives and no rejection, the confidence is not worked out either, which is faster."""
        frames = self.model.projection(self.model.corrected(clip))
        ranked = self._rank(frames, wide=alternatives > 0 or reject) if clip.has_speech else []
        if not ranked:
            return NO_SPEECH
        text = self.phrases[ranked[0].phrase]
        if not alternatives and not reject:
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
        frames = self.model.projection(self.model.corrected(clip))
        if not (clip.has_speech and (ranked := self._rank(frames, wide=True))):
            return None
        return Trial(self._evidence(frames, ranked), said in self.phrases, said == self.phrases[ranked[0].phrase])

    def _phrase_graph(self, phrase: int) -> StateGraph:
        return expand(transcript(self._words[phrase], self.model.disfluency), self.model.acoustic.tree)

    def _rank(self, frames: np.ndarray, *, wide: bool) -> list[_Candidate]:
        """One candidate a phrase, best first. ``wide`` looks again for runners-up where the beam left too few."""
        acoustic, decoding = self.model.acoustic, self.model.settings.decoding
        paths = search(acoustic, self._graph, frames, beam=decoding.beam)
        if not len(paths):
            return []
        found = [
            _Candidate(*pair) for pair in zip(paths.scores[:20].tolist(), paths.last_labels().tolist(), strict=False)
        ]
        if self.model.disfluency != FLUENT and len(found) > 1:
            for candidate in found[:RESCORED]:
                again = search(acoustic, self._alone(candidate.phrase), frames, beam=2 * decoding.beam)
                found += [_Candidate(float(score), candidate.phrase) for score in again.scores[:1]]
        if self._recorded:
            paths = search(*self._recorded, frames, beam=decoding.beam)
            for score, index in zip(paths.scores[:RESCORED].tolist(), paths.last_labels().tolist(), strict=False):
                cost = decoding.template_cost * self._templates[index].frames
                found.append(_Candidate(score - cost, self._template_phrases[index], index))
        ranked: dict[int, _Candidate] = {}
        for candidate in sorted(found, key=lambda candidate: -candidate.score):
            ranked.setdefault(candidate.phrase, candidate)
        if wide and len(ranked) < min(5, len(self.phrases)):
            # These come last whatever they score, so that asking for alternatives never changes the answer.
            paths = search(acoustic, self._graph, frames, beam=6 * decoding.beam, max_active=decoding.max_active)
            worst = min(candidate.score for candidate in ranked.values())
            for score, phrase in zip(paths.scores[:20].tolist(), paths.last_labels().tolist(), strict=False):
                ranked.setdefault(phrase, _Candidate(min(score, worst), phrase))
        return list(ranked.values())

    def _evidence(self, frames: np.ndarray, ranked: list[_Candidate]) -> np.ndarray:
        best, acoustic = ranked[0], self.model.acoustic
        source: tuple[AcousticModel, StateGraph] = acoustic, self._alone(best.phrase)
        if best.template is not None:
            source = compile_templates(acoustic, [self._templates[best.template]])
        alignment = search(*source, frames, trace_states=True).alignment()
        scores = acoustic.gmms.log_likelihoods(frames)
        ceiling = scores.max(axis=1)
        gaps = np.maximum(ceiling - aligned_scores(source[0].gmms, frames, alignment.pdfs), 0)
        if best.template is not None:
            gaps += self.model.settings.decoding.template_cost * (alignment.units >= STATES)
        speech_frames = int((ceiling > scores[:, acoustic.silent_pdfs].max(axis=1)).sum())
        return evidence(gaps, alignment.units, speech_frames, best.score - ranked[1].score if ranked[1:] else math.inf)
