"""The corpus's clips through the front ends, stored once and read by every later stage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache as remembered
from functools import partial
from itertools import islice

import numpy as np

from msdasr.audio.samples import RATE, AudioError
from msdasr.corpus.loading import try_load
from msdasr.corpus.records import Utterance
from msdasr.features.cache import FeatureCache, Made
from msdasr.features.front_end import Clip, FrontEnd, analyse
from msdasr.features.presence import holds_speech
from msdasr.features.stored import Span, Stored
from msdasr.hmm.shards import Mapper
from msdasr.progress import progress
from msdasr.recognition.scorer import Take
from msdasr.severity.measures import ClipMeasures, measure_clip

SHARD_CLIPS = 150


@dataclass(frozen=True, eq=False)
class StoredClip:
    id: str
    text: str
    measures: ClipMeasures
    speeds: Sequence[Mapping[str, Span]]  # its frames by front end's name, then its copies'; none without speech

    def clip(self) -> Clip:
        return Clip({name: span() for frames in self.speeds[:1] for name, span in frames.items()})

    def take(self) -> Take:
        return Take(self.id, self.text, self.clip())


def words_if_most(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Only the single words, where they are at least half of the clips."""
    single = [utterance for utterance in utterances if len(utterance.words) == 1]
    return single if 2 * len(single) >= len(utterances) else list(utterances)


def corpus_clips(
    utterances: Sequence[Utterance],
    front_ends: Sequence[FrontEnd],
    speeds: Sequence[float],
    mapper: Mapper,
    cache: FeatureCache,
) -> tuple[dict[str, StoredClip], list[str]]:
    """The usable clips by id, and what is wrong with the others."""
    groups = [utterances[first : first + SHARD_CLIPS] for first in range(0, len(utterances), SHARD_CLIPS)]
    trimmed_alike = [replace(front_end, trim=front_ends[0].trim) for front_end in front_ends]
    results = progress(mapper(partial(_analyse, trimmed_alike, tuple(speeds), cache), groups), "Features", len(groups))
    clips, problems, files = dict[str, StoredClip](), list[str](), list[Stored]()
    for found, its_files in results:
        clips |= {clip.id: clip for clip in found if isinstance(clip, StoredClip)}
        problems += [problem for problem in found if isinstance(problem, str)]
        files += its_files
    cache.prune("clips", files)
    return clips, problems


def _analyse(
    front_ends: Sequence[FrontEnd], speeds: tuple[float, ...], cache: FeatureCache, utterances: Sequence[Utterance]
) -> tuple[list[StoredClip | str], list[Stored]]:
    """Each front end has its own entry, so that adding or dropping one leaves the others' work standing."""
    read = remembered(lambda: [*map(try_load, utterances)])

    def measures() -> Made:
        sums = [np.zeros((0, 6)) if isinstance(s, AudioError) else measure_clip(s).power_sums for s in read()]
        return {"sums": sums}, [
            str(s) if isinstance(s, AudioError) else "" if holds_speech(s) else None for s in read()
        ]

    def frames(front_end: FrontEnd) -> Made:
        import soxr

        spoken = (
            samples
            for samples, note in zip(read(), notes, strict=True)
            if note == "" and isinstance(samples, np.ndarray)
        )
        copies = (soxr.resample(s, RATE * speed, RATE) if speed != 1 else s for s in spoken for speed in (1, *speeds))
        made = [analyse([front_end], samples, even_silent=True).frames[front_end.name] for samples in copies]
        return {front_end.name: made} if made else {}, None

    audio = cache.key(utterances)
    measured, notes = cache.fetch("clips", audio, (), measures)  # a note is the error, "" for speech, or None
    stored: dict[str, Stored] = {}
    for front_end in front_ends:
        stored |= cache.fetch("clips", (speeds, audio), [front_end], partial(frames, front_end))[0]
    spans = (dict(zip(stored, its, strict=True)) for its in zip(*(s.spans() for s in stored.values()), strict=True))
    found = [
        note
        or StoredClip(u.id, u.text, ClipMeasures(np.array(sums)), [*islice(spans, (1 + len(speeds)) * (note == ""))])
        for u, note, sums in zip(utterances, notes, measured["sums"].clips(), strict=True)
    ]
    return found, [*measured.values(), *stored.values()]
