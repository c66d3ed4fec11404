"""The converted encoder against Whisper's equations in NumPy, on a small random model."""

import numpy as np
import pytest
from scipy.special import erf, softmax
from tiny_whisper import HEADS, WIDTH, write_whisper
from voices import said

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.whisper import encoder


@pytest.fixture
def whisper(tmp_path):
    return str(tmp_path), write_whisper(tmp_path)


def by_the_equations(w, mel):
    def gelu(x):
        return x * (1 + erf(x / np.sqrt(2))) / 2

    def standard(x):
        return (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)

    def apply(x, name):
        weight = w[f"{name}.weight"]
        return (standard(x) * weight if weight.ndim == 1 else x @ weight.reshape(len(weight), -1).T) + w[f"{name}.bias"]

    def windows(x):
        return np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0).reshape(len(x), -1)

    x = gelu(apply(windows(gelu(apply(windows(mel.T), "conv1")))[::2], "conv2"))
    x = x + w["embed_positions.weight"][: len(x)]
    for layer in "layers.0", "layers.1":
        h = apply(x, f"{layer}.self_attn_layer_norm")
        heads = zip(*(np.split(apply(h, f"{layer}.self_attn.{p}_proj"), HEADS, axis=1) for p in "qkv"), strict=True)
        attended = np.hstack([softmax(q @ k.T / np.sqrt(WIDTH / HEADS), axis=1) @ v for q, k, v in heads])
        x = x + apply(attended, f"{layer}.self_attn.out_proj")
        x = x + apply(gelu(apply(apply(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")), f"{layer}.fc2")
    return standard(x)


def test_a_short_clip_gets_the_frames_of_a_full_window(whisper):
    folder, weights = whisper
    ours, word = encoder.load_encoder(folder, (2,)), said("water")
    frames = ours(word)
    assert frames.shape == (len(word) // encoder.HOP, WIDTH)
    full, cut = (
        by_the_equations(weights, ours._mel(word, padding)[0])[: len(frames)] for padding in (30 * RATE - len(word), 0)
    )
    assert np.mean((frames - full) ** 2) < 0.003 < np.mean((cut - full) ** 2) / 5
    np.testing.assert_allclose(ours(word / 32), frames, atol=0.1)
    assert len(ours(np.tile(word, 40))) == 40 * len(word) // encoder.HOP  # past the 30 s that Whisper has places for


@pytest.mark.filterwarnings("ignore:Duplicate provider")
def test_the_graph_for_a_gpu_gives_the_same_frames(whisper):
    word = said("water")
    floats, integers = (encoder.open_encoder(whisper[0], (2,), 1, gpus) for gpus in (["CPUExecutionProvider"], []))
    assert 0 < np.mean((floats(word).astype("f") - integers(word)) ** 2) < 0.003


@pytest.mark.parametrize("fault", [None, "no driver", "wrong frames"])
def test_only_a_gpu_that_works_is_used(whisper, monkeypatch, caplog, fault):
    runtime, cuda, cpu = encoder._runtime(), "CUDAExecutionProvider", "CPUExecutionProvider"

    class Pretend(runtime.InferenceSession):
        def __init__(self, path, options, providers, **more):
            self.named = providers
            if cuda in providers and fault == "no driver":
                raise RuntimeError(fault)
            super().__init__(path, options, [cpu], **more)

        def get_providers(self):
            return self.named

        def run(self, *arguments):
            sign = -1 if cuda in self.named and fault == "wrong frames" else 1
            return [sign * output for output in super().run(*arguments)]

    monkeypatch.setattr(runtime, "get_available_providers", lambda: [cuda, cpu])
    monkeypatch.setattr(runtime, "InferenceSession", Pretend)
    assert encoder.load_encoder(whisper[0], (2,)).provider == (cpu if fault else cuda)
    assert ("runs on the processor" in caplog.text) == bool(fault)


def test_a_folder_without_the_layers_is_refused(whisper):
    with pytest.raises(MsdasrError, match="3 encoder layers"):
        encoder.load_encoder(whisper[0], (3,))


def test_a_failed_download_names_the_model_that_needs_none(whisper, monkeypatch):
    def offline(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(MsdasrError, match="--model mfcc needs no download"):
        encoder.load_encoder("openai/whisper-tiny", (1,))
