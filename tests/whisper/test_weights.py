"""The weights that serve are the ones that the user named, whole."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from tiny_whisper import write_whisper
from voices import said

from msdasr.errors import MsdasrError
from msdasr.whisper.encoder import Encoder, load_encoder
from msdasr.whisper.weights import weights_digest

TINY = "openai/whisper-tiny"


def frames(name):
    return Encoder(str(name), (2,), 1, [])(said("water")).astype("f")


@pytest.mark.parametrize("file", ["weights", "graph.onnx", "arrays"])
@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:-999] + bytes(999)])
def test_a_damaged_conversion_is_made_again(whisper, tmp_path, monkeypatch, caplog, file, damage):
    monkeypatch.setenv("MSDASR_CACHE", str(tmp_path))
    before = frames(whisper[0])
    [path] = tmp_path.rglob(file)
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(frames(whisper[0]), before)
    assert "is damaged" in caplog.text


def test_the_weights_in_the_named_folder_serve_as_they_are_now(whisper, tmp_path, monkeypatch):
    def served():
        return weights_digest(TINY), load_encoder(TINY, (2,))(said("water")).tobytes()

    official, weights = weights_digest(TINY), write_whisper(tmp_path)
    monkeypatch.setenv("MSDASR_ENCODER", str(tmp_path))
    first = served()
    save_file({f"model.{name}": -value.astype("f") for name, value in weights.items()}, tmp_path / "model.safetensors")
    changed = served()
    monkeypatch.setenv("MSDASR_ENCODER", whisper[0])
    assert served()[1] == first[1] != changed[1]
    assert len({official, first[0], changed[0], served()[0]}) == 4
    monkeypatch.delenv("MSDASR_ENCODER")
    with pytest.raises(MsdasrError, match=r"could not be downloaded .* --model mfcc needs no download"):
        served()


def test_shards_in_bfloat16_without_the_prefix_are_read(whisper, tmp_path):
    weights = [(name, value.astype(ml_dtypes.bfloat16)) for name, value in write_whisper(tmp_path).items()]
    (tmp_path / "model.safetensors").unlink()
    for i in range(2):
        save_file(dict(weights[i::2]), tmp_path / f"model-0000{i + 1}-of-00002.safetensors")
    assert np.mean((frames(tmp_path) - frames(whisper[0])) ** 2) < 0.003
    (tmp_path / "model-00002-of-00002.safetensors").unlink()
    with pytest.raises(MsdasrError, match="it lacks encoder"):
        frames(tmp_path)


@pytest.mark.parametrize("config", ["", "[]", "{}", json.dumps({"d_model": "wide"})])
def test_a_folder_that_is_no_whisper_is_refused(tmp_path, config):
    write_whisper(tmp_path)
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(MsdasrError, match="not a whole Whisper model"):
        frames(tmp_path)


def test_an_interrupted_download_goes_on_from_where_it_was(tmp_path):
    content, starts = np.random.default_rng(0).bytes(30 << 20), []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self, start=0):
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(content) - start))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.end_headers()

        def do_GET(self):
            starts.append(int(self.headers.get("Range", "bytes=0-")[6:-1]))
            if len(starts) == 2:
                return self.send_error(407)
            self.do_HEAD(starts[-1])
            self.wfile.write(content[starts[-1] :] if starts[-1] else content[: 25 << 20])

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_OFFLINE": "0",
            "NO_PROXY": "127.0.0.1",
        }
        code = f"from msdasr.whisper.weights import source_file; source_file('{TINY}', 'model.safetensors')"
        environment = os.environ | settings | {"MSDASR_CACHE": str(tmp_path)}
        runs = [subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True) for _ in range(2)]
        hub.shutdown()
    assert b"407" in runs[0].stderr.partition(b"could not be downloaded")[2]
    assert starts[0] == 0 < starts[-1]
    assert next(tmp_path.rglob("model.safetensors")).read_bytes() == content
