"""``final.mdl``: a transition model, then a diagonal GMM for each pdf."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from msdasr.hmm.gmm import Gmms
from msdasr.kaldi.binary import Writer, reading
from msdasr.kaldi.transitions import Transitions


def write_mdl(path: Path, transitions: Transitions, gmms: Gmms) -> None:
    out = Writer()
    transitions.write(out)
    out.put("<DIMENSION>", gmms.dim, "<NUMPDFS>", gmms.num_pdfs)
    means, variances = gmms.means.astype(np.float64), gmms.variances.astype(np.float64)
    constants = np.log(gmms.weights) - 0.5 * np.sum(np.log(2 * np.pi * variances) + means**2 / variances, axis=1)
    for own in (slice(*ends) for ends in pairwise(gmms.offsets)):
        out.put("<DiagGMM>", "<GCONSTS>", constants[own], "<WEIGHTS>", gmms.weights[own])
        out.put("<MEANS_INVVARS>", means[own] / variances[own], "<INV_VARS>", 1 / variances[own], "</DiagGMM>")
    out.save(path)


def read_mdl(path: Path) -> tuple[Transitions, Gmms]:
    with reading(path, "GMM model", "gmm-copy") as source:
        transitions = Transitions.read(source)
        source.expect("<DIMENSION>")
        dim, mixtures = source.integer(), []
        source.expect("<NUMPDFS>")
        for _ in range(source.integer()):
            source.expect("<DiagGMM>")
            parts = {}
            while (name := source.token()) != "</DiagGMM>":
                parts[name] = source.array()
            mixtures.append((parts["<WEIGHTS>"], parts["<MEANS_INVVARS>"], parts["<INV_VARS>"]))
        weights, scaled_means, precisions = map(np.concatenate, zip(*mixtures, strict=True))
        if not scaled_means.shape == precisions.shape == (len(weights), dim):
            raise ValueError("its mixtures differ in size")
        if not (np.isfinite(scaled_means).all() and (precisions > 0).all() and (weights > 0).all()):
            raise ValueError("a mean, variance or weight is out of range")
        if not all(0 <= pdf < len(mixtures) for _, _, pdf in transitions.triples):
            raise ValueError("a transition names a pdf that it lacks")
        offsets = np.cumsum([0, *(len(mixture[0]) for mixture in mixtures)])
        return transitions, Gmms(offsets, weights, scaled_means / precisions, 1 / precisions)
