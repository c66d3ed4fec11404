"""Kaldi's HMMs as ours, which have three states, no stress, and silence that ignores its neighbours.

Where several of Kaldi's pdfs stand for one of ours, their mixtures are joined.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.topology import STATES, PhoneSet, base_of
from msdasr.hmm.train import LOOP_LIMITS
from msdasr.hmm.tree import CENTRE, LEAF, LEFT, RIGHT, Tree
from msdasr.kaldi.event_map import PDF_CLASS, EventMap, SplitMap, TableMap, leaves
from msdasr.kaldi.transitions import Transitions

MAX_JOINED = 128  # the heaviest Gaussians that a joined mixture keeps

Known = Mapping[int, frozenset[int]]  # the values that each key may still have
Triple = tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class KaldiModel:
    tree: EventMap
    transitions: Transitions
    gmms: Gmms


def fold(source: KaldiModel, phones: PhoneSet, variants: Sequence[Sequence[int]]) -> AcousticModel:
    """``variants`` has Kaldi's phones for each of ours. The first of them is the one that its neighbours see."""
    seen_as = np.array([own[0] for own in variants])
    neighbours = frozenset(seen_as.tolist())
    nodes: list[tuple[int, int, int, int]] = []
    questions: dict[frozenset[int], int] = {frozenset(): 0}
    pdfs: dict[tuple[int, frozenset[int]], int] = {}  # by the state of a base phone, and Kaldi's pdfs
    triples: dict[int, set[Triple]] = defaultdict(set)

    def build(unit: int, walks: list[tuple[int, int, EventMap]], sides: Known) -> int:
        """Walk down the trees of several (phone, state) pairs at once, and return our node."""
        walks = [
            (phone, state, _settle(node, {**sides, CENTRE: frozenset([phone]), PDF_CLASS: frozenset([state])}))
            for phone, state, node in walks
        ]
        asking = next((node for _, _, node in walks if isinstance(node, SplitMap)), None)
        if asking and unit >= STATES:  # silence joins all of its contexts instead
            key, values = asking.key, asking.values
            yes, no = (build(unit, walks, {**sides, key: part}) for part in (sides[key] & values, sides[key] - values))
            nodes.append((key, questions.setdefault(values, len(questions)), yes, no))
            return len(nodes) - 1
        found = {(phone, state, pdf) for phone, state, node in walks for pdf in leaves(node)}
        if not (found := found & source.transitions.first_ids.keys()):
            raise LookupError(f"no pdf for phone {walks[0][0]}")
        base_state = int(base_of(np.array(unit // STATES))) * STATES + unit % STATES
        pdf = pdfs.setdefault((base_state, frozenset(pdf for _, _, pdf in found)), len(pdfs))
        triples[pdf] |= found
        nodes.append((LEAF, pdf, 0, 0))
        return len(nodes) - 1

    roots = []
    for phone, own in enumerate(variants):
        last = len(source.transitions.topology.hmms[own[0]]) - 1
        for state, states in enumerate(([0], range(1, last) or [0], [last])):
            walks = [(variant, theirs, source.tree) for variant in own for theirs in states]
            roots.append(build(phone * STATES + state, walks, {LEFT: neighbours, RIGHT: neighbours}))
    asked = np.array([np.isin(seen_as, list(values)) for values in questions])
    tree = Tree(np.array(roots, np.int32), np.array(nodes, np.int32), asked)
    loops = [_self_loop(source.transitions, triples[pdf]) for pdf in range(len(pdfs))]
    return AcousticModel(
        phones, tree, _joined(source.gmms, [sorted(own) for _, own in pdfs]), np.clip(loops, *LOOP_LIMITS)
    )


def _settle(node: EventMap, known: Known) -> EventMap:
    """Descend for as long as the answers are certain. What is left is a leaf, or a question about a neighbour."""
    while isinstance(node, SplitMap | TableMap):
        possible = known[node.key]
        if isinstance(node, TableMap):
            first = min(possible)
            entry = node.entries[first] if first < len(node.entries) else None
            node = entry if len(possible) == 1 else SplitMap(node.key, frozenset([first]), entry, node)
        elif possible <= node.values:
            node = node.yes
        elif possible.isdisjoint(node.values):
            node = node.no
        else:
            break
    return node


def _self_loop(transitions: Transitions, triples: set[Triple]) -> float:
    """The average chance of staying among these states."""
    states = {state for _, state, _ in triples}
    stays = [sum(p for to, p in transitions.moves(triple).items() if to in states) for triple in sorted(triples)]
    return float(np.mean(stays))


def _joined(gmms: Gmms, groups: Sequence[Sequence[int]]) -> Gmms:
    """Kaldi gives a pdf Gaussians by the fourth root of its frames, so their number tells each pdf's share."""
    weights = gmms.weights * np.diff(gmms.offsets)[gmms.owners].astype(np.float64) ** 4
    chosen = []
    for group in groups:
        own = np.concatenate([np.arange(gmms.offsets[pdf], gmms.offsets[pdf + 1]) for pdf in group])
        chosen.append(own if len(group) == 1 else own[np.argsort(-weights[own], kind="stable")[:MAX_JOINED]])
    rows, shares = np.concatenate(chosen), np.concatenate([weights[own] / weights[own].sum() for own in chosen])
    return Gmms(np.cumsum([0, *map(len, chosen)]), shares, gmms.means[rows], gmms.variances[rows])
