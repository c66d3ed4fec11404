import re
from pathlib import Path

import numpy as np
import pytest
import soxr
from planted import FORMANTS, in_room, syllables, vowel
from voices import said

from msdasr.assessment import praat
from msdasr.assessment.clinical import measure_tasks
from msdasr.assessment.tasks import task_of
from msdasr.audio.samples import RATE, read_audio
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.text.lexicon import Lexicon

parselmouth = pytest.importorskip("parselmouth")


def clip(task="", text="", name="x", **columns):
    return Utterance(name, Path(name), text, columns={"task": task, **columns})


def measured(clips):
    """Values and reasons, by column name."""
    result = measure_tasks(clips, {}, Lexicon.english(), intervals=False)
    return {key.name: value for key, value in (result.values | result.withheld).items()}


def held(sound, noise_db=-55):
    return measured({clip("vowel"): in_room(sound, noise_db)})


@pytest.mark.parametrize("f0", [62, 120, 240, 650])
def test_the_pitch_range_follows_the_voice(f0):
    found = held(vowel(f0=f0, seconds=1.5))
    assert found["vowel_f0_hz"] == pytest.approx(f0, rel=0.01)
    assert found["vowel_f0_range_st"] < 0.2
    assert found["vowel_phonation_s"] == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize(
    ("planted", "value", "name", "margin"),
    [
        ("jitter", 0.5, "jitter_percent", 0.1),
        ("jitter", 2.0, "jitter_percent", 0.4),
        ("shimmer", 3.0, "shimmer_percent", 0.5),
        ("shimmer", 10.0, "shimmer_percent", 1.5),
        ("hnr", 10.0, "hnr_db", 1.5),
        ("hnr", 25.0, "hnr_db", 1.5),
        ("vibrato", 0.5, "f0_tremor_st", 0.07),
        ("vibrato", 0.5, "f0_sd_st", 0.07),
    ],
)
def test_a_planted_value_is_recovered(planted, value, name, margin):
    assert held(vowel(**{planted: value}))[f"vowel_{name}"] == pytest.approx(value, abs=margin)


def test_loudness_variation_and_tremor_are_those_planted():
    sound = vowel(seconds=3)
    swing = 3 * np.sqrt(2) * np.sin(2 * np.pi * 4 * np.arange(len(sound)) / RATE)
    found = held(sound * 10 ** (swing / 20))
    assert (found["vowel_loudness_sd_db"], found["vowel_loudness_tremor_db"]) == pytest.approx((3, 3), abs=0.4)


def test_the_vowel_space_is_the_planted_triangle():
    found = measured({clip(name=kind, vowel=kind): in_room(vowel(kind, 100, 0.8)) for kind in FORMANTS})
    (a1, a2), (i1, i2), (u1, u2) = FORMANTS.values()
    area = abs(i1 * (a2 - u2) + a1 * (u2 - i2) + u1 * (i2 - a2)) / 2e6
    assert found["vowel_space_khz2"] == pytest.approx(area, rel=0.1)


@pytest.mark.parametrize(("rate", "irregularity"), [(1.5, 0), (3, 20), (6, 0), (6, 10), (8, 5)])
def test_planted_repetition_is_recovered(rate, irregularity):
    found = measured({clip("ddk"): in_room(syllables(rate, irregularity=irregularity), -30)})
    assert found["ddk_syllables_per_s"] == pytest.approx(rate, rel=0.03)
    assert found["ddk_irregularity_percent"] == pytest.approx(irregularity, abs=2)


def test_a_breath_between_runs_of_syllables_is_not_an_interval():
    found = measured({clip("ddk"): np.tile(in_room(syllables(5, 9)), 2)})
    assert found["ddk_syllables_per_s"] == pytest.approx(5, rel=0.03)


def test_what_the_audio_cannot_support_is_withheld_with_the_reason():
    noisy, clipped = held(vowel(), -15), measured({clip("vowel"): np.clip(30 * in_room(vowel()), -1, 1)})
    assert "noise" in noisy["vowel_jitter_percent"] and noisy["vowel_f0_hz"] == pytest.approx(120, rel=0.01)
    assert "clipped" in clipped["vowel_shimmer_percent"]
    telephone = soxr.resample(soxr.resample(in_room(vowel(hnr=25)), RATE, 8000), 8000, RATE)
    assert "telephone" in measured({clip("vowel"): telephone})["vowel_cpps_db"]
    assert "voiced" in held(0.05 * np.random.default_rng(0).normal(size=RATE))["vowel_f0_hz"]
    assert "fewer than 6" in measured({clip("ddk"): in_room(vowel())})["ddk_syllables_per_s"]


def test_without_praat_the_rest_is_still_measured(monkeypatch):
    monkeypatch.setattr(praat, "INSTALLED", False)
    found = measured({clip("vowel"): in_room(vowel()), clip("ddk", name="y"): in_room(syllables(5))})
    assert "pip install" in found["vowel_hnr_db"] and found["ddk_syllables_per_s"] == pytest.approx(5, rel=0.03)


def test_rates_count_the_prompt_and_keep_words_apart_from_sentences():
    sentence = in_room(np.concatenate([vowel(seconds=2), np.zeros(RATE), vowel(seconds=2)]))
    found = measured({clip(text="open the window for me please"): sentence, clip(text="water"): in_room(vowel())})
    assert found["sentences_syllables_per_s"] == pytest.approx(8 / 4, rel=0.07)
    assert found["sentences_words_per_minute"] == pytest.approx(6 * 60 / 5, rel=0.07)
    assert found["sentences_pause_mean_s"] == pytest.approx(1, abs=0.1)
    assert found["words_syllables_per_s"] == pytest.approx(1, rel=0.1)
    assert "sentences_words_per_minute" not in measured({clip(): said("open the window")})


def test_a_weak_stretch_of_voice_is_no_pause():
    fading = vowel(seconds=3)
    fading[RATE : 2 * RATE] *= 0.08
    assert measured({clip(text="all year"): in_room(fading, -32)})["sentences_pause_percent"] == 0


def test_hum_between_the_words_is_no_pitch():
    sound = in_room(np.pad(vowel(f0=200, seconds=1), RATE))
    found = measured({clip(text="all year"): sound + 0.008 * np.sin(2 * np.pi * 60 * np.arange(len(sound)) / RATE)})
    assert found["sentences_f0_hz"] == pytest.approx(200, rel=0.02) and found["sentences_f0_sd_st"] < 1


def test_tasks_as_typed():
    assert [task_of(clip(typed)) for typed in ("Vowels", " DDK", "word", "")] == ["vowel", "ddk", "words", "sentences"]
    with pytest.raises(MsdasrError, match="vowel, ddk, words, sentences"):
        task_of(clip("song"))


@pytest.mark.parametrize("name", ["als020_a", "als048_i", "control002_a"])
def test_real_vowels_get_the_numbers_of_praats_voice_report_at_its_standard_settings(real_data, name):
    path, call = real_data / "als" / f"{name}.flac", parselmouth.praat.call
    sound = parselmouth.Sound(str(path))
    pitch = sound.to_pitch_cc()
    pulses = call([sound, pitch], "To PointProcess (cc)")
    report = call([sound, pitch, pulses], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)
    lines = {
        "f0_hz": "Median pitch",
        "jitter_percent": "Jitter (local)",
        "jitter_ppq5_percent": "Jitter (ppq5)",
        "shimmer_percent": "Shimmer (local)",
        "shimmer_apq11_percent": "Shimmer (apq11)",
    }
    expected = {ours: float(re.search(rf"{re.escape(line)}: ([\d.]+)", report)[1]) for ours, line in lines.items()}
    expected["hnr_db"] = call(sound.to_harmonicity_cc(), "Get mean", 0, 0)
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    settings = "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
    expected["cpps_db"] = call(cepstrogram, "Get CPPS", *settings)
    found = measured({clip("vowel"): read_audio(path)})
    assert {ours: found[f"vowel_{ours}"] for ours in expected} == pytest.approx(expected, rel=0.05)
