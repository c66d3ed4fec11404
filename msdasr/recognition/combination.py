"""The one place where scorers are combined, and where the evidence for a confidence is gathered.

The first scorer searches the whole list, and the others rescore its best texts. Within a stream the best match counts,
so a phrase may be heard by its spelling or by its recording. Across streams, weighted log-likelihoods add.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.features.front_end import Clip
from msdasr.recognition.confidence import NO_RIVAL, evidence
from msdasr.recognition.model import Model
from msdasr.recognition.scorer import Match, Matcher, Scorer

SHOWN = 5  # the runners-up that are worth finding, with the best
SHORTLIST = 8  # the texts that each later scorer is asked about


@dataclass(frozen=True, eq=False)
class _Stream:
    head: Scorer
    matchers: list[Matcher]

    def score(self, features: np.ndarray, ranked: Sequence[Match]) -> list[Match]:
        asked = [match.text for match in ranked[:SHORTLIST]]
        return [match for matcher in self.matchers for match in matcher.score(features, asked)]


@dataclass(frozen=True, eq=False)
class Ranking:
    matches: list[Match]  # one for each text, best first
    features: np.ndarray  # of the first stream


class Combination:
    """A model's scorers, ready for one list of normalized texts."""

    def __init__(self, model: Model, texts: Sequence[str]) -> None:
        self._hmm, self._wanted = model.hmm, min(SHOWN, len(texts))
        self._search = model.hmm.matcher(model, texts)
        self._search.graph  # noqa: B018 (built now, so that the first answer does not wait for it)
        streams = {scorer.entry.name: _Stream(scorer, []) for scorer in model.scorers if not scorer.entry.stream}
        for scorer in model.scorers[1:]:
            streams[scorer.entry.stream or scorer.entry.name].matchers.append(scorer.matcher(model, texts))
        self._first, *self._later = streams.values()

    def rank(self, clip: Clip, *, runners_up: bool) -> Ranking:
        """``runners_up`` looks again where the beam left too few."""
        features = self._hmm.features(clip)
        if not (ranked := _best_of_each(self._search.propose(features, self._wanted))):
            return Ranking([], features)
        ranked = _best_of_each([*ranked, *self._first.score(features, ranked)])
        for stream in self._later if len(ranked) > 1 else ():
            theirs = {m.text: m.score for m in _best_of_each(stream.score(stream.head.features(clip), ranked))}
            if (
                len(stream.matchers) == 1 and theirs
            ):  # it knows spellings only, so it does not speak against a recording
                theirs |= dict.fromkeys((match.text for match in ranked if match.path), max(theirs.values()))
            worst = min((theirs[match.text] for match in ranked[:SHORTLIST] if match.text in theirs), default=0.0)
            gains = (stream.head.entry.weight * (theirs.get(match.text, worst) - worst) for match in ranked)
            ranked = _best_of_each(m._replace(score=m.score + gain) for m, gain in zip(ranked, gains, strict=True))
        if runners_up and len(ranked) < self._wanted:
            # These come last whatever they score, so that asking for alternatives never changes the answer.
            more = [m._replace(score=min(m.score, ranked[-1].score)) for m in self._search.runners_up(features)]
            ranked = _best_of_each([*ranked, *more])
        return Ranking(ranked, features)

    def evidence(self, ranking: Ranking) -> np.ndarray:
        """For the best match being what was said, against the next one and against any speech at all."""
        (best, *others), features, acoustic = ranking.matches, ranking.features, self._hmm.acoustic
        units, own = best.path() if best.path else self._search.path(features, best.text)
        scores = acoustic.gmms.log_likelihoods(features)
        ceiling = scores.max(axis=1)
        speech_frames = int((ceiling > scores[:, acoustic.silent_pdfs].max(axis=1)).sum())
        margin = min(best.score - others[0].score if others else NO_RIVAL, self._hmm.decoding.max_margin)
        return evidence(np.maximum(ceiling - own, 0), units, speech_frames, margin)


def _best_of_each(matches: Iterable[Match]) -> list[Match]:
    best: dict[int, Match] = {}
    for match in sorted(matches, key=lambda match: -match.score):
        best.setdefault(match.text, match)
    return list(best.values())
