"""Kim's sequence: global MLLR, MLLR over a regression tree, then MAP. The defaults add nothing to the paper's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

import numpy as np

from msdasr.adaptation.map import map_means, map_spread
from msdasr.adaptation.mllr import Form, MllrOptions, mllr
from msdasr.adaptation.neighbours import shift_neighbours
from msdasr.adaptation.regression_tree import grow_regression_tree
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Shard, align, in_memory, total
from msdasr.hmm.stats import Stats, accumulate
from msdasr.hmm.topology import visit_weights

BEAM = 400.0  # wide, since the first alignment is by a model that does not fit yet


@dataclass(frozen=True)
class Policy:
    """An infinite prior or tau leaves that part out."""

    leaves: int = 4
    tau: float = 10.0
    mllr: MllrOptions = field(default_factory=MllrOptions)
    visit_frames: float = math.inf  # a stay in one state counts as at most this many frames
    neighbour_prior: float = math.inf
    neighbour_width: float = 0.2
    spread_tau: float = math.inf  # for variances and mixture weights
    weigh_takes: bool = False  # takes that do not sound like their text count for less


def adapt(
    initial: AcousticModel,
    shards: Sequence[Shard],
    policy: Policy,
    *,
    weights: Sequence[np.ndarray] | None = None,
    alignments: Sequence[Alignment] | None = None,
    first_pass: int | None = None,
) -> tuple[AcousticModel, Form]:
    """Two passes; the first one's model serves only to align the second. Also returns the global transform's form.

    ``weights`` has one value for each clip of each shard. ``alignments`` by ``initial`` spare the first search.
    ``first_pass`` limits that pass to so many shards, which must then be a fair sample.
    """
    weights = weights or [np.ones(len(shard.graphs)) for shard in shards]
    speech, model = ~initial.silent_pdfs, initial
    unknown: Sequence[Alignment | None] = [None] * len(shards)
    for leaves, known, count in (1, alignments or unknown, first_pass), (policy.leaves, unknown, None):
        gather = partial(_gather, model, policy.visit_frames)
        stats = total(islice(map(gather, shards, weights, known, strict=True), count))
        gmms, form = mllr(initial.gmms, stats, grow_regression_tree(initial, leaves), policy.mllr)
        if policy.neighbour_prior < math.inf:
            gmms = shift_neighbours(gmms, stats, initial, policy.neighbour_prior, policy.neighbour_width)
        model = replace(initial, gmms=gmms)
    gmms = map_means(gmms, stats, policy.tau)
    if policy.spread_tau < math.inf:
        gmms = map_spread(gmms, stats, max(policy.spread_tau, 1.0), speech[gmms.owners])
    return replace(initial, gmms=gmms), form


def _gather(
    model: AcousticModel, visit_frames: float, shard: Shard, weights: np.ndarray, alignment: Alignment | None
) -> Stats:
    shard = in_memory(shard)
    alignment = alignment or align(model, BEAM, shard)
    each_frame = visit_weights(alignment.units, visit_frames) * np.repeat(weights, np.diff(shard.offsets))
    return accumulate(model.gmms, shard.frames(), alignment.pdfs, each_frame)
