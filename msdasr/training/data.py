"""Features of the typical speech: the corpus as it is, and the examples that are made from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from msdasr.audio.samples import AudioError
from msdasr.corpus.loading import try_load
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.features.cache import Stored, audio_identity, batches, cached, fingerprint, prune, store
from msdasr.features.front_end import FrontEnd
from msdasr.features.projection import Projection
from msdasr.hmm.grammars import Word, transcript
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Mapper, Shard
from msdasr.progress import log, progress
from msdasr.settings import Settings
from msdasr.training.examples import Cut, choose_cuts, make_example

SHARD_WORDS = 5000
EXAMPLES_A_SHARD = {"mfcc": 2000, "encoder": 500}


@dataclass(frozen=True, eq=False)
class Part:
    """One shard's clips before any projection."""

    frames: Stored
    transcripts: Sequence[Sequence[str]]
    extra: Stored | None = None  # the corpus's audio, where examples will be cut from it; or the examples' units

    def shard(self, words: Mapping[str, Word]) -> Shard:
        graphs = [transcript([words[word] for word in said]) for said in self.transcripts]
        return Shard(self.frames, self.frames.offsets, graphs)


def augments(settings: Settings) -> bool:
    return bool(settings.augment.words or settings.augment.phrases)


def corpus_features(utterances: Sequence[Utterance], settings: Settings, mapper: Mapper, folder: Path) -> list[Part]:
    """Plain MFCCs where they serve only to align the corpus. Unusable clips are listed and left out."""
    front_end = FrontEnd() if augments(settings) else settings.front_end
    groups = batches(utterances, [len(utterance.words) + 4 for utterance in utterances], SHARD_WORDS)
    extract = partial(_corpus_part, front_end, augments(settings), folder)
    parts, problems = [], list[str]()
    for group, (stored, errors) in zip(groups, progress(mapper(extract, groups), "Features", len(groups)), strict=True):
        problems += filter(None, errors)
        if stored:
            usable = [utterance.words for utterance, error in zip(group, errors, strict=True) if not error]
            parts.append(Part(stored["frames"], usable, stored.get("audio")))
    if not parts:
        raise MsdasrError("\n  ".join(["No clip can be used:", *problems]))
    if problems:
        log.warning("\n  ".join([f"Left out {len(problems)} of {len(utterances)} clips:", *problems]))
    prune(folder, "corpus-", [part.frames for part in parts])
    return parts


def _corpus_part(
    front_end: FrontEnd, keep_audio: bool, folder: Path, utterances: Sequence[Utterance]
) -> tuple[dict[str, Stored], list[str]]:
    def make() -> tuple[dict[str, list[np.ndarray]], list[str]]:
        arrays: dict[str, list[np.ndarray]] = {}
        errors = []
        for samples in map(try_load, utterances):
            errors.append(str(samples) if isinstance(samples, AudioError) else "")
            if not isinstance(samples, AudioError):
                arrays.setdefault("frames", []).append(front_end.frames(samples))
                if keep_audio:
                    arrays.setdefault("audio", []).append((samples * 32767).astype(np.int16))
        return arrays, errors

    return cached(folder, "corpus-" + fingerprint(front_end, keep_audio, [*map(audio_identity, utterances)]), make)


def example_features(
    parts: Sequence[Part],
    alignments: Sequence[Alignment],
    settings: Settings,
    mapper: Mapper,
    folder: Path,
    rng: np.random.Generator,
) -> list[Part]:
    units = [
        [alignment.units[start:end] for start, end in pairwise(part.frames.offsets)]
        for part, alignment in zip(parts, alignments, strict=True)
    ]
    aligned = [list(zip(part.transcripts, its, strict=True)) for part, its in zip(parts, units, strict=True)]
    jobs = [
        (part.extra, {cut.clip: its_units[cut.clip] for cut in batch}, batch)
        for part, its_units, cuts in zip(parts, units, choose_cuts(aligned, settings.augment, rng), strict=True)
        if cuts
        for batch in batches(cuts, np.ones(len(cuts)), EXAMPLES_A_SHARD[settings.front_end.kind], least=1)
    ]
    made = mapper(partial(_example_part, settings, folder), *zip(*jobs, strict=True))
    examples = list(progress(made, "Making examples", len(jobs)))
    prune(folder, "examples-", [part.frames for part in examples])
    return examples


def _example_part(
    settings: Settings, folder: Path, audio: Stored, units: dict[int, np.ndarray], cuts: Sequence[Cut]
) -> Part:
    front_end, recipe = settings.front_end, replace(settings.augment, words=0, phrases=0)

    def make() -> tuple[dict[str, list[np.ndarray]], None]:
        clips, frames, labels = audio.clips(), [], []
        for cut in cuts:
            samples, its_units = make_example(clips[cut.clip], units[cut.clip], cut, recipe, front_end.hop)
            frames.append(front_end.frames(samples))
            skip = (len(its_units) - len(frames[-1])) // 2
            labels.append(its_units[skip:][: len(frames[-1])])
        return {"frames": frames, "units": labels}, None

    places = [(cut.clip, cut.seed, cut.first, units[cut.clip][cut.first : cut.last].tobytes()) for cut in cuts]
    stored, _ = cached(folder, "examples-" + fingerprint(front_end, recipe, audio.path.name, places), make)
    return Part(stored["frames"], [cut.words for cut in cuts], stored["units"])


def project(projection: Projection, shards: Sequence[Shard], mapper: Mapper, folder: Path) -> list[Shard]:
    """The files of the last projection in ``folder`` are replaced."""
    paths = [folder / f"projected-{index}.npy" for index in range(len(shards))]
    written = mapper(partial(_project, projection), [replace(shard, graphs=()) for shard in shards], paths)
    return [replace(shard, frames=frames) for shard, frames in zip(shards, written, strict=True)]


def _project(projection: Projection, shard: Shard, path: Path) -> Stored:
    return store(path, [projection(clip) for clip in shard.clips()])
