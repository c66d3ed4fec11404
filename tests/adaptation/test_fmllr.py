import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from msdasr.adaptation.fmllr import Objective, mllt

DIM = 5


def gaussians(rng, count=30):
    return rng.normal(0, 2, (count, DIM)), rng.uniform(0.2, 3, (count, DIM))


@given(st.integers(0, 1000))
def test_a_distortion_is_undone_and_the_prior_alone_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    (means, variances), classes = gaussians(rng), rng.integers(30, size=5000)
    frames = rng.normal(means[classes], np.sqrt(variances[classes]))
    distorted = frames @ (np.eye(DIM) + rng.normal(0, 0.15, (DIM, DIM))) + rng.normal(size=DIM)
    assert np.abs(Objective.of(distorted, means[classes], variances[classes]).best()(distorted) - frames).mean() < 0.1
    np.testing.assert_allclose(Objective.expected(means, variances).best()(frames), frames, atol=1e-4)


def test_mllt_finds_the_axes_along_which_the_classes_are_diagonal():
    rng = np.random.default_rng(0)
    (means, variances), classes = gaussians(rng), rng.integers(30, size=20_000)
    turn = np.linalg.qr(rng.normal(size=(DIM, DIM)))[0]
    both = np.abs(turn @ mllt(rng.normal(means[classes], np.sqrt(variances[classes])) @ turn, classes))
    assert (both.max(axis=0) > 0.97 * np.linalg.norm(both, axis=0)).all()
