"""Classes of Gaussians that share an MLLR transform."""

from dataclasses import dataclass

import numpy as np

from msdasr.hmm.model import AcousticModel


@dataclass(frozen=True, eq=False)
class RegressionTree:
    """Node 0 holds every speech Gaussian. Silence is in no node, so a speaker's transform never learns the room."""

    members: list[np.ndarray]  # the Gaussians of each node; a parent comes before its children
    parents: list[int]  # -1 for the root


def grow_regression_tree(model: AcousticModel, leaves: int) -> RegressionTree:
    """Halve the leaf with most scatter by two-means, until there are ``leaves``. A mixture stays in one class."""
    gmms = model.gmms
    centres = gmms.standard_centres
    nodes, parents = [np.flatnonzero(~model.silent_pdfs)], [-1]
    scatter = {0: 1.0}
    while len(scatter) < leaves and max(scatter.values()) > 0:
        node = max(scatter, key=lambda leaf: scatter[leaf])
        side = _two_means(centres[nodes[node]])
        if side.all() or not side.any():
            scatter[node] = 0.0
            continue
        del scatter[node]
        for half in nodes[node][side], nodes[node][~side]:
            scatter[len(nodes)] = float(centres[half].var(axis=0).sum() * len(half))
            nodes.append(half)
            parents.append(node)
    return RegressionTree([np.flatnonzero(np.isin(gmms.owners, pdfs, kind="table")) for pdfs in nodes], parents)


def _two_means(points: np.ndarray) -> np.ndarray:
    """Starts from the principal axis, so no seed is needed."""
    points = points - points.mean(axis=0)
    side = points @ np.linalg.eigh(points.T @ points)[1][:, -1] > 0
    for _ in range(5):
        if side.all() or not side.any():
            break
        a, b = points[side].mean(axis=0), points[~side].mean(axis=0)
        side = points @ (a - b) > (a @ a - b @ b) / 2
    return side
