"""Features of the typical speech: the corpus as it is, and the examples that are made from it."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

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
    groups = batches(utterances, [len(utterance.words) + 4 for utterance in utterances], SHARD_WORDS)
    extract = partial(_corpus_part, front_end, augments(settings), cache)
    parts, problems = [], list[str]()
    for group, (stored, errors) in zip(groups, progress(mapper(extract, groups), "Features", len(groups)), strict=True):
        problems += filter(None, errors)
        if stored:
            usable = [utterance for utterance, error in zip(group, errors, strict=True) if not error]
            parts.append(
                Part(stored["frames"], [u.words for u in usable], [*map(speaker_of, usable)], stored.get("audio"))
            )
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
    """Of examples that are cut from these speakers' clips. The same ``rng`` cuts the same ones for any front end."""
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
    jobs = [
        (part.extra, {cut.clip: (part.speakers[cut.clip], its_units[cut.clip]) for cut in batch}, batch)
        for part, its_units, cuts in zip(parts, units, choose_cuts(aligned, recipe, rng), strict=True)
        if cuts
        for batch in batches(cuts, np.ones(len(cuts)), EXAMPLES_A_SHARD[front_end.kind], least=1)
    ]
    make = partial(_example_part, front_end, replace(recipe, words=0, phrases=0), cache)
    return list(progress(mapper(make, *zip(*jobs, strict=True)), "Making examples", len(jobs))) if jobs else []


def _example_part(
    front_end: FrontEnd,
    recipe: Augmentation,
    cache: FeatureCache,
    audio: Stored,
    sources: dict[int, tuple[str, np.ndarray]],
    cuts: Sequence[Cut],
) -> Part:
    """``sources`` has each clip's speaker and aligned units."""

    def make() -> Made:
        clips, frames, labels = audio.clips(), [], []
        for cut in cuts:
            samples, its_units = make_example(clips[cut.clip], sources[cut.clip][1], cut, recipe, front_end.hop)
            frames.append(front_end.frames(samples))
            skip = (len(its_units) - len(frames[-1])) // 2
            labels.append(its_units[skip:][: len(frames[-1])])
        return {"frames": frames, "units": labels}, None

    places = [(cut.clip, cut.seed, cut.first, sources[cut.clip][1][cut.first : cut.last].tobytes()) for cut in cuts]
    stored, _ = cache.fetch("examples", (recipe, audio.path.name, places), [front_end], make)
    return Part(stored["frames"], [cut.words for cut in cuts], [sources[cut.clip][0] for cut in cuts], stored["units"])


def project(projection: Projection, shards: Sequence[Shard], mapper: Mapper, folder: Path) -> list[Shard]:
    """The files of the last projection in ``folder`` are replaced."""
    paths = [folder / f"projected-{index}.npy" for index in range(len(shards))]
    written = mapper(partial(_project, projection), [replace(shard, graphs=()) for shard in shards], paths)
    return [replace(shard, frames=frames) for shard, frames in zip(shards, written, strict=True)]


def _project(projection: Projection, shard: Shard, path: Path) -> Stored:
    return store(path, [projection(clip) for clip in shard.clips()])
