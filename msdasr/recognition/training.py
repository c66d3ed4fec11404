"""From typical speech to a model: features, monophones, then tied triphones."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from msdasr.corpus.audio import AudioError, try_load
from msdasr.corpus.lexicon import Lexicon, load_lexicon
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.features.front_end import FrontEnd
from msdasr.features.mfcc import CEPSTRA
from msdasr.features.projection import Projection
from msdasr.hmm import shards as work
from msdasr.hmm.grammars import Word, transcript
from msdasr.hmm.shards import Mapper, Shard
from msdasr.hmm.topology import STATES, PhoneSet
from msdasr.hmm.train import Schedule, Trained, flat_start, refine, tie_states
from msdasr.progress import log, progress
from msdasr.recognition.model import Model, pronounce
from msdasr.recognition.store import batches, write_shard
from msdasr.settings import Settings, Size

SHARD_WORDS = 5000
FLAT_START_FRAMES = 120_000
MONOPHONES = Schedule(iterations=14, gaussians=500, realign=(1, 2, 3, 4, 5, 6, 8, 10, 12), beam=100)


def train(utterances: Sequence[Utterance], settings: Settings, mapper: Mapper, scratch: Path) -> Model:
    """``scratch`` is a folder for the features, which a cluster's workers must share."""
    lexicon, phones = phone_inventory(utterances, load_lexicon(settings.lexicon))
    words = pronounce((word for utterance in utterances for word in utterance.words), lexicon, phones)
    rng = np.random.default_rng(settings.seed)
    with tempfile.TemporaryDirectory(prefix=".features-", dir=scratch) as name:
        shards = extract(utterances, words, settings.front_end, mapper, Path(name))
        monophones = train_monophones(phones, shards, mapper, rng, Path(name))
        alignments = list(mapper(partial(work.align, monophones.model, settings.model.beam), shards))
        trained = grow(
            tie_states(phones, shards, alignments, settings.model.leaves, mapper), shards, settings.model, mapper, rng
        )
    return Model(settings, lexicon, Projection.deltas(CEPSTRA), trained.model)


def phone_inventory(utterances: Sequence[Utterance], lexicon: Lexicon) -> tuple[Lexicon, PhoneSet]:
    """The phones that the transcripts use. From here on, the nearest of them stands in for any other."""
    known = lexicon.lookup(word for utterance in utterances for word in utterance.words)
    names = tuple(sorted({phone for ways in known.values() for way in ways for phone in way}))
    return lexicon.restricted(names), PhoneSet(names)


def extract(
    utterances: Sequence[Utterance], words: dict[str, Word], front_end: FrontEnd, mapper: Mapper, folder: Path
) -> list[Shard]:
    parts = batches(utterances, [len(utterance.words) + 4 for utterance in utterances], SHARD_WORDS)
    paths = [folder / f"deltas-{index}.npy" for index in range(len(parts))]
    return list(progress(mapper(partial(_extract, words, front_end), parts, paths), "features", len(parts)))


def _extract(words: dict[str, Word], front_end: FrontEnd, utterances: Sequence[Utterance], path: Path) -> Shard:
    deltas = Projection.deltas(CEPSTRA)
    clips = [deltas(front_end.frames(try_load(u))) for u in utterances]
    return write_shard(path, clips, [transcript([words[w] for w in u.words]) for u in utterances])


def train_monophones(
    phones: PhoneSet, shards: Sequence[Shard], mapper: Mapper, rng: np.random.Generator, folder: Path
) -> Trained:
    """A flat start works best on short clips, so it takes a sample that favours them."""
    places = [(shard, clip) for shard in shards for clip in range(len(shard.graphs))]
    lengths = np.concatenate([np.diff(shard.offsets) for shard in shards])
    order = np.argsort(np.maximum(lengths, 300) * rng.uniform(1, 1.2, len(lengths)))
    chosen = np.sort(order[: np.searchsorted(np.cumsum(lengths[order]), FLAT_START_FRAMES) + 1])
    sample = []
    for index, part in enumerate(batches([places[i] for i in chosen], lengths[chosen], np.inf)):
        clips = [np.array(shard.frames()[shard.offsets[clip] : shard.offsets[clip + 1]]) for shard, clip in part]
        sample.append(write_shard(folder / f"short-{index}.npy", clips, [shard.graphs[clip] for shard, clip in part]))
    return refine(flat_start(phones, sample, mapper), sample, MONOPHONES, mapper, rng)


def grow(start: Trained, shards: Sequence[Shard], size: Size, mapper: Mapper, rng: np.random.Generator) -> Trained:
    realign = (size.iterations // 4, size.iterations * 2 // 3)
    return refine(
        start,
        shards,
        Schedule(size.iterations, size.gaussians, realign, size.beam, size.power, size.variance_prior),
        mapper,
        rng,
    )
