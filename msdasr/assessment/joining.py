"""One speaker's recordings, trimmed, brought to one level and joined: what every measure starts from."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msdasr.corpus.audio import RATE
from msdasr.errors import MsdasrError
from msdasr.features.activity import HOP, has_speech, speech_frames, speech_span, strip_zeros
from msdasr.features.voicing import pitch
from msdasr.features.windows import FRAMES_PER_SECOND, runs

GUARD_FRAMES = 15  # sound this near speech may be a weak consonant or an echo, so it is not counted as non-speech


class UnmeasurableError(MsdasrError):
    """Sound from which the measures cannot be taken."""


@dataclass(frozen=True)
class Joined:
    """Pauses inside a recording stay. Each recording's speech has an RMS of 1, so gain changes no measure."""

    samples: np.ndarray
    speech: np.ndarray  # one flag per 10 ms
    seams: np.ndarray  # the frames at which the second and later recordings start
    non_speech: np.ndarray  # all that lies away from speech, at its recorded level
    recorded_seconds: float

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    @property
    def speech_seconds(self) -> float:
        return float(self.speech.sum()) / FRAMES_PER_SECOND

    @property
    def clips(self) -> list[np.ndarray]:
        return np.split(self.samples, self.seams * HOP)

    @cached_property
    def pitch(self) -> np.ndarray:
        """Hz for each 10 ms, 0 where unvoiced. A voiced stretch that touches no speech is hum, and gets 0."""
        hertz = np.concatenate([pitch(clip) for clip in self.clips])
        for start, end in runs(hertz > 0):
            hertz[start:end] *= self.speech[start:end].any()
        return hertz


def join(clips: Iterable[np.ndarray]) -> Joined:
    """Join 16 kHz recordings. Those without speech add only to the recorded time and the non-speech."""
    parts, flags, rest, recorded = [], [], [], 0
    for clip in clips:
        recorded += len(clip)
        clip = strip_zeros(np.asarray(clip, dtype=np.float32))
        frames = clip[: len(clip) // HOP * HOP].reshape(-1, HOP)
        if not has_speech(clip):
            rest.append(frames.ravel())
            continue
        speech = speech_frames(clip)
        near = np.convolve(speech, np.ones(2 * GUARD_FRAMES + 1))[GUARD_FRAMES:-GUARD_FRAMES] > 0
        rest.append(frames[~near].ravel())
        span = slice(*(sample // HOP for sample in speech_span(clip)))
        parts.append((frames[span] - frames[span].mean()).ravel() / frames[speech].std())
        flags.append(speech[span])
    if not parts:
        raise UnmeasurableError("the recordings hold no speech")
    seams = np.cumsum([len(part) for part in flags])[:-1]
    return Joined(np.concatenate(parts), np.concatenate(flags), seams, np.concatenate(rest), recorded / RATE)
