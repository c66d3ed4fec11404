"""Training clips in shards on disk, so that memory does not grow with the corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from msdasr.features.projection import Projection
from msdasr.hmm.graph import PhoneGraph
from msdasr.hmm.shards import Shard
from msdasr.storage import atomic

T = TypeVar("T")

MIN_SHARDS = 8  # the cut depends on the data alone, never on the number of jobs, so neither do the sums


@dataclass(frozen=True)
class ArrayFile:
    """Maps its file when called; the pages are let go with the array."""

    path: Path

    def __call__(self) -> np.ndarray:
        return np.load(self.path, mmap_mode="r").view(np.ndarray)


def write_shard(path: Path, clips: Sequence[np.ndarray], graphs: Sequence[PhoneGraph]) -> Shard:
    offsets = np.cumsum([0, *map(len, clips)])
    header = np.lib.format.header_data_from_array_1_0(np.empty((0, *clips[0].shape[1:]), clips[0].dtype))
    with atomic(path, durable=False) as scratch, scratch.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {**header, "shape": (int(offsets[-1]), *clips[0].shape[1:])})
        for clip in clips:
            file.write(np.ascontiguousarray(clip).data)
    return Shard(ArrayFile(path.absolute()), offsets, graphs)


def projector(projection: Projection) -> Callable[[Shard, Path], Shard]:
    return partial(_project, projection)


def _project(projection: Projection, shard: Shard, path: Path) -> Shard:
    return write_shard(path, [projection(clip) for clip in shard.clips()], shard.graphs)


def batches(items: Sequence[T], sizes: Sequence[float], limit: float) -> list[Sequence[T]]:
    """Consecutive runs of about equal size: an even number of them, at least MIN_SHARDS, and none far over ``limit``."""
    ends = np.cumsum(sizes, dtype=np.float64)
    count = max(MIN_SHARDS, 2 * int(np.ceil(ends[-1] / limit / 2)))
    cuts = np.unique([0, *np.searchsorted(ends, ends[-1] * np.arange(1, count) / count), len(items)])
    return [items[start:end] for start, end in zip(cuts[:-1], cuts[1:], strict=True)]
