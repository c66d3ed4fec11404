"""An HMM-GMM, which scores a text by its spelling and adapts by MLLR and MAP."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Self

import numpy as np

from msdasr.adaptation.policy import Policy, adapt
from msdasr.audio.samples import RATE
from msdasr.features.front_end import Clip, FrontEnd
from msdasr.features.projection import Projection
from msdasr.hmm.discriminant import Scatter
from msdasr.hmm.gmm import Gmms
from msdasr.hmm.grammars import FLUENT, Disfluency, Word, phrase_list, transcript
from msdasr.hmm.graph import StateGraph, expand
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import Emissions, Paths, search
from msdasr.hmm.shards import Shard, align_clip, join
from msdasr.hmm.stats import aligned_scores
from msdasr.hmm.topology import STATES, PhoneSet
from msdasr.recognition import formats
from msdasr.recognition.channel import channel_offset
from msdasr.recognition.confidence import log_gap
from msdasr.recognition.scorer import Adaptation, Match, Parts, Scorer, Take
from msdasr.recognition.suspects import mixed_up, standings, trust
from msdasr.settings import Decoding, ScorerSettings, Settings

if TYPE_CHECKING:
    from msdasr.recognition.model import Model

LEAST_WEIGHT = 0.02  # no take is thrown away, since severe speech can look like a wrong transcript
SUSPECT_BELOW = 0.3
RESCORED = 4  # the best texts of a list get a second search that allows pauses, false starts and repeats
WIDE = 25  # times the beam, where that left too few texts to choose from
SMALL_GRAPH = 1500  # states, about 100 words; on these a wide search costs little
MOST_ACTIVE = 40_000  # states, however long the list
MOST_PAUSING = 30_000  # words in a list; pauses inside them triple its graph, so more wait for the second search
_KEPT = 20
_SCATTER, _GMMS = ("counts", "sums", "products"), ("offsets", "weights", "means", "variances")


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Many LDA axes and the training statistics along them, from which the best few can be found again."""

    projection: Projection
    scatter: Scatter


@dataclass(frozen=True, eq=False)
class HmmScorer(Scorer):
    projection: Projection
    acoustic: AcousticModel
    policy: Policy  # for one speaker
    decoding: Decoding
    discriminant: Discriminant | None = None
    canonical: Gmms | None = None  # from speaker-adaptive training: for frames that a speaker's fMLLR has moved

    @property
    def disfluency(self) -> Disfluency:
        return Disfluency(self.decoding.pause_cost, self.decoding.restart_cost)

    @property
    def frame_seconds(self) -> float:
        return self.front_end.hop / RATE

    def configured(self, entry: ScorerSettings, settings: Settings) -> Self:
        return replace(self, entry=entry, policy=settings.speaker, decoding=settings.decoding)

    def projected(self, clip: Clip) -> np.ndarray:
        """The frames as adaptation and alignment take them, with the microphone left in."""
        return self.projection(clip.frames[self.front_end.name])

    def corrected(self, clip: Clip) -> np.ndarray:
        """The frames without the microphone, before the projection."""
        frames, prior = clip.frames[self.front_end.name], self.decoding.channel_prior
        if prior == math.inf or not len(frames):
            return frames
        return frames - channel_offset(frames, self.projection, self.acoustic, prior)

    def features(self, clip: Clip) -> np.ndarray:
        return self.projection(self.corrected(clip))

    def matcher(self, model: Model, texts: Sequence[str]) -> HmmMatcher:
        return HmmMatcher(self, model, texts)

    def ceiling(self, features: np.ndarray) -> tuple[np.ndarray, int]:
        """Each frame's log-likelihood in the best of all states, and the number of frames in which that is speech."""
        scores = self.acoustic.gmms.log_likelihoods(features)
        best = scores.max(axis=1)
        return best, int((best > scores[:, self.acoustic.silent_pdfs].max(axis=1)).sum())

    def misfit(self, features: np.ndarray, text: str, score: float | None) -> float:
        ceiling, speech_frames = self.ceiling(features)
        return log_gap(np.inf if score is None else float(ceiling.sum()) - score, speech_frames)

    def adapt(self, model: Model, takes: Sequence[Take], earlier: Mapping[str, Adaptation]) -> Adaptation:
        words = model.spell_out(take.text for take in takes)
        grammars = {text: transcript(spoken, Disfluency(self.disfluency.pause)) for text, spoken in words.items()}
        suspects, usable, clips, alignments = {}, [], [], []
        for take in takes:
            frames = self.projected(take.clip)
            alignment = align_clip(self.acoustic, grammars[take.text], frames)
            if not len(frames) or alignment.pdfs[0] < 0:
                suspects[take.id] = "is too short for its text"
            else:
                usable.append(take)
                clips.append(frames)
                alignments.append(alignment)
        if not usable:
            return Adaptation(self, suspects)

        texts, weights, unexplained = [take.text for take in usable], np.ones(len(usable)), []
        if self.policy.weigh_takes:
            places = standings(model, self.acoustic, self.decoding.beam, texts, clips)
            weights = np.maximum(trust(places), [take.confirmed for take in usable])
            doubtful = {take.id: p for take, p, w in zip(usable, places, weights, strict=True) if w < SUSPECT_BELOW}
            suspects |= {name: f"sounds more like '{place.heard}'" for name, place in doubtful.items()}
            misnamed = doubtful if mixed_up(list(doubtful.values())) else {}
            unexplained = [
                t for t, place in zip(usable, places, strict=True) if place.beaten_by and t.id not in misnamed
            ]
        shard, aligned = Shard.of(clips, [grammars[text] for text in texts]), join(alignments)
        acoustic, form = adapt(
            self.acoustic, [shard], self.policy, weights=[np.maximum(weights, LEAST_WEIGHT)], alignments=[aligned]
        )
        seconds = float((aligned.units >= STATES).sum() * self.frame_seconds)
        adapted = replace(self, acoustic=acoustic, discriminant=None, canonical=None)
        return Adaptation(adapted, suspects, unexplained, form, seconds)

    def to_parts(self) -> Parts:
        arrays = self.acoustic.to_arrays() | {"matrix": self.projection.matrix, "offset": self.projection.offset}
        if kept := self.discriminant:
            arrays |= {"kept.matrix": kept.projection.matrix, "kept.offset": kept.projection.offset}
            arrays |= {f"kept.{name}": getattr(kept.scatter, name).astype(np.float32) for name in _SCATTER}
        if self.canonical:
            arrays |= {f"canonical.{name}": getattr(self.canonical, name) for name in _GMMS}
        return arrays, {
            "phones": self.acoustic.phones.names,
            "context": self.projection.context,
            "policy": formats.stored(self.policy, formats.StoredPolicy),
            "decoding": formats.stored(self.decoding, formats.StoredDecoding),
        }

    @classmethod
    def from_parts(cls, entry: ScorerSettings, front_end: FrontEnd, parts: Parts) -> Self:
        (arrays, info), kept = parts, None
        if "kept.matrix" in arrays:
            wide = Projection(info["context"], arrays["kept.matrix"], arrays["kept.offset"])
            kept = Discriminant(wide, Scatter(*(arrays[f"kept.{name}"] for name in _SCATTER)))
        return cls(
            entry,
            front_end,
            Projection(info["context"], arrays["matrix"], arrays["offset"]),
            AcousticModel.from_arrays(PhoneSet(tuple(info["phones"])), arrays),
            formats.live(Policy(), info["policy"]),
            formats.live(Decoding(), info["decoding"]),
            kept,
            Gmms(*(arrays[f"canonical.{name}"] for name in _GMMS)) if "canonical.means" in arrays else None,
        )


class HmmMatcher:
    """Graphs are built when they are first needed, so a scorer that only rescores never builds the whole list's."""

    def __init__(self, hmm: HmmScorer, model: Model, texts: Sequence[str]) -> None:
        self._hmm, self._model, self._texts = hmm, model, texts
        self._words: dict[str, list[Word]] = {}
        self._alone = lru_cache(1000)(self._text_graph)

    def score(self, features: np.ndarray, asked: Sequence[int]) -> list[Match]:
        """Those texts, said in any halting way."""
        return self._halting(self._searcher(features), asked)

    def propose(self, features: np.ndarray, wanted: int) -> list[Match]:
        """The best texts of the whole list; of a small list, at least ``wanted``."""
        find, decoding = self._searcher(features), self._hmm.decoding
        active = max(decoding.list_active, min(len(self.graph.pdfs) // 20, MOST_ACTIVE))
        found = matches(find(self.graph, beam=decoding.beam, max_active=active))
        if len(found) < wanted and len(self.graph.pdfs) <= SMALL_GRAPH:
            # A phrase that was said twice or with a long pause fits this graph badly, and must stay in the running.
            found = matches(find(self.graph, beam=WIDE * decoding.beam))
        halting = found[:RESCORED] if self._hmm.disfluency != FLUENT and len(found) > 1 else []
        return [*found, *self._halting(find, [match.text for match in halting])]

    def runners_up(self, features: np.ndarray) -> list[Match]:
        """What `propose` may have pruned from a large list."""
        if len(self.graph.pdfs) <= SMALL_GRAPH:
            return []
        beam, active = WIDE * self._hmm.decoding.beam, self._hmm.decoding.max_active
        return matches(search(self._hmm.acoustic, self.graph, features, beam=beam, max_active=active))

    def path(self, features: np.ndarray, text: int) -> tuple[np.ndarray, np.ndarray]:
        return best_path(self._hmm.acoustic, self._alone(text), features)

    @cached_property
    def graph(self) -> StateGraph:
        """Of the whole list. Restarts wait for the second search: here they would let any word follow any other."""
        spelled = self._spelled(self._texts)
        pausing = self._hmm.decoding.early_pauses and sum(map(len, spelled)) <= MOST_PAUSING
        early = Disfluency(self._hmm.disfluency.pause) if pausing else FLUENT
        return expand(phrase_list(spelled, early), self._hmm.acoustic.tree)

    def _searcher(self, features: np.ndarray) -> Callable[..., Paths]:
        acoustic = self._hmm.acoustic
        return partial(search, acoustic, frames=features, emissions=Emissions.of(acoustic, features))

    def _halting(self, find: Callable[..., Paths], asked: Sequence[int]) -> list[Match]:
        searched = ((text, find(self._alone(text), beam=2 * self._hmm.decoding.beam)) for text in asked)
        return [Match(float(paths.scores[0]), text) for text, paths in searched if len(paths)]

    def _text_graph(self, text: int) -> StateGraph:
        return expand(transcript(self._spelled([self._texts[text]])[0], self._hmm.disfluency), self._hmm.acoustic.tree)

    def _spelled(self, texts: Sequence[str]) -> list[list[Word]]:
        if new := [text for text in texts if text not in self._words]:
            self._words |= self._model.spell_out(new)
        return [self._words[text] for text in texts]


def matches(paths: Paths) -> list[Match]:
    """From a search of `phrase_list`."""
    return [Match(*pair) for pair in zip(paths.scores[:_KEPT].tolist(), paths.last_labels().tolist(), strict=False)]


def best_path(acoustic: AcousticModel, graph: StateGraph, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's unit and log-likelihood."""
    alignment = search(acoustic, graph, features, trace_states=True).alignment()
    return alignment.units, aligned_scores(acoustic.gmms, features, alignment.pdfs)


SCORER = HmmScorer
