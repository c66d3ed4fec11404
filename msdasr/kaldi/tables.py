"""A corpus as the tables that Kaldi's programs read: features, alignments and speakers' transforms."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from msdasr.adaptation.mllr import MllrOptions, mllr
from msdasr.adaptation.regression_tree import grow_regression_tree
from msdasr.hmm.shards import total
from msdasr.hmm.stats import accumulate
from msdasr.kaldi.export import transition_model
from msdasr.kaldi.front_end import affine
from msdasr.recognition.alignment import Analysed
from msdasr.recognition.model import Model

Rows = Iterator[tuple[str, np.ndarray]]


def features(model: Model, clips: Iterable[Analysed], keys: Mapping[str, str], *, projected: bool) -> Rows:
    """``keys`` has Kaldi's id for each of ours."""
    for clip in clips:
        frames = model.hmm.corrected(clip.clip)
        frames = model.hmm.projection(frames) if projected else frames
        yield keys[clip.utterance.id], np.asarray(frames, np.float32)


def alignments(model: Model, clips: Iterable[Analysed], keys: Mapping[str, str]) -> Rows:
    """In the transition ids of the exported model."""
    transitions = transition_model(model.hmm.acoustic)
    return ((keys[clip.utterance.id], transitions.ids(clip.alignment)) for clip in clips if clip.alignment)


def mean_transform(model: Model, clips: Iterable[Analysed]) -> np.ndarray:
    """One speaker's global MLLR transform, as gmm-transform-means takes it."""
    gmms, tree = model.hmm.acoustic.gmms, grow_regression_tree(model.hmm.acoustic, 1)
    stats = total(accumulate(gmms, model.hmm.projected(c.clip), c.alignment.pdfs) for c in clips if c.alignment)
    speech, moved = tree.members[0], mllr(gmms, stats, tree, MllrOptions())[0]
    change = np.linalg.lstsq(
        np.column_stack([gmms.means, np.ones(len(gmms.means))])[speech], (moved.means - gmms.means)[speech]
    )[0]
    return affine(np.eye(gmms.dim) + change[:-1], change[-1])
