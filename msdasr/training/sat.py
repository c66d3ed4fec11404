"""Speaker-adaptive training (Anastasakos et al. 1996): the model learns what is left when each voice is taken out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from msdasr.adaptation.fmllr import Fmllr
from msdasr.features.stored import Stored, store
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Mapper, Shard
from msdasr.hmm.train import Trained

Speakers = Sequence[Sequence[str]]  # of each shard's clips


def without_voices(
    trained: Trained, shards: Sequence[Shard], speakers: Speakers, mapper: Mapper, folder: Path
) -> list[Shard]:
    """The frames through their speakers' transforms. A speaker has one in each shard, so no statistics travel."""
    paths = [folder / f"canonical-{index}.npy" for index in range(len(shards))]
    bare = [replace(shard, graphs=()) for shard in shards]
    written = mapper(partial(_transformed, Fmllr(trained.model)), bare, trained.alignments, speakers, paths)
    return [replace(shard, frames=frames) for shard, frames in zip(shards, written, strict=True)]


def _transformed(fmllr: Fmllr, shard: Shard, alignment: Alignment, speakers: Sequence[str], path: Path) -> Stored:
    frames = np.array(shard.frames())
    owners = np.unique(speakers, return_inverse=True)[1].repeat(np.diff(shard.offsets))
    for speaker in range(owners.max() + 1):
        own = np.flatnonzero(owners == speaker)
        frames[own] = fmllr(frames[own], alignment.pdfs[own])(frames[own])
    return store(path, np.split(frames, shard.offsets[1:-1]))
