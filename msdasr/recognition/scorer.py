"""The interface that every scorer meets: name a front end, score texts, adapt, and save."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from msdasr.adaptation.mllr import Form
from msdasr.features.front_end import Clip, FrontEnd
from msdasr.settings import ScorerSettings, Settings

if TYPE_CHECKING:
    from msdasr.recognition.model import Model

type Features = Any  # of one clip, in the form that the first scorer of a stream gives them
type Parts = tuple[dict[str, np.ndarray], dict[str, Any]]  # arrays, and what JSON can hold


@dataclass(frozen=True, eq=False)
class Take:
    """One recording of one text, which teaches a voice."""

    id: str
    text: str  # normalized
    clip: Clip
    confirmed: bool = False  # its user has said that it is right


class Match(NamedTuple):
    score: float  # a log-likelihood
    text: int  # its place in the list
    # Each frame's unit and log-likelihood, where the match is not by the text's spelling.
    path: Callable[[], tuple[np.ndarray, np.ndarray]] | None = None


class Matcher(Protocol):
    """A scorer that is ready for one list of texts. Several threads may call it at once."""

    def score(self, features: Features, asked: Sequence[int], /) -> list[Match]:
        """Of the texts that it is asked about, less those that cannot fit. It may propose others too."""


@dataclass(frozen=True, eq=False)
class Adaptation:
    scorer: Scorer
    suspects: Mapping[str, str] = field(default_factory=dict)  # take id: why it looks wrong
    unexplained: Sequence[Take] = ()  # takes that sound more like another text than their own
    form: Form = "none"  # of the MLLR transform
    speech_seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """A value. One that needs no training, and learns or saves nothing, has only `matcher` to write."""

    entry: ScorerSettings
    front_end: FrontEnd

    @classmethod
    def create(cls, entry: ScorerSettings, settings: Settings) -> Self:
        return cls(entry, settings.front_end)

    def configured(self, entry: ScorerSettings, settings: Settings) -> Self:
        """What it has learned, under other settings for adapting and decoding."""
        return replace(self, entry=entry)

    def features(self, clip: Clip) -> Features:
        """What the matchers of this scorer's stream are given."""
        return clip.frames[self.front_end.name]

    @abstractmethod
    def matcher(self, model: Model, texts: Sequence[str]) -> Matcher: ...

    def misfit(self, features: Features, text: str, score: float | None) -> float:
        """For a confidence: how far the best text's score lies under the best possible, whatever the text's length.
        There is no score where the text was heard by its recording alone."""
        return 0.0

    def propose(self, features: Features) -> list[str]:
        """What it hears with no list, as written."""
        return []

    def hears_speech(self, clip: Clip) -> bool:
        return True

    def adapt(self, model: Model, takes: Sequence[Take], earlier: Mapping[str, Adaptation]) -> Adaptation:
        """Every take holds speech. ``earlier`` has what the scorers before this one made of them, by name."""
        return Adaptation(self)

    def to_parts(self) -> Parts:
        return {}, {}

    @classmethod
    def from_parts(cls, entry: ScorerSettings, front_end: FrontEnd, parts: Parts) -> Self:
        return cls(entry, front_end)
