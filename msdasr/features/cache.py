"""Clips in shards on disk, so that memory does not grow with the corpus and costly features are made once."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from msdasr import __version__
from msdasr.corpus.records import Utterance
from msdasr.storage import atomic

T = TypeVar("T")

MIN_SHARDS = 8  # the cut depends on the data alone, never on the number of jobs, so neither do the sums


@dataclass(frozen=True, eq=False)
class Stored:
    """Arrays end to end in one file. Calling it maps the file; the pages are let go with the array."""

    path: Path
    offsets: np.ndarray

    def __call__(self) -> np.ndarray:
        return np.load(self.path, mmap_mode="r").view(np.ndarray)

    def clips(self) -> list[np.ndarray]:
        whole = self()
        return [whole[start:end] for start, end in pairwise(self.offsets)]

    def spans(self) -> list["Span"]:
        whole = np.load(self.path, mmap_mode="r")
        return [
            Span(self.path, whole.offset + start * whole.strides[0], (end - start, *whole.shape[1:]), whole.dtype.str)
            for start, end in pairwise(self.offsets.tolist())
        ]


@dataclass(frozen=True)
class Span:
    """One clip of a `Stored` file, which calling it reads."""

    path: Path
    start: int  # bytes
    shape: tuple[int, ...]
    kind: str

    def __len__(self) -> int:
        return self.shape[0]

    def __call__(self) -> np.ndarray:
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.start)
            data = file.read(math.prod(self.shape) * np.dtype(self.kind).itemsize)
        return np.frombuffer(data, self.kind).reshape(self.shape)


def store(path: Path, clips: Sequence[np.ndarray]) -> Stored:
    offsets = np.cumsum([0, *map(len, clips)])
    header = np.lib.format.header_data_from_array_1_0(np.empty((0, *clips[0].shape[1:]), clips[0].dtype))
    with atomic(path, durable=False) as scratch, scratch.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {**header, "shape": (int(offsets[-1]), *clips[0].shape[1:])})
        file.writelines(clip.tobytes() for clip in clips)
    return Stored(path.absolute(), offsets)


def cached(
    folder: Path, key: str, make: Callable[[], tuple[dict[str, list[np.ndarray]], Any]]
) -> tuple[dict[str, Stored], Any]:
    """Named lists of arrays, with notes that JSON can hold. ``make`` runs unless ``folder`` has them under ``key``."""
    index = folder / f"{key}.json"
    if index.exists():
        offsets, notes = json.loads(index.read_bytes())
        found = {name: Stored((folder / f"{key}.{name}.npy").absolute(), np.array(at)) for name, at in offsets.items()}
        if all(stored.path.exists() for stored in found.values()):
            return found, notes
    arrays, notes = make()
    found = {name: store(folder / f"{key}.{name}.npy", clips) for name, clips in arrays.items()}
    with atomic(index, durable=False) as scratch:
        scratch.write_text(json.dumps([{name: stored.offsets.tolist() for name, stored in found.items()}, notes]))
    return found, notes


def prune(folder: Path, prefix: str, keep: Sequence[Stored]) -> None:
    """Delete what other inputs or settings left in the cache."""
    keys = {stored.path.name.split(".")[0] for stored in keep}
    for path in folder.glob(f"{prefix}*"):
        if path.name.split(".")[0] not in keys:
            path.unlink()


def fingerprint(*parts: object) -> str:
    """Of values whose ``repr`` is whole and stable, and of this release."""
    return hashlib.sha256(repr((__version__, parts)).encode(errors="replace")).hexdigest()[:20]


def audio_identity(utterance: Utterance) -> tuple[object, ...]:
    """Changes whenever the clip's audio may have."""
    status = utterance.path.stat() if utterance.path.is_file() else None
    times = (status.st_size, status.st_mtime_ns, status.st_ctime_ns) if status else None
    return str(utterance.path), utterance.command, utterance.start, utterance.end, times


def batches(
    items: Sequence[T], sizes: Sequence[float] | np.ndarray, limit: float, least: int = MIN_SHARDS
) -> list[Sequence[T]]:
    """Consecutive runs of about equal size: an even number of them, at least ``least``, and none far over ``limit``."""
    ends = np.cumsum(sizes, dtype=np.float64)
    count = max(least, 2 * int(np.ceil(ends[-1] / limit / 2)))
    cuts = np.unique([0, *np.searchsorted(ends, ends[-1] * np.arange(1, count) / count), len(items)])
    return [items[start:end] for start, end in pairwise(cuts)]
