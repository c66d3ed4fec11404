import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from msdasr.features.lpc import lpc, residual, resonances


@given(st.integers(0, 1000), st.integers(1, 20))
def test_filters_and_residuals_match_scipy(seed, order):
    frames = scipy.signal.lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(size=(3, 200)))
    filters = lpc(frames, order)
    for frame, found, error in zip(frames, filters, residual(frames, filters), strict=True):
        lags = np.correlate(frame, frame, "full")[199 : 200 + order]
        assert -found[1:] == pytest.approx(scipy.linalg.solve_toeplitz(lags[:-1], lags[1:]), abs=1e-6)
        assert error == pytest.approx(scipy.signal.lfilter(found, [1], frame)[order:])


def test_resonances_are_the_pole_pairs_in_order():
    pairs = np.exp(np.pi * (-np.array([120, 60]) + 2j * np.array([2000, 500])) / 16000)
    hertz, bandwidth = resonances(np.poly([*pairs, *pairs.conj(), 0.5, -0.5]).real[None], 16000)
    assert hertz[0] == pytest.approx([500, 2000, np.nan], nan_ok=True)
    assert bandwidth[0, :2] == pytest.approx([60, 120])


def test_zeros_and_a_pure_tone_give_stable_filters():
    filters = lpc(np.stack([np.zeros(400), np.sin(np.arange(400) * 0.3) * np.hanning(400)]), 16)
    assert filters[0] == pytest.approx(np.eye(17)[0])
    assert np.abs(np.roots(filters[1])).max() < 1
