"""Recognize one phrase of a list, with a confidence and alternatives."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import numpy as np

from msdasr.features.front_end import Clip
from msdasr.recognition.combination import SHOWN, Combination, Ranking
from msdasr.recognition.confidence import Trial
from msdasr.recognition.model import Model
from msdasr.recognition.result import NO_SPEECH, Alternative, Result
from msdasr.recognition.scorer import Match

RUNNER_UP_SCALE = 20.0  # log-likelihood for each factor of e between the chances of two alternatives


class PhraseDecoder:
    """Built once for a model and a list; ``decode`` may be called from several threads."""

    def __init__(self, model: Model, phrases: Sequence[str] | Mapping[str, Sequence[str]]) -> None:
        """``phrases`` are normalized texts, or keys, each with its normalized readings. A result gives the key."""
        readings = phrases if isinstance(phrases, Mapping) else {text: (text,) for text in phrases}
        self.model, self.phrases, self._readings = model, tuple(readings), readings
        self._keys = [key for key, its in readings.items() for _ in its]
        self._combination = Combination(model, [text for its in readings.values() for text in its])

    def decode(self, clip: Clip, *, reject: bool = False, alternatives: int = SHOWN) -> Result:
        """With no alternatives and no rejection, the confidence is not worked out either, which is faster."""
        judged = alternatives > 0 or reject
        if not (ranking := self._rank(clip, judged=judged)):
            return NO_SPEECH
        keys = [self._keys[match.text] for match in ranking.matches]
        if not judged:
            return Result(keys[0], "recognized")
        confidence = float(self.model.calibration.confidence(self._evidence(ranking)))
        # The runners-up share what chance is left, after an even share for "none of the list".
        scores = np.array([match.score for match in ranking.matches])
        odds = np.exp((scores - scores[0]) / RUNNER_UP_SCALE)
        chances = np.minimum(confidence, (1 - confidence) * odds / odds.sum())
        chances[0] = confidence
        shown = tuple(Alternative(key, float(p)) for key, p in zip(keys[:alternatives], chances, strict=False))
        if reject and confidence < self.model.calibration.threshold:
            return Result("", "rejected", confidence, shown)
        return Result(keys[0], "recognized", confidence, shown)

    def accepts(self, clip: Clip) -> bool:
        """Whether rejection would let the clip through. Dictation is asked only if its word could matter."""
        ranking, calibration = self._rank(clip, judged=True), self.model.calibration
        return ranking is not None and all(
            calibration.confidence(self._evidence(ranking, rivalled=rivalled)) >= calibration.threshold
            for rivalled in (False, True)
        )

    def trial(self, clip: Clip, said: str, *, unlisted: bool = False) -> Trial | None:
        """What `confidence.calibrate` learns from. ``unlisted`` tries it as if what was said were not on the list."""
        without = {place for place, key in enumerate(self._keys) if key == said} if unlisted else ()
        if not (ranking := self._rank(clip, judged=True, without=without)):
            return None
        right = said == self._keys[ranking.matches[0].text]
        return Trial(self._evidence(ranking), said in self._readings and not unlisted, right)

    def _evidence(self, ranking: Ranking, *, rivalled: bool = True) -> np.ndarray:
        readings = self._readings[self._keys[ranking.matches[0].text]]
        return self._combination.evidence(ranking, readings, rivalled=rivalled)

    def _rank(self, clip: Clip, *, judged: bool, without: Container[int] = ()) -> Ranking | None:
        """Each phrase by its best reading, so that its readings do not compete."""
        if not clip.has_speech:
            return None
        ranking, best = self._combination.rank(clip, judged=judged, without=without), dict[str, Match]()
        for match in ranking.matches:
            best.setdefault(self._keys[match.text], match)
        return replace(ranking, matches=list(best.values())) if best else None
