"""Random acoustic models and phone graphs, and brute force over them."""

import numpy as np

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.graph import EMPTY, GraphBuilder
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.topology import SILENCE, STATES, PhoneSet
from msdasr.hmm.tree import LEAF, Tree

PHONES = PhoneSet(("a", "b"))
DIM = 3


def random_model(rng):
    """Each state of a speech phone asks two random questions. Silence asks none."""
    nodes, pdfs = [], iter(range(1000))

    def grow(depth):
        question = (rng.integers(3), rng.integers(8), grow(depth - 1), grow(depth - 1)) if depth else None
        nodes.append(question or (LEAF, next(pdfs), 0, 0))
        return len(nodes) - 1

    roots = [grow(0 if unit < STATES else 2) for unit in range(len(PHONES) * STATES)]
    tree = Tree(np.array(roots, np.int32), np.array(nodes, np.int32), rng.random((8, len(PHONES))) < 0.5)
    size = 2 * tree.num_pdfs
    gmms = Gmms(
        np.arange(0, size + 1, 2), np.full(size, 0.5), rng.normal(size=(size, DIM)), rng.uniform(0.5, 2, (size, DIM))
    )
    return AcousticModel(PHONES, tree, gmms, rng.uniform(0.2, 0.8, tree.num_pdfs))


def random_graph(rng, states=4, arcs=9):
    """With cycles, parallel arcs, labels, and arcs without a phone."""
    builder = GraphBuilder()
    for state in range(states - 1):
        builder.arc(state, int(rng.integers(len(PHONES))), weight=-rng.random())
    for label in range(arcs):
        source, target = rng.integers(states, size=2).tolist()
        phone = EMPTY if source < target and rng.random() < 0.5 else int(rng.integers(len(PHONES)))
        builder.arc(source, phone, to=target, label=label if rng.random() < 0.7 else EMPTY, weight=rng.normal())
    return builder.build([1, states - 1])


def phone_paths(graph, limit):
    """Every accepted path of at most ``limit`` phones, as (phones, labels, weight, final state)."""
    leaving = {}
    for (source, *rest), weight in zip(graph.arcs.tolist(), graph.weights.tolist(), strict=True):
        leaving.setdefault(source, []).append((*rest, weight))
    pending = [((), (), 0.0, 0)]
    while pending:
        phones, labels, total, state = path = pending.pop()
        if graph.final[state]:
            yield path
        for target, phone, label, weight in leaving.get(state, ()):
            if len(longer := phones + (phone,) * (phone != EMPTY)) <= limit:
                pending.append((longer, labels + (label,) * (label != EMPTY), total + weight, target))


def pdfs_of(tree, phones):
    padded = np.repeat([SILENCE, *phones, SILENCE], STATES)
    units = padded[STATES:-STATES] * STATES + np.tile(np.arange(STATES), len(phones))
    return tuple(tree.pdfs(padded[: -2 * STATES], units, padded[2 * STATES :]).tolist())
