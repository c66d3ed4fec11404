"""A phrase as its own recording, for phrases that sound nothing like their spelling.

A take is cut into short pieces. Each becomes an HMM state: the model's state that fits the piece best, moved toward it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.grammars import phrase_list
from msdasr.hmm.graph import StateGraph, expand
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.topology import STATES
from msdasr.hmm.tree import LEAF, Tree

STATE_SECONDS = 0.04
PULL = 0.5  # how far a state moves to its piece; one take is too noisy to trust in full
SPEECH_ODDS = 2.0  # log-likelihood by which speech must beat silence at a take's ends
SELF_LOOP = 0.65


@dataclass(frozen=True, eq=False)
class Template:
    text: str
    frames: int  # of speech in the take
    pdfs: np.ndarray  # (S,), a multiple of STATES
    shifts: np.ndarray  # (S, D)


def make_template(model: AcousticModel, text: str, frames: np.ndarray, frame_seconds: float) -> Template | None:
    scores = model.gmms.collapsed.log_likelihoods(frames)
    odds = scores.max(axis=1) - scores[:, model.silent_pdfs].max(axis=1)
    spoken = np.flatnonzero(np.convolve(odds > SPEECH_ODDS, np.ones(3))[1:-1] > 2)
    if not len(spoken):
        return None
    first, last = spoken[0] - 1, spoken[-1] + 2
    states = STATES * max(1, round((last - first) * frame_seconds / STATE_SECONDS / STATES))
    starts = first + np.arange(states) * (last - first) // states
    pieces = np.add.reduceat(frames[:last], starts) / np.diff(starts, append=last)[:, None]
    pdfs = model.gmms.collapsed.log_likelihoods(pieces).argmax(axis=1)
    return Template(text, int(last - first), pdfs, (PULL * (pieces - model.gmms.centres[pdfs])).astype(np.float32))


def compile_templates(model: AcousticModel, templates: Sequence[Template]) -> tuple[AcousticModel, StateGraph]:
    """A model whose "phones" are the templates' pieces, three states at a time, with the same silence as ``model``."""
    silence = model.tree.pdfs(np.zeros(STATES), np.arange(STATES), np.zeros(STATES))
    gmms = model.gmms.select(np.concatenate([silence, *(template.pdfs for template in templates)]))
    shifts = np.concatenate([np.zeros((STATES, gmms.dim)), *(template.shifts for template in templates)])
    gmms = Gmms(gmms.offsets, gmms.weights, gmms.means + shifts[gmms.owners], gmms.variances)
    units = np.arange(gmms.num_pdfs, dtype=np.int32)
    leaves = np.column_stack([np.full_like(units, LEAF), units, 0 * units, 0 * units])
    tree = Tree(units, leaves, np.zeros((1, len(units)), bool))
    loops = np.concatenate([model.self_loops[silence], np.full(len(units) - STATES, SELF_LOOP)])
    ends = 1 + np.cumsum([len(template.pdfs) // STATES for template in templates])
    phrases = [[(tuple(range(end - len(t.pdfs) // STATES, end)),)] for t, end in zip(templates, ends, strict=True)]
    return AcousticModel(model.phones, tree, gmms, loops), expand(phrase_list(phrases), tree)


def to_arrays(templates: Sequence[Template]) -> dict[str, np.ndarray]:
    return {f"template{i}.{name}": getattr(t, name) for i, t in enumerate(templates) for name in ("pdfs", "shifts")}


def from_arrays(heads: Sequence[tuple[str, int]], arrays: dict[str, np.ndarray]) -> tuple[Template, ...]:
    return tuple(
        Template(*head, arrays[f"template{i}.pdfs"], arrays[f"template{i}.shifts"]) for i, head in enumerate(heads)
    )
