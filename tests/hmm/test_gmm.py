import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.stats import accumulate, aligned_scores
from msdasr.hmm.update import allocate, reestimate, split


def random_gmms(rng, dim, sizes):
    weights = np.concatenate([rng.dirichlet(np.ones(size) * 5) for size in sizes])
    shape = len(weights), dim
    return Gmms(np.cumsum([0, *sizes]), weights, rng.normal(0, 2, shape), rng.uniform(0.3, 3, shape))


def each_gaussian(gmms, frames):
    return np.log(gmms.weights) + norm.logpdf(frames[:, None], gmms.means, np.sqrt(gmms.variances)).sum(axis=2)


cases = given(
    st.integers(0, 999), st.integers(1, 45), st.lists(st.integers(1, 20), min_size=1, max_size=4), st.integers(1, 70)
)


@cases
def test_likelihoods_and_statistics_match_their_closed_forms(seed, dim, sizes, count):
    rng = np.random.default_rng(seed)
    gmms, frames = random_gmms(rng, dim, sizes), rng.normal(0, 2, (count, dim)).astype(np.float32)
    parts = each_gaussian(gmms, frames.astype(float))
    expected = np.column_stack([logsumexp(parts[:, gmms.owners == pdf], axis=1) for pdf in range(len(sizes))])
    np.testing.assert_allclose(gmms.log_likelihoods(frames), expected, rtol=2e-5, atol=2e-4)

    pdfs, weights = rng.integers(len(sizes), size=count), rng.random(count)
    np.testing.assert_allclose(aligned_scores(gmms, frames, pdfs), expected[range(count), pdfs], rtol=2e-5, atol=2e-4)
    posteriors = softmax(np.where(gmms.owners == pdfs[:, None], parts, -np.inf), axis=1) * weights[:, None]
    moments = posteriors.T @ np.column_stack([np.ones(count), frames, frames**2])
    np.testing.assert_allclose(accumulate(gmms, frames, pdfs, weights).moments, moments, rtol=2e-3, atol=2e-2)


@cases
def test_em_never_lowers_the_likelihood(seed, dim, sizes, count):
    rng = np.random.default_rng(seed)
    gmms, frames = random_gmms(rng, dim, sizes), rng.normal(0, 2, (20 * count, dim))
    pdfs = rng.integers(len(sizes), size=len(frames))
    before = accumulate(gmms, frames, pdfs)
    after = accumulate(reestimate(gmms, before, np.full(dim, 1e-3)), frames, pdfs)
    assert after.log_likelihood >= before.log_likelihood - 1e-2


def test_an_unused_pdf_keeps_its_values_and_equal_frames_are_floored():
    gmms = random_gmms(np.random.default_rng(0), 3, [8, 2])
    new = gmms
    for _ in range(5):
        new = reestimate(new, accumulate(new, np.ones((5, 3)), np.zeros(5, int)), np.full(3, 0.01))
    for name in "weights", "means", "variances":
        assert np.isfinite(getattr(new, name)).all()
        np.testing.assert_allclose(getattr(new, name)[8:], getattr(gmms, name)[8:], rtol=1e-6)
    assert new.variances.min() == pytest.approx(0.01)
    assert np.isfinite(new.log_likelihoods(np.full((1, 3), 50.0))).all()


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=6), st.integers(6, 200))
def test_splitting_reaches_the_allocation_and_keeps_each_mean(occupancy, total):
    rng, occupancy = np.random.default_rng(0), np.array(occupancy, float)
    gmms, targets = random_gmms(rng, 4, [1] * len(occupancy)), allocate(occupancy, total, 0.25)
    assert targets.sum() <= total
    assert (targets <= np.maximum(1, occupancy / 20)).all()
    grown = split(gmms, targets, rng)
    assert np.diff(grown.offsets).tolist() == targets.tolist()
    np.testing.assert_allclose(grown.centres, gmms.means, atol=1e-4)
