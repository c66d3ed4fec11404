import numpy as np
import pytest
import scipy.signal
from planted import in_room, vowel

from msdasr.assessment import AssessmentModel, features, train
from msdasr.assessment.feature_sets import feature_set
from msdasr.assessment.joining import join
from msdasr.audio.samples import write_wav
from msdasr.corpus.loading import load
from msdasr.corpus.records import Utterance
from msdasr.whisper import encoder


@pytest.fixture
def level_encoder(monkeypatch):
    """Stands in for the pretrained encoder: the mean square of each 20 ms, and its peak."""

    def encode(samples, adapter):
        frames = samples[: len(samples) // 320 * 320].reshape(-1, 320)
        return np.column_stack([np.mean(frames**2, axis=1), np.abs(frames).max(axis=1)])

    monkeypatch.setattr(encoder, "load_encoder", lambda name, layers: encode)


def test_encoder_frames_are_pooled_over_speech_alone(level_encoder, clips):
    pooled = feature_set("encoder")
    joined = join(map(load, clips[-2:]))
    assert np.mean(joined.samples**2) < 0.9
    assert pooled.names[0].endswith("_mean0")
    assert pooled.measure(joined, {})[0] == pytest.approx(1, abs=0.03)


def test_a_saved_model_knows_its_feature_set(level_encoder, clips, tmp_path):
    train(features([*clips[:4], *clips[-4:]], "encoder")).save(tmp_path / "model")
    assert AssessmentModel.load(tmp_path / "model").feature_set == "encoder"


def held(folder, speaker, kind, sound, group=""):
    write_wav(path := folder / f"{speaker}-{kind}.wav", in_room(sound))
    return Utterance(path.stem, path, speaker=speaker, group=group, columns={"vowel": kind})


def test_the_voice_measures_train_a_model_that_takes_them_from_new_recordings(tmp_path):
    def speaker(n, rough):
        sound = vowel(jitter=0.3 + 2 * rough, hnr=25 - 12 * rough, seconds=3.2, seed=n)
        return held(tmp_path, f"s{n}", "a", sound, "rough" if rough else "Control")

    table = features([speaker(n, n % 2) for n in range(6)], "voice")
    assert "vowel_jitter_percent" in table.names and not any(name.startswith("ddk") for name in table.names)
    train(table).save(tmp_path / "model")
    model = AssessmentModel.load(tmp_path / "model")
    new = features([speaker(6, 0), speaker(7, 1)], model.feature_set)
    assert list(model.classifier.predict(new.values)) == ["Control", "rough"]


def test_the_contrast_of_vowels_ignores_the_microphone_and_needs_both(tmp_path):
    sounds = {kind: vowel(kind, hnr=25, seconds=1) for kind in "ai"}
    clips = [held(tmp_path, "plain", kind, sound) for kind, sound in sounds.items()]
    clips += [held(tmp_path, "thin", kind, scipy.signal.lfilter([1, -0.7], 1, s)) for kind, s in sounds.items()]
    clips += [held(tmp_path, "same", kind, sounds["a"]) for kind in "ai"] + [held(tmp_path, "one", "a", sounds["a"])]
    table = features(clips, "contrast")
    plain, same, thin = table.values[:, -1]
    assert thin == pytest.approx(plain, rel=0.1) and same < plain / 10 and "/i/" in table.refused["one"]
