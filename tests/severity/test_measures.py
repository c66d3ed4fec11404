import numpy as np
import pytest
import scipy.signal
import scipy.stats

from msdasr.errors import MsdasrError
from msdasr.severity.measures import NAMES, ClipMeasures, measure_clip, pool


def word(voiced, pole=0.9, seed=0):
    """Half a second of a one-pole filter, driven by pulses or by noise, between stretches of faint noise."""
    rng = np.random.default_rng(seed)
    source = (np.arange(8000) % 128 == 0) - 1 / 128 if voiced else rng.normal(size=8000)
    sound = scipy.signal.lfilter([1], [1, -pole], source)
    return (np.pad(0.05 * sound / sound.std(), 6000) + rng.normal(0, 1e-5, 20000)).astype(np.float32)


def measures(*clips):
    return dict(zip(NAMES, pool([measure_clip(clip) for clip in clips], [], []), strict=True))


def test_pooled_sums_give_scipys_statistics_of_the_joined_frames():
    rng = np.random.default_rng(0)
    frames = [rng.gamma(2, size=(count, 6)) * [1, 1, 1, 3000, 0.01, 1] for count in (30, 80, 1)]
    loglikes = [rng.gumbel(-90, 5, count) for count in (30, 80, 1)]
    clips = [ClipMeasures(np.stack([(part**power).sum(axis=0) for power in range(5)])) for part in frames]
    voiced, error, error_zcr, rolloff, ratio, zcr = np.concatenate(frames).T
    kurtoses = [scipy.stats.kurtosis(values) for values in (np.concatenate(loglikes), ratio, error_zcr)]
    plain = [200 / 3, 100 * voiced.mean(), error.mean(), rolloff.std(), error.std(), error_zcr.mean()]
    assert pool(clips, loglikes, [True, False, True]) == pytest.approx([*plain, *kurtoses, scipy.stats.skew(zcr)])


def test_filtered_noise_has_a_white_residual_of_known_size():
    found = measures(word(voiced=False, pole=0.6))
    assert found["lp_residual_mean"] == pytest.approx(np.sqrt(2 / np.pi * (1 - 0.6**2)), rel=0.15)
    assert found["lp_residual_zcr"] == pytest.approx(0.5, abs=0.03)
    assert found["voiced_percent"] == 0


def test_voicing_is_counted_over_speech_frames_alone():
    assert measures(word(voiced=True))["voiced_percent"] > 85
    assert measures(word(voiced=True), word(voiced=False, pole=0.6))["voiced_percent"] == pytest.approx(50, abs=8)


def test_gain_changes_nothing():
    clip = word(voiced=True)
    assert measures(clip / 32) == pytest.approx(measures(clip), rel=1e-3, nan_ok=True)


def test_only_the_recognizers_measures_are_missing_without_it():
    found = measures(word(voiced=True), np.zeros(16000, np.float32))
    assert {name for name, value in found.items() if not np.isfinite(value)} == {
        "word_recognition_rate",
        "loglike_kurtosis",
    }


@pytest.mark.parametrize("lengths", [[], [16000], [100]])
def test_no_speech_is_refused(lengths):
    with pytest.raises(MsdasrError, match="no speech"):
        measures(*(np.zeros(length, np.float32) for length in lengths))
