"""The converted encoder against Whisper's equations in NumPy, on a small random model."""

import sys

import numpy as np
import pytest
from tiny_whisper import BANDS, WIDTH, write_whisper
from voices import said
from whisper_equations import encode, random_adapter

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.whisper import encoder
from msdasr.whisper.adapter import Adapter
from msdasr.whisper.mel import HOP, log_mel


def test_a_short_clip_gets_the_frames_of_a_full_window(whisper):
    folder, weights = whisper
    ours, word = encoder.load_encoder(folder, (2,)), said("water")
    frames = ours(word)
    assert frames.shape == (len(word) // HOP, WIDTH)
    full, cut = (encode(weights, log_mel(word, BANDS, pad))[: len(frames)] for pad in (30 * RATE - len(word), 0))
    assert np.mean((frames - full) ** 2) < 0.003 < np.mean((cut - full) ** 2) / 5
    np.testing.assert_allclose(ours(word / 32), frames, atol=0.1)
    assert len(ours(np.tile(word, 40))) == 40 * len(word) // HOP  # past the 30 s that Whisper has places for


def test_adapters_add_up_and_survive_a_file(whisper, tmp_path):
    ours, word = encoder.load_encoder(whisper[0], (2,)), said("water")
    adapter = random_adapter(whisper[1])[0]
    doubled = Adapter({name: array * (1 + name.endswith(".up")) for name, array in adapter.arrays.items()})
    (adapter + adapter).save(tmp_path / "adapter")
    twice = ours(word, Adapter.load(tmp_path / "adapter")).astype("f")
    assert np.mean((twice - ours(word, doubled)) ** 2) < 0.003 < np.mean((twice - ours(word, adapter)) ** 2) / 5
    assert Adapter.load(tmp_path / "adapter").digest == (adapter + adapter).digest != adapter.digest
    with pytest.raises(MsdasrError, match="another size of Whisper"):
        ours(word, Adapter({name: array[:1] for name, array in adapter.arrays.items()}))


def test_without_the_runtime_the_error_names_the_model_that_needs_none(whisper, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MsdasrError, match="--model mfcc"):
        encoder.load_encoder(whisper[0], (1,))


@pytest.mark.filterwarnings("ignore:Duplicate provider")
def test_the_graph_for_a_gpu_gives_the_same_frames(whisper):
    word = said("water")
    floats, integers = (encoder.Encoder(whisper[0], (2,), 1, gpus) for gpus in (["CPUExecutionProvider"], []))
    assert 0 < np.mean((floats(word).astype("f") - integers(word)) ** 2) < 0.003


@pytest.mark.parametrize("fault", [None, "no driver", "wrong frames"])
def test_only_a_gpu_that_works_is_used(tmp_path, monkeypatch, caplog, fault):
    write_whisper(tmp_path)
    runtime, cuda, cpu = encoder.runtime(), "CUDAExecutionProvider", "CPUExecutionProvider"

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
    assert encoder.load_encoder(str(tmp_path), (2,)).provider == (cpu if fault else cuda)
    assert ("runs on the processor" in caplog.text) == bool(fault)


def test_a_folder_without_the_layers_is_refused(whisper):
    with pytest.raises(MsdasrError, match="3 encoder layers"):
        encoder.load_encoder(whisper[0], (3,))
