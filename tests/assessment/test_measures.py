import numpy as np
import pytest
import scipy.signal
import scipy.stats

from msdasr.assessment.joining import UnmeasurableError, join
from msdasr.assessment.measures import NAMES, measure, statistics
from msdasr.assessment.spectrum import OCTAVE_CENTRES, octave_levels
from msdasr.assessment.timing import timing
from msdasr.corpus.loading import load
from msdasr.text.espeak import speak
from msdasr.text.lexicon import Lexicon


def syllables(*seconds):
    """Buzzes and gaps of these lengths in turn, with half a second of faint noise at either end."""
    gate = np.pad(np.concatenate([np.full(round(16000 * s), 1 - index % 2) for index, s in enumerate(seconds)]), 8000)
    buzz = scipy.signal.sawtooth(2 * np.pi * 125 * np.arange(len(gate)) / 16000)
    return 0.1 * buzz * gate + np.random.default_rng(0).normal(0, 1e-4, len(gate))


def named(*recordings):
    return dict(zip(NAMES, measure(join(recordings)), strict=True))


def test_statistics_match_scipy():
    values = np.random.default_rng(0).gamma(2, size=99)
    expected = values.mean(), values.std(), scipy.stats.kurtosis(values), scipy.stats.skew(values)
    assert statistics(values) == pytest.approx(expected)


@pytest.mark.parametrize("band", range(9))
def test_a_tone_has_its_power_in_its_own_octave(band):
    levels = octave_levels(0.2 * np.sin(2 * np.pi * min(OCTAVE_CENTRES[band], 7000) * np.arange(64000) / 16000))
    assert (levels.argmax(), levels.max()) == pytest.approx((band, 10 * np.log10(0.02)), abs=0.3)


def test_durations_peaks_and_pauses_of_known_syllables():
    recording = syllables(0.2, 0.15, 0.4, 0.6, 0.2, 0.15, 0.4)
    found = named(recording, recording)
    assert len(found) == 28
    assert found["voiced_duration_mean_s"] == pytest.approx(0.3, abs=0.02)
    assert found["voiced_duration_std_s"] == pytest.approx(0.1, abs=0.01)
    assert found["loudness_peaks_per_s"] == pytest.approx(4 / 2.2, rel=0.03)
    rates = {row.name: reading.value for row, reading in timing(join([recording]), [], Lexicon.english()).items()}
    expected = {"pauses_per_minute": 60 / 2.2, "pause_percent": 100 * 0.6 / 2.2, "pause_mean_s": 0.6}
    assert rates == pytest.approx(expected | {"estimated_syllables_per_s": 4 / 1.6}, rel=0.1)


def test_non_speech_holds_none_of_the_speech():
    joined = join([syllables(0.5, 1.0, 0.5)])
    assert joined.non_speech.std() == pytest.approx(1e-4, rel=0.05)
    assert (joined.recorded_seconds, joined.seconds) == pytest.approx((3, 2.1), abs=0.05)


def test_each_recordings_gain_and_surrounding_zeros_change_nothing(clips):
    first, second = map(load, clips[:2])
    changed = named(first / 1000, np.pad(second * 3, 16000), np.zeros(16000))
    assert changed == pytest.approx(named(first, second), rel=1e-3, abs=1e-3)


def test_clipped_speech_gives_finite_values(clips):
    assert np.isfinite(measure(join([np.clip(100 * load(clips[0]), -1, 1)]))).all()


@pytest.mark.parametrize("samples", [np.zeros(16000), np.ones(100), np.random.default_rng(0).normal(size=16000)])
def test_silence_and_room_noise_are_refused(samples):
    with pytest.raises(UnmeasurableError, match="no speech"):
        join([samples])


def test_a_whisper_is_refused():
    spoken = speak("please close the garden gate behind you")
    frequencies, _, spectra = scipy.signal.stft(spoken, nperseg=64)  # too short a window to keep the harmonics
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(spectra.shape))
    whisper = scipy.signal.istft(np.abs(spectra) * frequencies[:, None] * phases)[1]
    with pytest.raises(UnmeasurableError, match="whisper"):
        named(whisper)


def test_a_click_before_the_speech_is_trimmed_away():
    recording = np.concatenate([np.random.default_rng(1).normal(0, 1e-4, 8000), syllables(0.5)])
    recording[2000:2400] += np.random.default_rng(2).normal(0, 0.2, 400)
    assert join([recording]).seconds == pytest.approx(0.6, abs=0.05)
