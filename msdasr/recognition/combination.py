"""The one place where scorers are combined, and where the evidence for a confidence is gathered.

The first scorer searches the whole list, and the others rescore its best texts. Within a stream the best match counts,
so a phrase may be heard by its spelling or by its recording. Across streams, weighted log-likelihoods add.
"""

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from msdasr.errors import MsdasrError
from msdasr.features.front_end import Clip
from msdasr.hmm.topology import base_of
from msdasr.recognition.confidence import NO_RIVAL, evidence
from msdasr.recognition.model import Model
from msdasr.recognition.scorer import Features, Match, Matcher, Scorer
from msdasr.text.normalize import normalize

SHOWN = 5  # the runners-up that are worth finding, with the best
SHORTLIST = 8  # the texts that each later scorer is asked about
# Dictation is the rival of a short phrase only. Of a sentence it gets some word wrong, and other evidence is enough.
RIVALLED_WORDS, RIVALLED_SECONDS = 3, 4.0
LEAD_UNIT, NO_RIVAL_LEAD = 100.0, 300.0  # log-likelihoods


@dataclass(frozen=True, eq=False)
class _Stream:
    head: Scorer
    matchers: list[Matcher]

    def score(self, features: Features, ranked: Sequence[Match]) -> list[Match]:
        asked = [match.text for match in ranked[:SHORTLIST]]
        return [match for matcher in self.matchers for match in matcher.score(features, asked)]


@dataclass(frozen=True, eq=False)
class Ranking:
    matches: list[Match]  # one for each text, best first
    clip: Clip
    features: list[Features]  # of each stream that was asked
    opinions: list[dict[int, float]]  # the scores of each later one


class Combination:
    """A model's scorers, ready for one list of normalized texts."""

    def __init__(self, model: Model, texts: Sequence[str]) -> None:
        self._texts, self._hmm, self._wanted = texts, model.hmm, min(SHOWN, len(texts))
        self._quiet = replace(model, lexicon=model.lexicon.quiet)  # what dictation hears must not reach the log
        self._search = model.hmm.matcher(model, texts)
        self._search.graph  # noqa: B018 (built now, so that the first answer does not wait for it)
        streams = {scorer.entry.name: _Stream(scorer, []) for scorer in model.scorers if not scorer.entry.stream}
        for scorer in model.scorers[1:]:
            streams[scorer.entry.stream or scorer.entry.name].matchers.append(scorer.matcher(model, texts))
        self._first, *self._later = streams.values()

    def rank(
        self, clip: Clip, *, judged: bool, without: Container[int] = (), known: Sequence[Features] = ()
    ) -> Ranking:
        """``judged`` prepares for `evidence`, and looks again where the beam left too few runners-up.

        ``known`` are the features of an earlier ranking of this clip by the same scorers.
        """
        features, opinions = [*known] or [self._hmm.features(clip)], list[dict[int, float]]()

        def allowed(matches: Iterable[Match]) -> list[Match]:
            return _best_of_each(match for match in matches if match.text not in without)

        ranked = allowed(self._search.propose(features[0], self._wanted))
        ranked = allowed([*ranked, *self._first.score(features[0], ranked)]) if ranked else []
        undecided = len(ranked) > (0 if judged and self._hmm.decoding.corroborate else 1)
        for place, stream in enumerate(self._later if undecided else (), 1):
            if place == len(features):
                features.append(stream.head.features(clip))
            theirs = {match.text: match.score for match in _best_of_each(stream.score(features[place], ranked))}
            # One that knows spellings only does not speak against a recording.
            recorded = [match.text for match in ranked if match.path and len(stream.matchers) == 1 and theirs]
            opinions.append({text: score for text, score in theirs.items() if text not in recorded})
            theirs |= dict.fromkeys(recorded, max(theirs.values(), default=0.0))
            worst = min((theirs[match.text] for match in ranked[:SHORTLIST] if match.text in theirs), default=0.0)
            gains = (stream.head.entry.weight * (theirs.get(match.text, worst) - worst) for match in ranked)
            ranked = _best_of_each(m._replace(score=m.score + gain) for m, gain in zip(ranked, gains, strict=True))
        if judged and 0 < len(ranked) < self._wanted:
            # These come last whatever they score, so that asking for alternatives never changes the answer.
            more = [m._replace(score=min(m.score, ranked[-1].score)) for m in self._search.runners_up(features[0])]
            ranked = allowed([*ranked, *more])
        return Ranking(ranked, clip, features, opinions)

    def evidence(self, ranking: Ranking, readings: Sequence[str] = (), *, rivalled: bool = True) -> np.ndarray:
        """For the best match being what was said, against the next one and against any speech at all.

        ``readings`` are the other ways to say its phrase. Unless ``rivalled``, dictation is taken to agree.
        """
        (best, *others), (features, *later) = ranking.matches, ranking.features
        units, own = best.path() if best.path else self._search.path(features, best.text)
        ceiling, speech_frames = self._hmm.ceiling(features)
        margin = min(best.score - others[0].score if others else NO_RIVAL, self._hmm.decoding.max_margin)
        found = evidence(np.maximum(ceiling - own, 0), units, speech_frames, margin)
        if not self._hmm.decoding.corroborate:
            return found
        text, asked = self._texts[best.text], list(zip(self._later, later, ranking.opinions, strict=True))
        misfits = [stream.head.misfit(frames, text, scores.get(best.text)) for stream, frames, scores in asked]
        short = len(text.split()) <= RIVALLED_WORDS and speech_frames * self._hmm.frame_seconds <= RIVALLED_SECONDS
        heard = [other for stream, frames, _ in asked if short and rivalled for other in stream.head.propose(frames)]
        lead = self._lead(ranking, [text, *readings], heard) if short else 0.0
        return np.array([*found, *misfits, np.arcsinh(lead / LEAD_UNIT)])

    def _lead(self, ranking: Ranking, readings: Sequence[str], heard: Sequence[str]) -> float:
        """Of the first reading over those of the texts that sound like no reading, by all scorers."""
        own, rivals = {sounds for way in readings for sounds in self._sounds(way)}, dict[str, None]()
        for text in map(normalize, heard):
            if (sounds := self._sounds(text)) and own.isdisjoint(sounds):
                rivals[text] = None
        if not rivals:
            return NO_RIVAL_LEAD
        again = Combination(self._quiet, [readings[0], *rivals]).rank(
            ranking.clip, judged=False, known=ranking.features
        )
        scores = {match.text: match.score for match in again.matches}
        lead = scores.pop(0, -math.inf) - max(scores.values(), default=-math.inf) if scores else 0.0
        return float(np.clip(lead, -self._hmm.decoding.max_margin, self._hmm.decoding.max_margin))

    def _sounds(self, text: str) -> set[tuple[int, ...]]:
        """Its first few pronunciations, without the places of its phones in their words."""
        try:
            ways = islice(product(*self._quiet.spell_out([text])[text]), 16)
        except MsdasrError:
            return set()
        return {tuple(base_of(np.concatenate(way)).tolist()) for way in ways if way}


def _best_of_each(matches: Iterable[Match]) -> list[Match]:
    best: dict[int, Match] = {}
    for match in sorted(matches, key=lambda match: -match.score):
        best.setdefault(match.text, match)
    return list(best.values())
