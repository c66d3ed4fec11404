from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from toy_graphs import DIM, random_model

from msdasr.adaptation.map import map_means
from msdasr.adaptation.mllr import MllrOptions, mllr
from msdasr.adaptation.neighbours import shift_neighbours
from msdasr.adaptation.regression_tree import grow_regression_tree
from msdasr.hmm.stats import Stats


def exact_stats(means, counts):
    return Stats(np.column_stack([counts, counts[:, None] * means, counts[:, None] * (means**2 + 1)]))


@given(st.integers(0, 999), st.integers(1, 4))
def test_mllr_recovers_a_planted_transform_and_leaves_silence_alone(seed, leaves):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    gmms, silent = model.gmms, model.silent_pdfs[model.gmms.owners]
    moved = gmms.means @ (np.eye(DIM) + rng.normal(0, 0.3, (DIM, DIM))) + rng.normal(size=DIM)
    counts = rng.uniform(20, 50, len(moved)) * (rng.random(len(moved)) < 0.5)  # half of them are never seen
    adapted, form = mllr(gmms, exact_stats(moved, counts), grow_regression_tree(model, leaves), MllrOptions())
    assert form == "full"
    np.testing.assert_allclose(adapted.means[~silent], moved[~silent], atol=1e-3)
    np.testing.assert_array_equal(adapted.means[silent], gmms.means[silent])


def test_each_regression_class_gets_its_own_transform():
    model = random_model(np.random.default_rng(0))
    tree, moved = grow_regression_tree(model, 2), model.gmms.means.copy()
    moved[tree.members[1]] += 1
    moved[tree.members[2]] *= 2
    adapted, _ = mllr(model.gmms, exact_stats(moved, np.full(len(moved), 100.0)), tree, MllrOptions())
    np.testing.assert_allclose(adapted.means, moved, atol=1e-3)


@pytest.mark.parametrize(
    ("gaussians", "frames", "form"),
    [(2, 1, "none"), (2, 20, "bias"), (2, 5000, "bias"), (40, 10, "diagonal"), (40, 50, "full")],
)
def test_little_or_repeated_data_step_down(gaussians, frames, form):
    model = random_model(np.random.default_rng(0))
    counts = np.zeros(len(model.gmms.means))
    counts[-gaussians:] = frames
    tree = grow_regression_tree(model, 1)
    adapted, found = mllr(model.gmms, exact_stats(model.gmms.means + 1, counts), tree, MllrOptions())
    assert found == form
    np.testing.assert_allclose((adapted.means - model.gmms.means)[tree.members[0]], float(form != "none"), atol=1e-3)


def test_priors_count_as_frames():
    model = random_model(np.random.default_rng(0))
    counts = np.zeros(len(model.gmms.means))
    counts[-1] = 30
    stats = exact_stats(model.gmms.means + 1, counts)
    biased, _ = mllr(model.gmms, stats, grow_regression_tree(model, 1), MllrOptions(bias_prior=10))
    for adapted in biased, map_means(model.gmms, stats, 10):
        np.testing.assert_allclose(adapted.means[-1] - model.gmms.means[-1], 0.75, atol=1e-4)


def test_neighbours_move_as_a_gaussian_process_predicts():
    rng = np.random.default_rng(0)
    model = random_model(rng)
    model = replace(model, gmms=model.gmms.collapsed)
    speech = ~model.silent_pdfs
    counts, shifts = (
        rng.uniform(1, 9, len(speech)) * (rng.random(len(speech)) < 0.3),
        rng.normal(size=(len(speech), DIM)),
    )
    adapted = shift_neighbours(model.gmms, exact_stats(model.gmms.means + shifts, counts), model, 8.0, 0.2)
    centres, seen = model.gmms.standard_centres, speech & (counts > 0)
    oracle = GaussianProcessRegressor(
        RBF(np.sqrt(0.2 * centres.var(axis=0).sum())), alpha=8 / counts[seen], optimizer=None
    )
    expected = oracle.fit(centres[seen], shifts[seen]).predict(centres) * speech[:, None]
    np.testing.assert_allclose(adapted.means - model.gmms.means, expected, atol=2e-3)
