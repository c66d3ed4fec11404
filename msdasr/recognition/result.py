"""What a recognizer says of one clip."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True)
class Result:
    """``text`` is empty unless the status is "recognized". A rejected clip still has its alternatives."""

    text: str
    status: Literal["recognized", "rejected", "no speech"]
    confidence: float | None = None  # the chance that the best alternative is what was said; None for sequences
    alternatives: tuple[Alternative, ...] = ()  # best first


NO_SPEECH = Result("", "no speech")
