"""Where utterances start and end in a stream, for speech that is slow, weak, and broken by long pauses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from msdasr.audio.activity import HOP, levels, quietest
from msdasr.audio.samples import RATE
from msdasr.live import networks
from msdasr.parallel import small_products

MAX_SECONDS = 60  # a longer utterance is cut at its quietest moment
FLOOR_DB = -115.0  # below this a frame is digital silence, which says nothing about the room
RISE_DB, MAX_RISE_DB = 7.0, 15.0  # over the noise floor: the least that counts as sound, and what always does
RISE_SHARE = 0.35  # between those two, of the way from the floor to the utterance's peak
# The detector's log-odds that count as a voice lie this far over its usual ones, which talk raises.
ODDS_RISE, LEAST_ODDS, MOST_ODDS = 4.0, -3.0, 2.0
STILL_ODDS = -1.0  # the most in a room that has lately been still: there, it is a slow speaker who raises them
LOUD_DB = 9.0  # sound within this of the loudest is not talk behind it, and needs only LEAST_ODDS
SURE_ODDS = -0.5  # which an utterance must reach somewhere
PAUSE_SECONDS = 0.5  # parts one burst of speech from the next

# In frames of 10 ms.
_PER_SECOND = RATE // HOP
_STEP = 10
_MEDIAN = 5  # a click is shorter than half of this
_MIN_RUN = 8  # the shortest sound that starts an utterance or keeps it open
_MARGIN = 40  # kept on each side, for weak sounds
_ROOM = 1000  # of the past, from which the noise floor is taken
_STILL, _LATELY = 200, 2500  # a room is still if it has had so many frames without sound, among so many
_LOOK_BACK = 800  # held while all is quiet, since speech at the very start shows only once the floor is known
_DETECTED = networks.JOINED * networks.HOP // HOP  # to one frame of the detector
_JUDGED = 1050  # the detector's latest frames; what lies before them is its context
_NEAR = 15  # a sound this close to a voice is part of it


@dataclass(frozen=True, eq=False)
class Segment:
    start: float  # seconds into the stream
    samples: np.ndarray
    bursts: tuple[tuple[float, float], ...] = ()  # when its speech starts and stops, between pauses

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE

    def after(self, seconds: float) -> Segment:
        """From that time of the stream on."""
        first = max(0, round((seconds - self.start) * RATE))
        bursts = tuple((max(start, seconds), end) for start, end in self.bursts if end > seconds)
        return Segment(self.start + first / RATE, self.samples[first:], bursts)


class Endpointer:
    """Takes 16 kHz audio in blocks of any size. An utterance ends after ``wait`` seconds without speech.

    Speech is sound over the room's noise in which the detector hears the loudest talker. Without ``voice_only``, any
    sound is. All the audio that is held is judged anew at each step, so a fan that starts, or talk across the room,
    counts only until the noise floor has caught up with it or someone nearer has spoken.
    """

    def __init__(self, wait: float, *, voice_only: bool = True) -> None:
        self.speaking = False
        self.pause = 0.0  # seconds since the last speech of the utterance that is under way
        self._wait, self._voice_only = wait * _PER_SECOND, voice_only
        self._unread = np.zeros(_MEDIAN * HOP, np.float32)  # begins with context for the filters
        self._held: list[np.ndarray] = []  # in steps
        self._levels = np.zeros(0, np.float32)  # of the held frames and up to _ROOM before them
        self._scene = np.zeros((networks.SCENE_SECONDS * RATE // networks.HOP, networks.BANDS), np.float32)
        self._voice = np.zeros(0, np.int8)  # of the held frames: 1 for a voice, and 2 for a sure one
        self._dropped = 0  # steps
        self._still_until = -np.inf  # seconds; what was said until then stays judged as in a still room

    @property
    def seconds(self) -> float:
        """Of the stream so far."""
        return (self._dropped + len(self._held)) * _STEP / _PER_SECOND

    def feed(self, samples: np.ndarray) -> list[Segment]:
        """The utterances that these samples complete."""
        return [segment for found in self.steps(samples) for segment in found]

    def steps(self, samples: np.ndarray) -> Iterator[list[Segment]]:
        """The same, a tenth of a second at a time, so that a caller can act in between."""
        audio = np.concatenate([self._unread, samples])
        steps = (len(audio) // HOP - _MEDIAN) // _STEP
        self._unread = audio[steps * _STEP * HOP :]
        if not steps:
            return
        smooth = np.median(sliding_window_view(levels(audio)[1:], _MEDIAN), axis=1)
        for first in range(0, steps * _STEP, _STEP):
            start, end = ((first + _MEDIAN + frames) * HOP for frames in (0, _STEP))
            spectra = networks.spectra(audio[start - networks.WINDOW + networks.HOP : end])
            self._scene = np.concatenate([self._scene[len(spectra) :], spectra])
            self._held.append(audio[start:end].copy())
            self._levels = np.concatenate([self._levels[-(len(self._held) * _STEP + _ROOM) :], smooth[first:][:_STEP]])
            self._voice = np.append(self._voice, np.zeros(_STEP, np.int8))
            yield self._step()

    def so_far(self) -> Segment | None:
        """The utterance that is under way. It goes on, unless it is skipped."""
        return self._segment(runs) if len(runs := self._speech(self._sound())) else None

    def skip_to(self, seconds: float) -> None:
        """Forget the audio before that time of the stream."""
        self._drop(round(seconds * _PER_SECOND / _STEP) - self._dropped)
        self.speaking = self.so_far() is not None

    def finish(self, *, keep_quiet: bool = False) -> list[Segment]:
        """End the utterance that is under way. ``keep_quiet`` gives what is held even if no speech was found in it."""
        self.speaking = False
        if len(runs := self._speech(self._sound())):
            return [self._cut(runs)]
        if not (keep_quiet and self._held):
            return []
        return [self._cut(np.array([[0, len(self._voice)]]))]

    def _step(self) -> list[Segment]:
        frames, sound = len(self._voice), self._sound()
        if self._voice_only and sound[-_JUDGED:].any():
            self._voice[-_JUDGED:] = self._detect().repeat(_DETECTED)[-min(frames, _JUDGED) :]
        runs = self._speech(sound)
        self.speaking = bool(len(runs))
        if not self.speaking:
            self._drop(len(self._held) - _LOOK_BACK // _STEP)
            return []
        quiet = np.append(runs[1:, 0], frames) - runs[:, 1]
        self.pause = quiet[-1] / _PER_SECOND
        if (over := quiet >= self._wait).any():
            self.speaking = over.argmax() + 1 < len(runs)
            return [self._cut(runs[: over.argmax() + 1])]
        if frames - max(runs[0, 0] - _MARGIN, 0) >= MAX_SECONDS * _PER_SECOND - _STEP:
            late = self._levels[-MAX_SECONDS * _PER_SECOND // 2 :]
            last = frames - len(late) + quietest(late, _MARGIN) - _MARGIN
            return [self._cut(np.minimum(runs[runs[:, 0] < max(last, runs[0, 0] + 1)], last))]
        return []

    def _detect(self) -> np.ndarray:
        """For each of the detector's frames, as in ``_voice``."""
        with small_products():
            odds = networks.nearest_voice(networks.shipped("detector"), self._scene)
        lately = self._levels[-_LATELY:]
        sounds = np.flatnonzero(lately > self._floor() + RISE_DB)
        if np.diff(sounds, prepend=0, append=len(lately)).max() >= _STILL:
            self._still_until = self.seconds
        still = self.seconds - np.arange(len(odds))[::-1] * _DETECTED / _PER_SECOND <= self._still_until
        least = np.clip(np.median(odds) + ODDS_RISE, LEAST_ODDS, np.where(still, STILL_ODDS, MOST_ODDS))
        power = self._scene[:, 3:].reshape(len(odds), -1).sum(axis=1)
        voice = odds > np.where(power > power.max() * 10 ** (-LOUD_DB / 10), LEAST_ODDS, least)
        return voice * (1 + (odds > SURE_ODDS))

    def _floor(self) -> float:
        room = self._levels[-_ROOM:]
        room = room[room > FLOOR_DB]
        return np.partition(room, len(room) // 10)[len(room) // 10] if len(room) else FLOOR_DB

    def _sound(self) -> np.ndarray:
        """Which held frames rise over the room's noise."""
        if not self._held:
            return np.zeros(0, bool)
        floor, level = self._floor(), self._levels[-len(self._voice) :]
        return level > floor + min(max(RISE_SHARE * float(level.max() - floor), RISE_DB), MAX_RISE_DB)

    def _speech(self, sound: np.ndarray) -> np.ndarray:
        """(N, 2): the first held frame of each run of speech, and the frame after its last."""
        if self._voice_only and sound.any():
            sound = sound & (np.convolve(self._voice, np.ones(2 * _NEAR + 1))[_NEAR:-_NEAR] > 0)
        runs = np.flatnonzero(np.diff(sound, prepend=False, append=False)).reshape(-1, 2)
        runs = runs[runs[:, 1] - runs[:, 0] >= _MIN_RUN]
        if not (self._voice_only and len(runs)):
            return runs
        utterance, sure = np.cumsum(np.append(0, runs[1:, 0] - runs[:-1, 1] >= self._wait)), np.cumsum(self._voice > 1)
        voiced = sure[np.minimum(runs[:, 1] + _NEAR, len(sure)) - 1] > sure[np.maximum(runs[:, 0] - _NEAR, 0)]
        return runs[np.bincount(utterance, voiced)[utterance] > 0]

    def _segment(self, runs: np.ndarray) -> Segment:
        begin, end = max(runs[0, 0] - _MARGIN, 0) // _STEP, -(-(runs[-1, 1] + _MARGIN) // _STEP)
        times = (runs + self._dropped * _STEP) / _PER_SECOND
        apart = times[1:, 0] - times[:-1, 1] >= PAUSE_SECONDS
        bursts = zip(times[np.append(True, apart), 0].tolist(), times[np.append(apart, True), 1].tolist(), strict=True)
        start = int(self._dropped + begin) * _STEP / _PER_SECOND
        return Segment(start, np.concatenate(self._held[begin:end]), tuple(bursts))

    def _cut(self, runs: np.ndarray) -> Segment:
        segment = self._segment(runs)
        self._drop(round(segment.end * _PER_SECOND / _STEP) - self._dropped)
        return segment

    def _drop(self, steps: int) -> None:
        if (steps := min(steps, len(self._held))) > 0:
            del self._held[:steps]
            self._voice = self._voice[steps * _STEP :]
            self._dropped += steps


def utterances(blocks: Iterable[np.ndarray], wait: float) -> Iterator[Segment]:
    """Cut a stream of any length, in constant memory."""
    endpointer = Endpointer(wait)
    for block in blocks:
        yield from endpointer.feed(block)
    yield from endpointer.finish()
