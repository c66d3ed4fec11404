import numpy as np
import parselmouth
import pytest
import scipy.signal

from msdasr.assessment.formants import formants
from msdasr.audio.samples import read_audio
from msdasr.features.voicing import voiced_frames


def vowel(f1, f2, f0):
    """Pulses with a falling spectrum, through a tube's resonances with the first two moved."""
    sound = scipy.signal.lfilter([1], [1, -0.97], np.arange(8000) % round(16000 / f0) == 0)
    for hertz, bandwidth in zip((f1, f2, 2900, 3700, 4700, 5900, 7000), (70, 90, 130, 180, 220, 300, 400), strict=True):
        pole = np.exp(np.pi * (-bandwidth + 2j * hertz) / 16000)
        sound = scipy.signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    return (sound - sound.mean()) / sound.std()


@pytest.mark.parametrize(("f0", "tolerance"), [(100, 0.05), (140, 0.1), (200, 0.1)])
@pytest.mark.parametrize("known", [(300, 2300), (400, 2000), (550, 1800), (750, 1150), (570, 850), (370, 950)])
def test_synthetic_vowels(known, f0, tolerance):
    if abs(known[0] / f0 - round(known[0] / f0)) > 0.45:
        tolerance = 0.2  # a formant midway between two harmonics is drawn to the stronger one
    tracks = formants(vowel(*known, f0), np.ones(50, bool))
    assert np.median(tracks, axis=0) == pytest.approx(known, rel=tolerance)


@pytest.mark.parametrize("folder", ["torgo", "librispeech"])
def test_real_speech_against_praat(real_data, folder):
    paths = sorted((real_data / folder).rglob("*.opus"))
    errors = []
    for path in paths[:: len(paths) // 8]:
        samples = read_audio(path)
        praat, voiced = parselmouth.Sound(samples.astype(float), 16000).to_formant_burg(0.01), voiced_frames(samples)
        expected = [[praat.get_value_at_time(n, (i + 0.5) / 100) for n in (1, 2)] for i in np.flatnonzero(voiced)]
        errors.extend(np.abs(formants(samples, voiced)[voiced] / np.reshape(expected, (-1, 2)) - 1))
    assert np.nanmedian(errors, axis=0).max() < 0.02
