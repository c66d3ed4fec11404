"""Where utterances start and end in a stream, for speech that is slow, weak, and broken by long pauses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from msdasr.audio.activity import HOP, levels, quietest
from msdasr.audio.samples import RATE

MAX_SECONDS = 60  # a longer utterance is cut at its quietest moment
FLOOR_DB = -115.0  # below this a frame is digital silence, which says nothing about the room
RISE_DB, MAX_RISE_DB = 7.0, 15.0  # over the noise floor: the least that counts as sound, and what always does
RISE_SHARE = 0.35  # between those two, of the way from the floor to the utterance's peak

# In frames of 10 ms.
_PER_SECOND = RATE // HOP
_STEP = 10
_MEDIAN = 5  # a click is shorter than half of this
_MIN_RUN = 8  # the shortest sound that starts an utterance or keeps it open
_MARGIN = 40  # kept on each side, for weak sounds
_ROOM = 1000  # of the past, from which the noise floor is taken
_LOOK_BACK = 800  # held while all is quiet, since speech at the very start shows only once the floor is known


@dataclass(frozen=True, eq=False)
class Segment:
    start: float  # seconds into the stream
    samples: np.ndarray

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE


class Endpointer:
    """Takes 16 kHz audio in blocks of any size. An utterance ends after ``wait`` seconds of quiet.

    All the audio that is held is judged anew at each step, so a fan that starts counts as speech only until the noise
    floor has caught up with it, and is then dropped.
    """

    def __init__(self, wait: float) -> None:
        self.speaking = False
        self._wait = wait * _PER_SECOND
        self._unread = np.zeros(_MEDIAN * HOP, np.float32)  # begins with context for the filters
        self._held: list[np.ndarray] = []  # in steps
        self._levels = np.zeros(0, np.float32)  # of the held frames and up to _ROOM before them
        self._dropped = 0  # steps

    def feed(self, samples: np.ndarray) -> list[Segment]:
        """The utterances that these samples complete."""
        audio = np.concatenate([self._unread, samples])
        steps = (len(audio) // HOP - _MEDIAN) // _STEP
        self._unread = audio[steps * _STEP * HOP :]
        if not steps:
            return []
        smooth = np.median(sliding_window_view(levels(audio)[1:], _MEDIAN), axis=1)
        found = []
        for first in range(0, steps * _STEP, _STEP):
            self._held.append(audio[(first + _MEDIAN) * HOP :][: _STEP * HOP].copy())
            self._levels = np.concatenate([self._levels[-(len(self._held) * _STEP + _ROOM) :], smooth[first:][:_STEP]])
            found += self._step()
        return found

    def finish(self, *, keep_quiet: bool = False) -> list[Segment]:
        """End the utterance that is under way. ``keep_quiet`` gives what is held even if no speech was found in it."""
        if span := self._speech():
            return [self._cut(span[0] - _MARGIN, span[1] + _MARGIN)]
        return [self._cut(0, len(self._held) * _STEP)] if keep_quiet and self._held else []

    def _step(self) -> list[Segment]:
        frames, span = len(self._held) * _STEP, self._speech()
        self.speaking = span is not None
        if span is None:
            self._drop(len(self._held) - _LOOK_BACK // _STEP)
            return []
        first, last = max(span[0] - _MARGIN, 0), span[1]
        if frames - last >= self._wait:
            self.speaking = False
            return [self._cut(first, last + _MARGIN)]
        if frames - first >= MAX_SECONDS * _PER_SECOND - _STEP:
            late = self._levels[-MAX_SECONDS * _PER_SECOND // 2 :]
            return [self._cut(first, min(frames - len(late) + quietest(late, _MARGIN), last + _MARGIN))]
        return []

    def _speech(self) -> tuple[int, int] | None:
        """The first held frame of speech, and the frame after the last."""
        room = self._levels[-_ROOM:]
        room = room[room > FLOOR_DB]
        if not self._held:
            return None
        level = self._levels[-len(self._held) * _STEP :]
        floor = np.partition(room, len(room) // 10)[len(room) // 10] if len(room) else FLOOR_DB
        loud = level > floor + min(max(RISE_SHARE * (level.max() - floor), RISE_DB), MAX_RISE_DB)
        runs = np.flatnonzero(np.convolve(loud, np.ones(_MIN_RUN), "valid") == _MIN_RUN)
        return (int(runs[0]), int(runs[-1]) + _MIN_RUN) if len(runs) else None

    def _cut(self, first: int, last: int) -> Segment:
        begin, end = max(first, 0) // _STEP, min(-(-last // _STEP), len(self._held))
        segment = Segment((self._dropped + begin) * _STEP / _PER_SECOND, np.concatenate(self._held[begin:end]))
        self._drop(end)
        return segment

    def _drop(self, steps: int) -> None:
        if steps > 0:
            del self._held[:steps]
            self._dropped += steps


def utterances(blocks: Iterable[np.ndarray], wait: float) -> Iterator[Segment]:
    """Cut a stream of any length, in constant memory."""
    endpointer = Endpointer(wait)
    for block in blocks:
        yield from endpointer.feed(block)
    yield from endpointer.finish()
