"""How well each phrase of a list fits a clip, by its spelling or by its recordings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import FLUENT, Disfluency, phrase_list, transcript
from msdasr.hmm.graph import StateGraph, expand
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import Paths, search
from msdasr.recognition.model import Model
from msdasr.recognition.templates import compile_templates

SHOWN = 5  # the runners-up that are worth finding, with the best
RESCORED = 4  # the best phrases get a second search that allows pauses, false starts and repeats
WIDE = 25  # times the beam, where that left too few phrases to choose from
SMALL_GRAPH = 1500  # states, about 100 words; on these a wide search costs little
_KEPT = 20


@dataclass(frozen=True, eq=False)
class Candidate:
    score: float
    phrase: int
    template: int | None = None


class Judge:
    """Scores the phrases that it is asked about."""

    def __init__(self, model: Model, phrases: Sequence[str]) -> None:
        self.model, self._words = model, list(model.spell_out(phrases).values())
        self._alone = lru_cache(1000)(self._phrase_graph)
        places = {phrase: place for place, phrase in enumerate(phrases)}
        usable = model.settings.decoding.template_cost < math.inf
        self._templates = [template for template in model.templates if usable and template.text in places]
        self._template_phrases = [places[template.text] for template in self._templates]
        self._recorded = compile_templates(model.acoustic, self._templates) if self._templates else None

    def frames(self, clip: Clip) -> np.ndarray:
        return self.model.projection(self.model.corrected(clip))

    def judge(self, frames: np.ndarray, phrases: Sequence[int]) -> list[Candidate]:
        """Those phrases as spelled, said in any halting way; and whichever recordings fit best."""
        found, decoding = [], self.model.settings.decoding
        for phrase in phrases:
            paths = search(self.model.acoustic, self._alone(phrase), frames, beam=2 * decoding.beam)
            found += [Candidate(float(score), phrase) for score in paths.scores[:1]]
        if self._recorded:
            for match in _candidates(search(*self._recorded, frames, beam=decoding.beam))[:RESCORED]:
                cost = decoding.template_cost * self._templates[match.phrase].frames
                found.append(Candidate(match.score - cost, self._template_phrases[match.phrase], match.phrase))
        return found

    def source(self, candidate: Candidate) -> tuple[AcousticModel, StateGraph]:
        """What to align the clip to."""
        if candidate.template is None:
            return self.model.acoustic, self._alone(candidate.phrase)
        return compile_templates(self.model.acoustic, [self._templates[candidate.template]])

    def _phrase_graph(self, phrase: int) -> StateGraph:
        return expand(transcript(self._words[phrase], self.model.disfluency), self.model.acoustic.tree)


class Ranker(Judge):
    """Searches the whole list."""

    def __init__(self, model: Model, phrases: Sequence[str]) -> None:
        super().__init__(model, phrases)
        # Restarts wait for the second search, since here they would let any word follow any other.
        early = Disfluency(model.disfluency.pause) if model.settings.decoding.early_pauses else FLUENT
        self._graph = expand(phrase_list(self._words, early), model.acoustic.tree)
        self._enough = min(SHOWN, len(phrases))
        self._partner = model.heeded_partner and Judge(model.heeded_partner, phrases)

    def rank(self, clip: Clip, frames: np.ndarray, *, runners_up: bool) -> list[Candidate]:
        """One candidate a phrase, best first. ``runners_up`` looks again where the beam left too few."""
        acoustic, decoding = self.model.acoustic, self.model.settings.decoding
        active = max(decoding.list_active, len(self._graph.pdfs) // 20)
        found = _candidates(search(acoustic, self._graph, frames, beam=decoding.beam, max_active=active))
        small = len(self._graph.pdfs) <= SMALL_GRAPH
        if small and len(found) < self._enough:
            # A phrase that was said twice or with a long pause fits this graph badly, and must stay in the running.
            found = _candidates(search(acoustic, self._graph, frames, beam=WIDE * decoding.beam))
        if not found:
            return []
        halting = found[:RESCORED] if self.model.disfluency != FLUENT and len(found) > 1 else []
        ranked = _best_of_each([*found, *self.judge(frames, [candidate.phrase for candidate in halting])])
        if self._partner and len(ranked) > 1:
            ranked = self._with_second_opinion(self._partner, clip, ranked)
        if runners_up and not small and len(ranked) < self._enough:
            # These come last whatever they score, so that asking for alternatives never changes the answer.
            paths = search(acoustic, self._graph, frames, beam=WIDE * decoding.beam, max_active=decoding.max_active)
            more = [Candidate(min(other.score, ranked[-1].score), other.phrase) for other in _candidates(paths)]
            ranked = _best_of_each([*ranked, *more])
        return ranked

    def _with_second_opinion(self, partner: Judge, clip: Clip, ranked: list[Candidate]) -> list[Candidate]:
        asked = [candidate.phrase for candidate in ranked[: 2 * RESCORED]]
        theirs = {c.phrase: c.score for c in _best_of_each(partner.judge(partner.frames(clip.mfcc_part), asked))}
        worst = min((theirs[phrase] for phrase in asked if phrase in theirs), default=0.0)
        weight = self.model.settings.decoding.partner_weight
        return _best_of_each(
            [Candidate(c.score + weight * (theirs.get(c.phrase, worst) - worst), c.phrase, c.template) for c in ranked]
        )


def _candidates(paths: Paths) -> list[Candidate]:
    return [Candidate(*pair) for pair in zip(paths.scores[:_KEPT].tolist(), paths.last_labels().tolist(), strict=False)]


def _best_of_each(candidates: Sequence[Candidate]) -> list[Candidate]:
    best: dict[int, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        best.setdefault(candidate.phrase, candidate)
    return list(best.values())
