import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from msdasr.assessment.sparsity import chi_shape, sparsity
from msdasr.assessment.spectrum import spectrogram


@given(st.floats(0.1, 20), st.floats(1e-3, 1e3), st.integers(0, 100))
def test_shape_recovers_known_values_and_matches_scipys_fit(shape, scale, seed):
    magnitudes = scipy.stats.chi.rvs(2 * shape, scale=scale, size=20000, random_state=seed)
    assert chi_shape(magnitudes**2) == pytest.approx(shape, rel=0.04)
    assert chi_shape(magnitudes**2) == pytest.approx(scipy.stats.gamma.fit(magnitudes**2, floc=0)[0], rel=1e-6)


def test_shape_is_half_the_degrees_of_freedom_of_scipys_chi_fit():
    magnitudes = scipy.stats.chi.rvs(0.8, size=2000, random_state=0)
    assert chi_shape(magnitudes**2) == pytest.approx(scipy.stats.chi.fit(magnitudes, floc=0)[0] / 2, rel=1e-3)


def test_white_noise_has_shape_one_and_gating_it_lowers_only_the_temporal_shape():
    noise = np.random.default_rng(0).normal(size=64000)
    assert [shapes.mean() for shapes in sparsity(spectrogram(noise))] == pytest.approx([1, 1], abs=0.03)
    spectral, temporal = sparsity(spectrogram(noise * np.repeat([1, 0.03] * 4, 8000)))
    assert spectral.mean() == pytest.approx(1, abs=0.03)
    assert temporal.mean() < 0.3


def test_digital_silence_is_left_out():
    noise = np.random.default_rng(0).normal(size=64000)
    assert sparsity(spectrogram(np.pad(noise, 32000)))[1].mean() == pytest.approx(1, abs=0.1)


def test_mains_hum_leaves_the_temporal_shapes_alone():
    noise = np.random.default_rng(0).normal(size=64000)
    hum = np.sin(2 * np.pi * 50 * np.arange(64000) / 16000)
    assert sparsity(spectrogram(noise + hum))[1].max() < 1.3
