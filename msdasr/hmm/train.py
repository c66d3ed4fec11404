"""Viterbi training: a flat start, state tying, and mixtures that grow while the clips are realigned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from msdasr.hmm import shards as work
from msdasr.hmm.gmm import Gmms
from msdasr.hmm.graph import EMPTY, PhoneGraph
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Mapper, Shard, total
from msdasr.hmm.stats import Stats
from msdasr.hmm.topology import SILENCE, STATES, PhoneSet
from msdasr.hmm.tree import Tree
from msdasr.hmm.tying import grow_tree
from msdasr.hmm.update import allocate, reestimate, split

VARIANCE_FLOOR = 0.01  # of the variance of all frames
LOOP_LIMITS = (0.05, 0.95)
DURATION_PRIOR = 5.0  # visits of average length


@dataclass(frozen=True)
class Schedule:
    iterations: int
    gaussians: int  # reached after three quarters of the iterations
    realign: Sequence[int]  # before these iterations, counted from 0
    beam: float
    power: float = 0.25  # Gaussians go to pdfs by occupancy ** power
    variance_prior: float = 0.0


@dataclass(frozen=True, eq=False)
class Trained:
    model: AcousticModel
    alignments: list[Alignment]  # one for each shard
    variance_floor: np.ndarray
    log_likelihood: float = np.nan  # a frame


def flat_start(phones: PhoneSet, shards: Sequence[Shard], mapper: Mapper) -> Trained:
    """Monophones from clips that are cut evenly among the states of their transcripts."""
    tree = Tree.monophone(len(phones))
    alignments = []
    for shard in shards:
        units = np.concatenate([_even_units(*pair) for pair in zip(shard.graphs, np.diff(shard.offsets), strict=True)])
        alignments.append(Alignment(tree.pdfs(units, units, units), units))
    return from_alignments(phones, tree, shards, alignments, mapper)


def _even_units(graph: PhoneGraph, num_frames: int) -> np.ndarray:
    onward = {source: (to, phone) for source, to, phone, _ in reversed(graph.arcs.tolist()) if to > source or phone}
    state, phones = 0, [SILENCE]
    while not graph.final[state]:
        state, phone = onward[state]
        phones += [phone] * (phone != EMPTY)
    units = (np.array([*phones, SILENCE])[:, None] * STATES + np.arange(STATES)).ravel().astype(np.int32)
    return units[np.arange(num_frames) * len(units) // max(num_frames, 1)]


def from_alignments(
    phones: PhoneSet, tree: Tree, shards: Sequence[Shard], alignments: list[Alignment], mapper: Mapper
) -> Trained:
    """One Gaussian for each pdf. A pdf without frames gets the Gaussian of all frames."""
    stats = total(mapper(partial(work.pdf_stats, tree.num_pdfs), shards, alignments))
    mean, variance = stats.pooled().mean_and_variance()
    floor = _variance_floor(stats)
    flat = Gmms.single(*(np.repeat(row, tree.num_pdfs, axis=0) for row in (mean, np.maximum(variance, floor))))
    model = AcousticModel(phones, tree, reestimate(flat, stats, floor), _self_loops(tree.num_pdfs, alignments))
    return Trained(model, alignments, floor)


def tie_states(
    phones: PhoneSet, shards: Sequence[Shard], alignments: Sequence[Alignment], leaves: int, mapper: Mapper
) -> Trained:
    """Triphones tied to at most ``leaves`` pdfs, from any earlier model's alignments."""
    runs = [work.runs(shard.offsets, alignment) for shard, alignment in zip(shards, alignments, strict=True)]
    keys = np.unique(np.concatenate([spans.keys for spans in runs]))
    keys = keys[keys >= 0]
    moments = None
    for seen, stats in mapper(work.triphone_stats, shards, runs):
        moments = np.zeros((len(keys), stats.moments.shape[1])) if moments is None else moments
        moments[np.searchsorted(keys, seen)] += stats.moments
    assert moments is not None
    tree = grow_tree(work.unpack_triphones(keys), Stats(moments), len(phones), leaves, _variance_floor(Stats(moments)))
    pdfs = np.append(np.int32(-1), tree.pdfs(*work.unpack_triphones(keys).T))
    tied = [
        Alignment(np.repeat(pdfs[np.searchsorted(keys, spans.keys, "right")], spans.lengths), alignment.units)
        for spans, alignment in zip(runs, alignments, strict=True)
    ]
    return from_alignments(phones, tree, shards, tied, mapper)


def refine(
    start: Trained,
    shards: Sequence[Shard],
    schedule: Schedule,
    mapper: Mapper,
    rng: np.random.Generator,
    report: Callable[[float], None] = lambda log_likelihood: None,
) -> Trained:
    """Run the schedule. ``report`` hears the log-likelihood a frame at each iteration."""
    model, alignments, log_likelihood = start.model, start.alignments, start.log_likelihood
    first, growing = len(model.gmms.weights), max(1, schedule.iterations * 3 // 4)
    for iteration in range(schedule.iterations):
        if iteration in schedule.realign:
            alignments = list(mapper(partial(work.align, model, schedule.beam), shards))
            model = replace(model, self_loops=_self_loops(model.gmms.num_pdfs, alignments))
        stats = total(mapper(partial(work.gaussian_stats, model.gmms), shards, alignments))
        gmms = reestimate(model.gmms, stats, start.variance_floor, variance_prior=schedule.variance_prior)
        if iteration < growing and schedule.gaussians > first:
            size = round(first * (schedule.gaussians / first) ** ((iteration + 1) / growing))
            gmms = split(gmms, allocate(gmms.per_pdf(stats.counts), size, schedule.power), rng)
        model = replace(model, gmms=gmms)
        log_likelihood = stats.log_likelihood / max(stats.counts.sum(), 1.0)
        report(log_likelihood)
    return Trained(model, alignments, start.variance_floor, log_likelihood)


def _variance_floor(stats: Stats) -> np.ndarray:
    return VARIANCE_FLOOR * stats.pooled().mean_and_variance()[1][0] + 1e-6


def _self_loops(num_pdfs: int, alignments: Sequence[Alignment]) -> np.ndarray:
    frames, visits = total(work.duration_stats(num_pdfs, alignment) for alignment in alignments).T
    average = frames.sum() / max(visits.sum(), 1)
    return np.clip(1 - (visits + DURATION_PRIOR) / (frames + DURATION_PRIOR * max(average, 1)), *LOOP_LIMITS)
