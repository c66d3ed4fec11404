"""One speaker's recordings, trimmed, brought to one level and joined: what every measure starts from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from msdasr.audio.activity import HOP, has_speech, speech_frames
from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.features.voicing import pitch
from msdasr.features.windows import FRAMES_PER_SECOND, runs

MARGIN_FRAMES = 5
GUARD_FRAMES = 15  # sound this near speech may be a weak consonant or an echo, so it is not counted as non-speech


class UnmeasurableError(MsdasrError):
    """Sound from which the measures cannot be taken."""


@dataclass(frozen=True)
class Joined:
    """Pauses inside a recording stay. Each recording's speech has an RMS of 1, so gain changes no measure."""

    samples: np.ndarray
    speech: np.ndarray  # one flag per 10 ms
    pitch: np.ndarray  # Hz for each 10 ms, 0 where unvoiced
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


def join(clips: Iterable[np.ndarray]) -> Joined:
    """Join 16 kHz recordings. Those without speech add only to the recorded time and the non-speech."""
    parts, rest, recorded = [], [], 0
    for clip in clips:
        recorded += len(clip)
        clip = np.trim_zeros(np.asarray(clip, dtype=np.float32))
        frames = clip[: len(clip) // HOP * HOP].reshape(-1, HOP)
        if has_speech(clip):
            speech = speech_frames(clip)
            parts.append(_trimmed(frames, speech))
            frames = frames[~_widened(speech, GUARD_FRAMES)]
        rest.append(frames.ravel())
    if not parts:
        raise UnmeasurableError("the recordings hold no speech")
    samples, speech, hertz = map(np.concatenate, zip(*parts, strict=True))
    seams = np.cumsum([len(flags) for _, flags, _ in parts])[:-1]
    return Joined(samples, speech, hertz, seams, np.concatenate(rest), recorded / RATE)


def _trimmed(frames: np.ndarray, speech: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Samples, speech flags and pitch, from the first stretch of sound that has voice in it to the last.

    A click or a breath that stands apart at either end would otherwise add a long pause.
    """
    hertz = pitch(frames.ravel())
    for start, end in runs(hertz > 0):
        hertz[start:end] *= speech[start:end].any()  # a tone that touches no speech is hum
    stretches = runs(_widened(speech, GUARD_FRAMES))
    kept = [(start, end) for start, end in stretches if hertz[start:end].any()] or list(stretches)
    spoken = kept[0][0] + np.flatnonzero(speech[kept[0][0] : kept[-1][1]])
    span = slice(max(0, spoken[0] - MARGIN_FRAMES), spoken[-1] + 1 + MARGIN_FRAMES)
    return (frames[span] - frames[span].mean()).ravel() / frames[spoken].std(), speech[span], hertz[span]


def _widened(flags: np.ndarray, frames: int) -> np.ndarray:
    return np.convolve(flags, np.ones(2 * frames + 1))[frames:-frames] > 0
