import hashlib
import http.server
import io
import runpy
import tarfile
import threading
from pathlib import Path

import pytest

from msdasr.corpus.read import read_corpus

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "local" / "fetch_mini_librispeech.py"))


@pytest.fixture
def served(monkeypatch):
    """A small archive on a loopback server: its address, its checksum, and the requests for it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    archive, requests = io.BytesIO(), []
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, data in (("1-2.trans.txt", b"1-2-0000 YES\n"), ("1-2-0000.flac", b"")):
            member = tarfile.TarInfo(f"LibriSpeech/train-clean-5/1/2/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(archive.getvalue())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/a.tar.gz", hashlib.md5(archive.getvalue()).hexdigest(), requests
        server.shutdown()


def test_it_downloads_once(tmp_path, served):
    url, md5, requests = served
    for _ in range(2):
        assert read_corpus(SCRIPT["fetch"](tmp_path, url, md5))[0].text == "yes"
    assert len(requests) == 1


def test_a_wrong_checksum_leaves_nothing(tmp_path, served, capsys):
    assert SCRIPT["main"]([str(tmp_path), "--url", served[0]]) == 1
    assert "checksum" in capsys.readouterr().err and not list(tmp_path.iterdir())
