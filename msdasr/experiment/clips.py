"""The corpus's clips through the front end, stored once and read by every later stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from msdasr.audio.samples import RATE, AudioError
from msdasr.corpus.loading import try_load
from msdasr.corpus.records import Utterance
from msdasr.features.cache import Span, audio_identity, cached, fingerprint, prune
from msdasr.features.front_end import Clip, FrontEnd
from msdasr.hmm.shards import Mapper
from msdasr.progress import progress
from msdasr.recognition.enrollment import Take
from msdasr.settings import Settings
from msdasr.severity.measures import ClipMeasures, measure_clip

SHARD_CLIPS = 150


@dataclass(frozen=True, eq=False)
class StoredClip:
    id: str
    text: str
    frames: Span
    has_speech: bool
    measures: ClipMeasures
    copies: tuple[Span, ...]  # at other speeds, for training only

    def take(self) -> Take:
        return Take(self.id, self.text, Clip(self.frames(), has_speech=self.has_speech))


def in_training(utterances: Sequence[Utterance], settings: Settings) -> list[Utterance]:
    """Those that adapt models to the corpus."""
    single = [utterance for utterance in utterances if len(utterance.words) == 1]
    return list(utterances) if settings.groups.sentences or 2 * len(single) < len(utterances) else single


def corpus_clips(
    utterances: Sequence[Utterance], front_end: FrontEnd, speeds: Sequence[float], mapper: Mapper, folder: Path
) -> tuple[dict[str, StoredClip], list[str]]:
    """The usable clips by id, and what is wrong with the others."""
    groups = [utterances[first : first + SHARD_CLIPS] for first in range(0, len(utterances), SHARD_CLIPS)]
    results = mapper(partial(_analyse, front_end, tuple(speeds), folder), groups)
    clips, problems, files = {}, [], []
    for group, (stored, notes) in zip(groups, progress(results, "Features", len(groups)), strict=True):
        files += stored.values()
        spans = iter(stored["frames"].spans() if stored else ())
        for utterance, note in zip(group, notes, strict=True):
            if isinstance(note, str):
                problems.append(note)
                continue
            own, *copies = (next(spans) for _ in range(1 + len(speeds)))
            measures = ClipMeasures(np.array(note[1]))
            clips[utterance.id] = StoredClip(utterance.id, utterance.text, own, note[0], measures, tuple(copies))
    prune(folder, "clips-", files)
    return clips, problems


def _analyse(front_end: FrontEnd, speeds: tuple[float, ...], folder: Path, utterances: Sequence[Utterance]) -> Any:
    def make() -> tuple[dict[str, list[np.ndarray]], list[Any]]:
        import soxr

        frames, notes = list[np.ndarray](), list[Any]()
        for samples in map(try_load, utterances):
            if isinstance(samples, AudioError):
                notes.append(str(samples))
                continue
            clip = front_end.analyse(samples)
            frames += clip.frames, *(front_end.analyse(soxr.resample(samples, RATE * v, RATE)).frames for v in speeds)
            notes.append((clip.has_speech, measure_clip(samples).power_sums.tolist()))
        return {"frames": frames} if frames else {}, notes

    return cached(folder, "clips-" + fingerprint(front_end, speeds, [*map(audio_identity, utterances)]), make)
