import io
import json
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
import soxr
from fastapi.testclient import TestClient
from voices import PHRASES, room, said, wav
from websockets.sync.client import connect

from msdasr import Profile
from msdasr.audio.activity import has_speech
from msdasr.audio.samples import read_audio
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.server.app import create_app
from msdasr.server.shelf import Shelf


def new_profile(server, name="Test"):
    return f"/api/profiles/{server.http.post('/api/profiles', json={'name': name}).json()['id']}"


def add(server, path, text, take=0):
    return server.http.post(f"{path}/recordings", params={"text": text}, content=wav(said(text, take)))


def test_recognition(server):
    answer = server.http.post("/api/profiles/ann/recognize?alternatives=1", content=wav(said(PHRASES[0], 2))).json()
    assert (answer["text"], answer["status"], len(answer["alternatives"])) == (PHRASES[0], "recognized", 1)
    assert server.http.post("/api/profiles/ann/recognize", content=wav(room(1))).json()["status"] == "no speech"


def test_rejection_is_on_unless_turned_off(server, monkeypatch):
    rejecting, decode = [], PhraseDecoder.decode
    monkeypatch.setattr(PhraseDecoder, "decode", lambda *a, **k: rejecting.append(k["reject"]) or decode(*a, **k))
    shelf = Shelf(server.folder, "mfcc")
    with TestClient(create_app(shelf), base_url="http://localhost") as http:
        for query in ("", "?reject=false"):
            http.post(f"/api/profiles/ann/recognize{query}", content=wav(said("yes")))
    shelf.voice("ann").recognizer.recognize(said("yes"))  # as the Wyoming port calls it
    assert rejecting == [True, False, True]


def test_phrases_prompts_recordings_and_review(server):
    path, http = new_profile(server), server.http
    http.post(f"{path}/phrases", json={"phrases": [*PHRASES, "Two", "Too!"]})
    http.delete(f"{path}/phrases", params={"text": PHRASES[0]})
    first = http.get(f"{path}/prompts").json()[0]
    recording = add(server, path, first).json()
    assert http.get(f"{path}/prompts").json()[-1] == recording["text"] == first
    assert http.get(f"{path}/recordings/{recording['id']}").content == wav(said(first))
    assert http.get(f"{path}/review").json()["same"] == [["Two", "Too!"]]
    assert http.delete(f"{path}/recordings/{recording['id']}").status_code == 204
    assert http.get(f"{path}/recordings/{recording['id']}").status_code == 404
    assert [phrase["text"] for phrase in http.post(f"{path}/rebuild").json()["phrases"]][:4] == PHRASES[1:]


def test_a_name_stays_text(server):
    name = '../<b>"x"</b>; é'
    path = new_profile(server, name)
    assert (server.folder / path.rsplit("/")[-1]).is_dir() and server.http.get(path).json()["name"] == name
    export = server.http.get(f"{path}/export")
    assert export.headers["content-disposition"].endswith("''..%2F%3Cb%3E%22x%22%3C%2Fb%3E%3B%20%C3%A9.zip")
    assert json.loads(zipfile.ZipFile(io.BytesIO(export.content)).read("profile.json"))["name"] == name


@pytest.mark.parametrize(
    ("call", "body", "status", "message"),
    [
        ("POST profiles/ann/recognize", b"", 422, "empty"),
        ("POST profiles/ann/recognize", b"text", 422, "not audio"),
        ("POST profiles/ann/recognize", wav(np.zeros(61 * 16000)), 422, "limit of 60 seconds"),
        ("POST profiles/ann/recognize", bytes(33 << 20), 413, "Too Large"),
        ("POST profiles/ann/recognize?alternatives=0", wav(room(1)), 422, "alternatives"),
        ("POST profiles/ann/recordings?text=yes", wav(room(1)), 422, "no speech"),
        ("POST profiles/ann/phrases", b'{"phrases": ["?"]}', 422, "no words"),
        ("POST profiles/%2E%2E/recognize", b"", 404, "no such profile"),
        ("PATCH profiles/ann", b'{"wait": NaN}', 422, "cannot be"),
        ("POST profiles", b'{"name": "\\ud800"}', 422, "name"),
        ("POST profiles", b"{", 422, "JSON"),
        ("POST import", bytes(33 << 20), 422, "not an exported profile"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_bad_requests_are_explained(server, call, body, status, message):
    method, path = call.split()
    answer = server.http.request(method, f"/api/{path}", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, message in answer.text) == (status, True), answer.text


def test_speech_and_the_description_of_the_api(server):
    assert has_speech(read_audio(server.http.post("/api/speech", json={"text": "Thank you"}).content))
    assert "/api/profiles/{profile}/recognize" in server.http.get("/api/openapi.json").json()["paths"]


def test_the_socket_returns_one_utterance(server):
    samples = soxr.resample(np.concatenate([room(3), said(PHRASES[1], 2), room(0.6)]), 16000, 48000)
    with connect(f"ws{server.url[4:]}/api/listen?rate=48000&wait=2", proxy=None) as socket:
        for block in np.array_split(samples, 20):
            socket.send(block.tobytes())
        assert socket.recv() == "speech"
        socket.send(soxr.resample(room(2), 16000, 48000).tobytes())
        clip = socket.recv()
    assert len(read_audio(clip)) < 2.5 * 16000
    assert server.http.post("/api/profiles/ann/recognize", content=clip).json()["text"] == PHRASES[1]


def test_two_tabs_write_at_once(server):
    path, takes = new_profile(server), [(text, take) for text in PHRASES for take in (0, 1)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda take: add(server, path, *take), takes))
    held = {item["id"] for item in server.http.get(path).json()["recordings"]}
    assert held == {answer.json()["id"] for answer in answers} and len(held) == 10


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_acknowledged_recordings_survive_failed_writes_and_a_kill(start_server, tmp_path):
    import resource

    server = start_server(tmp_path / "profiles")
    path = new_profile(server)
    acknowledged = [add(server, path, PHRASES[0]).json()["id"]]
    for room_left in (1000, 200_000):  # the recording does not fit; it does, and the model does not
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room_left, resource.RLIM_INFINITY))
        answer = add(server, path, PHRASES[1])
        assert answer.status_code == 507 and "disk is full" in answer.text
    assert server.http.post("/api/profiles", json={"name": "Other"}).status_code == 507
    assert len(list(server.folder.iterdir())) == 1
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    def add_until_killed(take):
        try:
            acknowledged.append(add(server, path, PHRASES[1], take).json()["id"])
        except httpx.TransportError:
            return
        if len(acknowledged) > 3:
            server.process.kill()  # the other requests are in the middle of their work

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_until_killed, range(10)))
    server.stop()
    profile = Profile(server.folder / path.rsplit("/")[-1])
    profile.learn(PHRASES[2], said(PHRASES[2]))
    assert 3 < len(acknowledged) < 11 and set(acknowledged) <= {item.id for item in profile.recordings}
    assert all(has_speech(read_audio(profile.audio_path(key))) for key in acknowledged)
