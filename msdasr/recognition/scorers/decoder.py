"""Whisper's decoder, which knows English: it rescores a list's best texts, and proposes free text in dictation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from msdasr.errors import MsdasrError
from msdasr.features.front_end import Clip
from msdasr.recognition.scorer import Match, Scorer
from msdasr.settings import ScorerSettings, Settings
from msdasr.whisper.mel import MAX_FRAMES

if TYPE_CHECKING:
    from msdasr.recognition.model import Model
    from msdasr.whisper.decoder import Heard

RIVALS, RIVAL_MARGIN = 3, 6.0  # of the search for what else a clip may be; the margin is in nats


@dataclass(frozen=True, eq=False)
class DecoderScorer(Scorer):
    """It attends to the frames that the encoder's HMM takes, so one pass of the encoder serves both."""

    @classmethod
    def create(cls, entry: ScorerSettings, settings: Settings) -> Self:
        from msdasr.whisper.weights import read_config

        front_end = settings.front_end
        if front_end.kind != "encoder" or front_end.layers[-1] != read_config(front_end.encoder)["encoder_layers"]:
            raise MsdasrError(f"[scorers.{entry.name}] needs the encoder's front end, with its last layer last.")
        return cls(entry, front_end)

    def features(self, clip: Clip) -> Heard | None:
        """It has no opinion on a clip that is longer than Whisper's window."""
        return self.listen(clip) if len(clip.frames[self.front_end.name]) <= MAX_FRAMES else None

    def listen(self, clip: Clip) -> Heard:
        """To as much of the clip as Whisper's window holds."""
        from msdasr.whisper.decoder import load_decoder

        frames = clip.frames[self.front_end.name][:MAX_FRAMES]
        return load_decoder(self.front_end.encoder).listen(frames, self.front_end.adapter)

    def matcher(self, model: Model, texts: Sequence[str]) -> DecoderMatcher:
        return DecoderMatcher(texts)

    def misfit(self, features: Heard | None, text: str, score: float | None) -> float:
        return 0.0 if score is None else math.log(0.2 - min(score, 0) / len(text.replace(" ", "")))

    def propose(self, features: Heard | None) -> list[str]:
        found = features.search(beam=RIVALS, margin=RIVAL_MARGIN, one_sentence=True) if features else []
        return [hypothesis.text for hypothesis in found]

    def hears_speech(self, clip: Clip) -> bool:
        return self.listen(clip).is_speech()


@dataclass(frozen=True, eq=False)
class DecoderMatcher:
    texts: Sequence[str]

    def score(self, features: Heard | None, asked: Sequence[int]) -> list[Match]:
        return (
            [*map(Match, features.score([self.texts[text] for text in asked]).tolist(), asked, strict=True)]
            if features
            else []
        )


SCORER = DecoderScorer
