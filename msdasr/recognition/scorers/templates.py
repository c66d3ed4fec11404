"""A phrase as its own recording, for phrases that sound nothing like their spelling.

A take is cut into short pieces. Each becomes an HMM state: the model's state that fits the piece best, moved toward it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from msdasr.errors import MsdasrError
from msdasr.features.front_end import FrontEnd
from msdasr.hmm.gmm import Gmms
from msdasr.hmm.grammars import phrase_list
from msdasr.hmm.graph import StateGraph, expand
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import search
from msdasr.hmm.topology import STATES
from msdasr.hmm.tree import LEAF, Tree
from msdasr.recognition.scorer import Adaptation, Match, Parts, Scorer, Take
from msdasr.recognition.scorers.hmm import HmmScorer, best_path, matches
from msdasr.settings import ScorerSettings, Settings

if TYPE_CHECKING:
    from msdasr.recognition.model import Model

STATE_SECONDS = 0.04
PULL = 0.5  # how far a state moves to its piece; one take is too noisy to trust in full
SPEECH_ODDS = 2.0  # log-likelihood by which speech must beat silence at a take's ends
SELF_LOOP = 0.65
TEMPLATES_A_PHRASE = 3
PROPOSED = 4
_ARRAYS = ("pdfs", "shifts")


@dataclass(frozen=True, eq=False)
class Template:
    text: str
    frames: int  # of speech in the take
    pdfs: np.ndarray  # (S,), a multiple of STATES
    shifts: np.ndarray  # (S, D)


def make_template(model: AcousticModel, text: str, frames: np.ndarray, frame_seconds: float) -> Template | None:
    scores = model.gmms.collapsed.log_likelihoods(frames)
    odds = scores.max(axis=1) - scores[:, model.silent_pdfs].max(axis=1)
    spoken = np.flatnonzero(np.convolve(odds > SPEECH_ODDS, np.ones(3))[1:-1] > 2)
    if not len(spoken):
        return None
    first, last = spoken[0] - 1, spoken[-1] + 2
    states = STATES * max(1, round((last - first) * frame_seconds / STATE_SECONDS / STATES))
    starts = first + np.arange(states) * (last - first) // states
    pieces = np.add.reduceat(frames[:last], starts) / np.diff(starts, append=last)[:, None]
    pdfs = model.gmms.collapsed.log_likelihoods(pieces).argmax(axis=1)
    return Template(text, int(last - first), pdfs, (PULL * (pieces - model.gmms.centres[pdfs])).astype(np.float32))


def compile_templates(model: AcousticModel, templates: Sequence[Template]) -> tuple[AcousticModel, StateGraph]:
    """A model whose "phones" are the templates' pieces, three states at a time, with the same silence as ``model``."""
    silence = model.tree.pdfs(np.zeros(STATES), np.arange(STATES), np.zeros(STATES))
    gmms = model.gmms.select(np.concatenate([silence, *(template.pdfs for template in templates)]))
    shifts = np.concatenate([np.zeros((STATES, gmms.dim)), *(template.shifts for template in templates)])
    gmms = Gmms(gmms.offsets, gmms.weights, gmms.means + shifts[gmms.owners], gmms.variances)
    units = np.arange(gmms.num_pdfs, dtype=np.int32)
    leaves = np.column_stack([np.full_like(units, LEAF), units, 0 * units, 0 * units])
    tree = Tree(units, leaves, np.zeros((1, len(units)), bool))
    loops = np.concatenate([model.self_loops[silence], np.full(len(units) - STATES, SELF_LOOP)])
    ends = 1 + np.cumsum([len(template.pdfs) // STATES for template in templates])
    phrases = [[(tuple(range(end - len(t.pdfs) // STATES, end)),)] for t, end in zip(templates, ends, strict=True)]
    return AcousticModel(model.phones, tree, gmms, loops), expand(phrase_list(phrases), tree)


@dataclass(frozen=True, eq=False)
class TemplateScorer(Scorer):
    """It joins the stream of an HMM, whose states it borrows."""

    templates: tuple[Template, ...] = ()

    @classmethod
    def create(cls, entry: ScorerSettings, settings: Settings) -> Self:
        if not entry.stream:
            raise MsdasrError(f"The templates of [scorers.{entry.name}] need the stream of an HMM, such as 'hmm'.")
        return super().create(entry, settings)

    def matcher(self, model: Model, texts: Sequence[str]) -> TemplateMatcher:
        return TemplateMatcher(cast(HmmScorer, model.scorer(self.entry.stream)), self.templates, texts)

    def adapt(self, model: Model, takes: Sequence[Take], earlier: Mapping[str, Adaptation]) -> Adaptation:
        """Only a take that its spelling does not explain needs to be kept as a recording."""
        adapted = earlier[self.entry.stream]
        hmm, by_text = cast(HmmScorer, adapted.scorer), defaultdict(list)
        for take in adapted.unexplained if hmm.decoding.template_cost < math.inf else ():
            by_text[take.text].append(take)
        chosen = [take for its in by_text.values() for take in its[:TEMPLATES_A_PHRASE]]
        made = (make_template(hmm.acoustic, take.text, hmm.projected(take.clip), hmm.frame_seconds) for take in chosen)
        return Adaptation(replace(self, templates=tuple(filter(None, made))) if takes else self)

    def to_parts(self) -> Parts:
        arrays = {f"template{i}.{name}": getattr(t, name) for i, t in enumerate(self.templates) for name in _ARRAYS}
        return arrays, {"templates": [(template.text, template.frames) for template in self.templates]}

    @classmethod
    def from_parts(cls, entry: ScorerSettings, front_end: FrontEnd, parts: Parts) -> Self:
        arrays, info = parts
        made = (
            Template(text, frames, *(arrays[f"template{i}.{name}"] for name in _ARRAYS))
            for i, (text, frames) in enumerate(info["templates"])
        )
        return cls(entry, front_end, tuple(made))


class TemplateMatcher:
    def __init__(self, hmm: HmmScorer, templates: Sequence[Template], texts: Sequence[str]) -> None:
        self._hmm, self._cost = hmm, hmm.decoding.template_cost
        recorded = {template.text for template in templates if self._cost < math.inf}
        self._places = defaultdict(list)
        for place, text in enumerate(texts):
            if text in recorded:
                self._places[text].append(place)
        self._templates = [template for template in templates if template.text in self._places]
        self._compiled = compile_templates(hmm.acoustic, self._templates) if self._templates else None

    def score(self, features: np.ndarray, asked: Sequence[int]) -> list[Match]:
        """Whichever recordings fit best, asked about or not."""
        best = matches(search(*self._compiled, features, beam=self._hmm.decoding.beam)) if self._compiled else []
        return [
            Match(match.score - self._cost * template.frames, place, partial(self._path, template, features))
            for match in best[:PROPOSED]
            for template in [self._templates[match.text]]
            for place in self._places[template.text]
        ]

    def _path(self, template: Template, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        units, scores = best_path(*compile_templates(self._hmm.acoustic, [template]), features)
        return units, scores - self._cost * (units >= STATES)


SCORER = TemplateScorer
