"""Features of the typical speech: the corpus as it is, and the examples that are made from it."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msdasr.audio.samples import AudioError
from msdasr.corpus.loading import try_load
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.features.cache import FeatureCache, Made
from msdasr.features.front_end import FrontEnd
from msdasr.features.projection import Projection
from msdasr.features.stored import Stored, store
from msdasr.hmm.grammars import Word, transcript
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Mapper, Shard, batches
from msdasr.progress import log, progress
from msdasr.settings import Augmentation, Settings
from msdasr.training.calibration import speaker_of
from msdasr.training.examples import Cut, choose_cuts, make_example

SHARD_WORDS = 5000
EXAMPLES_A_SHARD = {"mfcc": 2000, "encoder": 500, "tandem": 500}
UNALIGNED = np.array([-1])


@dataclass(frozen=True, eq=False)
class Part:
    """One shard's clips before any projection."""

    frames: Stored
    transcripts: Sequence[Sequence[str]]
    speakers: Sequence[str]
    extra: Stored | None = None  # the corpus's audio, where examples will be cut from it; or the examples' units
    ids: Sequence[str] = ()  # of a corpus's clips

    def shard(self, words: Mapping[str, Word]) -> Shard:
        graphs = [transcript([words[word] for word in said]) for said in self.transcripts]
        return Shard(self.frames, self.frames.offsets, graphs)


def augments(settings: Settings) -> bool:
    return bool(settings.augment.words or settings.augment.phrases)


def corpus_features(
    utterances: Sequence[Utterance], settings: Settings, mapper: Mapper, cache: FeatureCache
) -> list[Part]:
    """Plain MFCCs where they serve only to align the corpus. Unusable clips are listed and left out."""
    front_end = FrontEnd() if augments(settings) else settings.front_end
    utterances = sorted(utterances, key=speaker_of) if settings.model.sat else utterances
    groups = batches(utterances, [len(utterance.words) + 4 for utterance in utterances], SHARD_WORDS)
    extract = partial(_corpus_part, front_end, augments(settings), cache)
    parts, problems = [], list[str]()
    for group, (stored, errors) in zip(groups, progress(mapper(extract, groups), "Features", len(groups)), strict=True):
        problems += filter(None, errors)
        if stored:
            usable = [utterance for utterance, error in zip(group, errors, strict=True) if not error]
            words, speakers, ids = zip(*((u.words, speaker_of(u), u.id) for u in usable), strict=True)
            parts.append(Part(stored["frames"], words, speakers, stored.get("audio"), ids))
    if not parts:
        raise MsdasrError("\n  ".join(["No clip can be used:", *problems]))
    if problems:
        log.warning("\n  ".join([f"Left out {len(problems)} of {len(utterances)} clips:", *problems]))
    cache.prune("corpus", [part.frames for part in parts])
    return parts


def _corpus_part(
    front_end: FrontEnd, keep_audio: bool, cache: FeatureCache, utterances: Sequence[Utterance]
) -> tuple[dict[str, Stored], list[str]]:
    def make() -> Made:
        arrays: dict[str, list[np.ndarray]] = {}
        errors = []
        for samples in map(try_load, utterances):
            errors.append(str(samples) if isinstance(samples, AudioError) else "")
            if not isinstance(samples, AudioError):
                arrays.setdefault("frames", []).append(front_end.frames(samples))
                if keep_audio:
                    arrays.setdefault("audio", []).append((samples * 32767).astype(np.int16))
        return arrays, errors

    return cache.fetch("corpus", (keep_audio, cache.key(utterances)), [front_end], make)


class Batch(NamedTuple):
    """Cuts of one part's clips."""

    audio: Stored
    sources: dict[int, tuple[str, np.ndarray]]  # each clip's speaker and aligned units
    cuts: Sequence[Cut]

    def examples(self, recipe: Augmentation, hop: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        clips = self.audio.clips()
        return (make_example(clips, self.sources[cut.clip][1], cut, recipe, hop) for cut in self.cuts)

    @property
    def key(self) -> object:
        units = (self.sources[cut.clip][1][cut.first : cut.last].tobytes() for cut in self.cuts)
        return self.audio.path.name, [(c.clip, c.seed, c.first, its) for c, its in zip(self.cuts, units, strict=True)]


def cut_batches(
    parts: Sequence[Part],
    alignments: Sequence[Alignment],
    speakers: Container[str],
    recipe: Augmentation,
    size: int,
    rng: np.random.Generator,
    *,
    openings: bool = False,
) -> list[Batch]:
    """From these speakers' clips. The same ``rng`` makes the same cuts at any ``size``."""
    units = [
        [alignment.units[start:end] for start, end in pairwise(part.frames.offsets)]
        for part, alignment in zip(parts, alignments, strict=True)
    ]
    aligned = [
        [
            (words, own if speaker in speakers else UNALIGNED)
            for words, speaker, own in zip(part.transcripts, part.speakers, its, strict=True)
        ]
        for part, its in zip(parts, units, strict=True)
    ]
    chosen = choose_cuts(aligned, recipe, rng, openings=openings)
    return [
        Batch(part.extra, {cut.clip: (part.speakers[cut.clip], its_units[cut.clip]) for cut in batch}, batch)
        for part, its_units, cuts in zip(parts, units, chosen, strict=True)
        if cuts and part.extra
        for batch in batches(cuts, np.ones(len(cuts)), size, least=1)
    ]


def example_features(
    parts: Sequence[Part],
    alignments: Sequence[Alignment],
    speakers: Container[str],
    recipe: Augmentation,
    front_end: FrontEnd,
    mapper: Mapper,
    cache: FeatureCache,
    rng: np.random.Generator,
) -> list[Part]:
    jobs = cut_batches(parts, alignments, speakers, recipe, EXAMPLES_A_SHARD[front_end.kind], rng)
    make = partial(_example_part, front_end, replace(recipe, words=0, phrases=0, tuning=0), cache)
    return list(progress(mapper(make, jobs), "Making examples", len(jobs)))


def _example_part(front_end: FrontEnd, recipe: Augmentation, cache: FeatureCache, batch: Batch) -> Part:
    def make() -> Made:
        frames, labels = [], []
        for samples, units in batch.examples(recipe, front_end.hop):
            frames.append(front_end.frames(samples))
            labels.append(units[(len(units) - len(frames[-1])) // 2 :][: len(frames[-1])])
        return {"frames": frames, "units": labels}, None

    stored, _ = cache.fetch("examples", (recipe, batch.key), [front_end], make)
    speakers = [batch.sources[cut.clip][0] for cut in batch.cuts]
    return Part(stored["frames"], [cut.words for cut in batch.cuts], speakers, stored["units"])


def project(projection: Projection, shards: Sequence[Shard], mapper: Mapper, folder: Path) -> list[Shard]:
    """The files of the last projection in ``folder`` are replaced."""
    paths = [folder / f"projected-{index}.npy" for index in range(len(shards))]
    written = mapper(partial(_project, projection), [replace(shard, graphs=()) for shard in shards], paths)
    return [replace(shard, frames=frames) for shard, frames in zip(shards, written, strict=True)]


def _project(projection: Projection, shard: Shard, path: Path) -> Stored:
    return store(path, [projection(clip) for clip in shard.clips()])
