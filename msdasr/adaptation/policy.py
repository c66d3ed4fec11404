"""Kim's sequence: global MLLR, MLLR over a regression tree, then MAP."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from msdasr.adaptation.map import map_means
from msdasr.adaptation.mllr import Form, MllrOptions, mllr
from msdasr.adaptation.regression_tree import grow_regression_tree
from msdasr.hmm.graph import PhoneGraph
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.shards import align_clip
from msdasr.hmm.stats import accumulate


@dataclass(frozen=True)
class Policy:
    leaves: int = 4
    tau: float = 10.0
    mllr: MllrOptions = field(default_factory=MllrOptions)


def adapt(
    model: AcousticModel, clips: Sequence[np.ndarray], graphs: Sequence[PhoneGraph], policy: Policy
) -> tuple[AcousticModel, Form]:
    pdfs = np.concatenate([align_clip(model, graph, clip).pdfs for graph, clip in zip(graphs, clips, strict=True)])
    stats = accumulate(model.gmms, np.concatenate(clips), pdfs)
    gmms, form = mllr(model.gmms, stats, grow_regression_tree(model, policy.leaves), policy.mllr)
    return replace(model, gmms=map_means(gmms, stats, policy.tau)), form
