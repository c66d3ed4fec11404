"""The work that is done on one shard of clips. Its results add up, on threads or on a cluster alike."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.graph import PhoneGraph, StateGraph, expand
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import Alignment, search
from msdasr.hmm.stats import Stats, accumulate, class_stats
from msdasr.hmm.topology import contexts, without_position

MAX_TRELLIS, LONG_BEAM = 8_000_000, 1000.0  # frames times states; past that, every path would not fit in memory
MIN_SHARDS = 8  # the cut depends on the data alone, never on the number of jobs, so neither do the sums


class Mapper(Protocol):
    """Like the built-in ``map``: results come in order, so that sums do not depend on the number of workers."""

    def __call__[T](self, function: Callable[..., T], /, *arguments: Iterable[Any]) -> Iterator[T]: ...


@dataclass(frozen=True, eq=False)
class Shard:
    """Clips end to end. ``frames()`` fetches them, so that a corpus need never be in memory at once."""

    frames: Callable[[], np.ndarray]
    offsets: np.ndarray  # (clips + 1,)
    graphs: Sequence[PhoneGraph]

    @classmethod
    def of(cls, clips: Sequence[np.ndarray], graphs: Sequence[PhoneGraph]) -> Shard:
        """A shard in memory."""
        return cls(partial(np.asarray, np.concatenate(clips)), np.cumsum([0, *map(len, clips)]), graphs)

    def clips(self) -> list[np.ndarray]:
        frames = self.frames()
        return [frames[start:end] for start, end in pairwise(self.offsets)]


def batches[T](
    items: Sequence[T], sizes: Sequence[float] | np.ndarray, limit: float, least: int = MIN_SHARDS
) -> list[Sequence[T]]:
    """Consecutive runs of about equal size: an even number of them, at least ``least``, and none far over ``limit``."""
    ends = np.cumsum(sizes, dtype=np.float64)
    count = max(least, 2 * int(np.ceil(ends[-1] / limit / 2)))
    cuts = np.unique([0, *np.searchsorted(ends, ends[-1] * np.arange(1, count) / count), len(items)])
    return [items[start:end] for start, end in pairwise(cuts)]


def in_memory(shard: Shard) -> Shard:
    """For work that reads the frames more than once."""
    return replace(shard, frames=partial(np.asarray, shard.frames()))


def total[T](parts: Iterable[T]) -> T:
    """The sum, added in order into the first part."""
    return reduce(operator.iadd, parts)


def join(alignments: Sequence[Alignment]) -> Alignment:
    return Alignment(np.concatenate([a.pdfs for a in alignments]), np.concatenate([a.units for a in alignments]))


def align_clip(model: AcousticModel, graph: PhoneGraph, frames: np.ndarray, beam: float = np.inf) -> Alignment:
    return _aligned(model, expand(graph, model.tree), frames, beam)


def align(model: AcousticModel, beam: float, shard: Shard) -> Alignment:
    states = {graph: expand(graph, model.tree) for graph in set(shard.graphs)}  # clips of one text may share a graph
    return join([_aligned(model, states[g], clip, beam) for g, clip in zip(shard.graphs, shard.clips(), strict=True)])


def _aligned(model: AcousticModel, states: StateGraph, frames: np.ndarray, beam: float) -> Alignment:
    beam = beam if len(frames) * len(states.pdfs) <= MAX_TRELLIS else min(beam, LONG_BEAM)
    return search(model, states, frames, beam=beam, trace_states=True).alignment()


def gaussian_stats(gmms: Gmms, shard: Shard, alignment: Alignment) -> Stats:
    return accumulate(gmms, shard.frames(), alignment.pdfs)


def pdf_stats(num_pdfs: int, shard: Shard, alignment: Alignment) -> Stats:
    return class_stats(shard.frames(), alignment.pdfs, num_pdfs)


def duration_stats(num_pdfs: int, alignment: Alignment) -> np.ndarray:
    """(P, 2) frames spent in each pdf, and visits to it."""
    pdfs = alignment.pdfs + 1
    entered = np.diff(alignment.units, prepend=-1) != 0
    return np.stack([np.bincount(p, minlength=num_pdfs + 1)[1:] for p in (pdfs, pdfs[entered])], axis=1)


@dataclass(frozen=True, eq=False)
class Runs:
    """An alignment as runs of frames in one state of one triphone."""

    keys: np.ndarray  # the left phone, unit and right phone of each run, 20 bits apiece; -1 if not aligned
    lengths: np.ndarray


def runs(offsets: np.ndarray, alignment: Alignment) -> Runs:
    """Neighbours lose their place in the word here, since the tree does not ask for it."""
    starts = np.flatnonzero(np.diff(alignment.units, prepend=-2))
    units = alignment.units[starts].astype(np.int64)
    left, right = (without_position(side) for side in contexts(units, np.searchsorted(starts, offsets)))
    keys = np.where(units < 0, -1, left << 40 | units << 20 | right)
    return Runs(keys, np.diff(starts, append=len(alignment.units)))


def unpack_triphones(keys: np.ndarray) -> np.ndarray:
    """(K, 3) left phone, unit and right phone."""
    return np.stack([keys >> 40, keys >> 20 & 0xFFFFF, keys & 0xFFFFF], axis=1)


def triphone_stats(shard: Shard, spans: Runs) -> tuple[np.ndarray, Stats]:
    """The keys that occur in the shard, in order, and the moments of each."""
    keys, classes = np.unique(spans.keys, return_inverse=True)
    stats = class_stats(shard.frames(), np.repeat(classes, spans.lengths), len(keys))
    return keys[keys >= 0], Stats(stats.moments[int(keys[0] < 0) :])
