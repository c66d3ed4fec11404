"""Clips end to end in a file, so that memory does not grow with the corpus."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from msdasr.storage import atomic


@dataclass(frozen=True, eq=False)
class Stored:
    """Arrays end to end in one file. Calling it maps the file; the pages are let go with the array."""

    path: Path
    offsets: np.ndarray

    def __call__(self) -> np.ndarray:
        return self._mapped().view(np.ndarray)

    def clips(self) -> list[np.ndarray]:
        whole = self()
        return [whole[start:end] for start, end in pairwise(self.offsets)]

    def spans(self) -> list[Span]:
        whole = self._mapped()
        return [
            Span(self.path, whole.offset + start * whole.strides[0], (end - start, *whole.shape[1:]), whole.dtype.str)
            for start, end in pairwise(self.offsets.tolist())
        ]

    def _mapped(self) -> np.memmap:
        return np.load(self.path, mmap_mode="r")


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
