import numpy as np
import pytest
from voices import room, said

from msdasr.audio import activity, augment
from msdasr.audio.samples import RATE
from msdasr.features.front_end import FrontEnd, analyse
from msdasr.settings import read_settings
from msdasr.text import espeak

FRONT_END = read_settings("mfcc").front_end


def test_level_and_digital_zeros_do_not_change_the_frames():
    word = said("water")
    frames = analyse([FRONT_END], word).frames[FRONT_END.name]
    for changed in word / 10**1.5, np.pad(word, RATE):
        np.testing.assert_allclose(analyse([FRONT_END], changed).frames[FRONT_END.name], frames, atol=0.02)


@pytest.mark.parametrize("samples", [np.zeros(RATE, "f"), room(1.0), room(0.05), np.zeros(0, "f")])
def test_no_speech_is_found_in_zeros_or_room_noise(samples):
    assert not analyse([FrontEnd("encoder", encoder="never loaded")], samples).has_speech
    assert np.isfinite(analyse([FRONT_END], samples, even_silent=True).frames[FRONT_END.name]).all()


def test_clatter_is_no_speech_but_a_whisper_or_a_faint_voice_is():
    clatter, word = room(1.0), said("water")
    for at in 2000, 6000, 11000:
        clatter[at : at + 900] += np.diff(room(0.1, at, level=0.2))[:900] * np.exp(-np.arange(900) / 150)
    whisper = np.pad(espeak.speak("water", voice="en-us+whisper"), RATE // 2)
    assert activity.has_speech(clatter)
    assert not analyse([FRONT_END], clatter).has_speech
    for samples in whisper + room(len(whisper) / RATE)[: len(whisper)], word + room(len(word) / RATE, level=0.02):
        assert analyse([FRONT_END], samples).has_speech


def test_a_tightly_cut_word_is_given_room_unless_its_times_are_wanted():
    word = said("water")
    tight = word[slice(*activity.sound_span(word, margin=0))]
    assert analyse([FRONT_END], tight).start == -0.25
    assert analyse([FRONT_END], tight, as_recorded=True).start == 0
    assert analyse([FRONT_END], word).start > 0


def test_a_loud_knock_does_not_trim_weak_speech_away():
    samples = np.concatenate([said("water") / 20 + room(len(said("water")) / RATE, level=3e-4), room(2.0, level=3e-4)])
    samples[-4000:-2500] = room(1500 / RATE, level=0.3)
    assert activity.sound_span(samples, margin=0.3)[0] < RATE // 2


def test_stretching_keeps_the_pitch():
    tone = np.sign(np.sin(2 * np.pi * 140 * np.arange(RATE) / RATE)).astype(np.float32) / 4
    slow = augment.stretch(tone, np.array([0, RATE // 2, RATE]), np.array([3.0, 1.0]))
    assert len(slow) == 2 * RATE
    spectrum = np.abs(np.fft.rfft(slow))
    assert spectrum.argmax() / 2 == pytest.approx(140, abs=2)
