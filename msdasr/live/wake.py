"""Find a wake phrase at the start of some speech. The HMM says where it would end, and rejection judges it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from msdasr.audio.samples import RATE
from msdasr.features.front_end import Clip
from msdasr.recognition.guide import HmmGuide
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.scorers.hmm import HmmScorer

# Log-odds beside the user's own, since what follows must be accepted too. Any lower, and it ends in the wrong place.
CAUTION = -2.5
_TAIL = 0.3  # seconds of a pause that go with the phrase
_SLACK = 1.5  # times where the cheapest HMM ends it, and so many seconds more
_LEAST_REST, _MOST_REST = 0.4, 2.5  # seconds after it: less is no more speech, and more is not the phrase's own


class WakePhrase:
    def __init__(self, model: Model, readings: Sequence[str]) -> None:
        """It works as typed, and better once the model has learned a recording of it."""
        self._model, self._readings = model, readings
        self._decoder = PhraseDecoder(model.with_caution(CAUTION), {"wake": readings})
        self._rough = replace(model, scorers=tuple(s for s in model.scorers if isinstance(s, HmmScorer))[-1:])

    def end_in(self, samples: np.ndarray) -> float | None:
        """The second at which it ends, or None if the samples do not begin with it."""
        if not (clip := self._rough.analyse(samples)).has_speech:
            return None
        # The last HMM is the cheapest. It spares the others most of what follows the phrase.
        end, rest = self._locate(self._rough, clip)
        head = samples[: round((_SLACK * end + _SLACK) * RATE)] if rest > _MOST_REST else samples
        if not (clip := self._model.analyse(head)).has_speech:
            return None
        end, rest = self._locate(self._model, clip)
        if rest > _LEAST_REST and self._decoder.accepts(self._model.analyse(head[: round(end * RATE)])):
            return end
        may_be_all = rest < (_MOST_REST if len(head) == len(samples) else _LEAST_REST)
        return len(head) / RATE if may_be_all and self._decoder.accepts(clip) else None

    def _locate(self, model: Model, clip: Clip) -> tuple[float, float]:
        """The second at which it would end, and the seconds of sound after that."""
        guide, step = HmmGuide(model, clip), model.hmm.frame_seconds
        score, first, last = max(guide.end_of(tuple(way.split())) for way in self._readings)
        rest = (len(clip.frames[model.hmm.front_end.name]) - last) * step if np.isfinite(score) else 0.0
        return max(0.0, clip.start + min(last * step, first * step + _TAIL)), rest
