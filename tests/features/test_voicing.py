import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msdasr.audio.samples import read_audio
from msdasr.features.voicing import pitch, voiced_frames


def buzz(hertz, seconds):
    phase = 2 * np.pi * hertz * np.arange(int(16000 * seconds)) / 16000
    return sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 8))


@given(st.floats(80, 500), st.floats(1e-4, 1))
def test_pitch_of_a_buzz_at_any_gain(hertz, gain):
    assert pitch(gain * buzz(hertz, 0.3))[3:-3] == pytest.approx(hertz, rel=0.01)


def test_voicing_starts_and_ends_with_the_buzz():
    noise = np.random.default_rng(0).normal(0, 0.3, 8000)
    voiced = np.flatnonzero(voiced_frames(np.concatenate([noise, buzz(150, 0.5), np.zeros(8000)])))
    assert (voiced[0], voiced[-1], len(voiced)) == pytest.approx((50, 99, 50), abs=2)


@pytest.mark.parametrize("length", [0, 100, 160, 16000])
def test_zeros_are_unvoiced(length):
    assert pitch(np.zeros(length)).tolist() == [0] * (length // 160)


@pytest.mark.parametrize("folder", ["torgo", "librispeech"])
def test_decisions_agree_with_praat_on_real_speech(real_data, folder):
    paths = sorted((real_data / folder).rglob("*.opus"))
    differences = []
    for path in paths[:: len(paths) // 12]:
        samples = read_audio(path)
        praat = parselmouth.Sound(samples.astype(float), 16000).to_pitch_ac(0.01)
        ours = voiced_frames(samples)[(praat.xs() * 100).astype(int)]
        differences.append(np.mean(ours != (praat.selected_array["frequency"] > 0)))
    assert np.median(differences) < 0.05
