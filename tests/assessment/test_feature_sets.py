import numpy as np
import pytest

from msdasr.assessment import AssessmentModel, features, train
from msdasr.assessment.feature_sets import feature_set
from msdasr.assessment.joining import join
from msdasr.corpus.loading import load
from msdasr.whisper import encoder


@pytest.fixture
def level_encoder(monkeypatch):
    """Stands in for the pretrained encoder: the mean square of each 20 ms, and its peak."""

    def encode(samples):
        frames = samples[: len(samples) // 320 * 320].reshape(-1, 320)
        return np.column_stack([np.mean(frames**2, axis=1), np.abs(frames).max(axis=1)])

    monkeypatch.setattr(encoder, "load_encoder", lambda name, layers: encode)


def test_encoder_frames_are_pooled_over_speech_alone(level_encoder, clips):
    pooled = feature_set("encoder")
    joined = join(map(load, clips[-2:]))
    assert np.mean(joined.samples**2) < 0.9
    assert pooled.names[0].endswith("_mean0")
    assert pooled.measure(joined)[0] == pytest.approx(1, abs=0.03)


def test_a_saved_model_knows_its_feature_set(level_encoder, clips, tmp_path):
    train(features([*clips[:4], *clips[-4:]], "encoder")).save(tmp_path / "model")
    assert AssessmentModel.load(tmp_path / "model").feature_set == "encoder"
