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
from msdasr.server.store import Store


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
    store = Store(server.folder, "mfcc")
    with TestClient(create_app(store, server.token), base_url="http://localhost", headers=server.bearer) as http:
        for query in ("", "?reject=false"):
            http.post(f"/api/profiles/ann/recognize{query}", content=wav(said("yes")))
    store.open("ann").recognizer.recognize(said("yes"))  # as the Wyoming port calls it
    assert rejecting == [True, False, True]


def test_phrases_prompts_recordings_and_review(server):
    path, http = new_profile(server), server.http
    http.post(f"{path}/phrases", json={"phrases": [*PHRASES, "Two", "Too!"]})
    http.delete(f"{path}/phrases", params={"text": PHRASES[0]})
    first = http.get(f"{path}/prompts").json()[0]
    recording = add(server, path, first).json()
    assert http.get(f"{path}/prompts").json()[-1] == recording["text"] == first
    assert wav(read_audio(http.get(f"{path}/recordings/{recording['id']}").content)) == wav(said(first))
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
    with connect(
        f"ws{server.url[4:]}/api/listen?rate=48000&wait=2", additional_headers=server.bearer, proxy=None
    ) as socket:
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
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
    answer = add(server, path, PHRASES[1])
    assert answer.status_code == 507 and "disk is full" in answer.text
    assert len(zipfile.ZipFile(io.BytesIO(server.http.get(f"{path}/export").content)).namelist()) == 2
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (200_000, resource.RLIM_INFINITY))  # no model fits
    acknowledged.append(add(server, path, PHRASES[3]).json()["id"])
    assert server.http.post(f"{path}/recognize", content=wav(said(PHRASES[3], 1))).json()["text"] == PHRASES[3]
    assert server.http.post("/api/profiles", json={"name": "Other"}).status_code == 507
    assert len(list(server.folder.glob("[!.]*"))) == 1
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
    assert 3 < len(acknowledged) < 13 and set(acknowledged) <= {item.id for item in profile.recordings}
    assert all(has_speech(read_audio(profile.audio_path(key))) for key in acknowledged)


def test_a_paste_is_previewed_added_edited_and_undone(server):
    path, http = new_profile(server), server.http
    http.post(f"{path}/phrases", json={"phrases": ["No more"]})
    sheet = 'Ann\t"No,\nmore"\nAnn\t👍\nAnn\tNo more\nAnn\t# 1 Torubel'
    asked = http.post(f"{path}/phrases/preview", json={"text": sheet}).json()
    assert (asked["columns"][1], asked["lines"]) == (["No, more", "👍", "No more"], [])
    lines = http.post(f"{path}/phrases/preview", json={"text": sheet, "column": 1}).json()["lines"]
    assert [(x["line"], x["status"]) for x in lines] == [(1, "new"), (3, "needs saying"), (4, "listed"), (5, "new")]
    assert lines[0]["same_as"] == ["No more"] and len(http.get(path).json()["phrases"]) == 1

    added = http.post(
        f"{path}/phrases", json={"phrases": [*(x["text"] for x in lines), {"text": "👎", "said": ["bad"]}]}
    ).json()
    assert added["change"]["phrases_added"] == ["No, more", "# 1 Torubel", "👎"]
    assert [(x["line"], x["text"]) for x in added["left_out"]] == [(2, "👍"), (3, "No more")]
    key = added["phrases"][2]["id"]
    http.post(f"{path}/recordings", params={"phrase": key}, content=wav(said("number one trouble")))
    edited = http.patch(f"{path}/phrases/{key}", json={"text": "# 1 trouble"}).json()
    assert (edited["phrases"][2]["recordings"], edited["recordings"][0]["phrase"]) == (1, key)
    heard = http.post(f"{path}/recognize", content=wav(said("number one trouble", 1))).json()
    assert (heard["text"], heard["phrase"]) == ("# 1 trouble", key)
    undone = http.post(f"{path}/changes/{added['change']['id']}/undo").json()
    assert [phrase["text"] for phrase in undone["phrases"]] == ["No more"] and undone["revision"] > edited["revision"]
    assert http.post(f"{path}/changes/{added['change']['id']}/undo").status_code == 404
    assert http.post(f"{path}/recordings", params={"phrase": key}, content=wav(said("yes"))).status_code == 404


def test_a_replaced_take_and_a_deleted_profile_come_back_until_they_are_erased(server):
    path, http = new_profile(server), server.http
    key, first = path.rsplit("/")[-1], add(server, path, "Water").json()
    redo = {"params": {"phrase": first["phrase"], "replaces": first["id"]}, "content": wav(said("Water", 1))}
    second, retry = (http.post(f"{path}/recordings", **redo).json() for _ in range(2))
    assert (second["change"]["kind"], retry["change"], retry["id"]) == ("replace", None, second["id"])
    back = http.post(f"{path}/changes/{second['change']['id']}/undo").json()
    assert [(item["id"], item["date"]) for item in back["recordings"]] == [(first["id"], first["date"])]
    assert http.get(f"{path}/recordings/{second['id']}").status_code == 200 and len(back["trash"]) == 1
    assert http.delete(f"{path}/trash").json()["trash"] == []
    assert [file.stem for file in (server.folder / key).rglob("*.wav")] == [first["id"]]

    assert http.delete(f"/api/trash/{key}").status_code == 404
    assert http.post(f"{path}/discard").json()["recordings"] == 1 and http.get(path).status_code == 404
    assert key not in http.get("/api/profiles").text and key in http.get("/api/trash").text
    assert http.post(f"/api/trash/{key}/restore?latest=0").json()["recording_count"] == 1
    http.post(f"{path}/discard")
    assert http.delete(f"/api/trash/{key}").status_code == 204 and not (server.folder / key).exists()


def test_a_take_is_acknowledged_before_it_is_learned(server):
    path = new_profile(server)
    with Profile(server.folder / path.rsplit("/")[-1]).voice.turn():
        assert [add(server, path, text).status_code for text in PHRASES] == [201] * 5
        assert server.http.get(path).json()["learning"]
    assert server.http.post(f"{path}/recognize", content=wav(said(PHRASES[2], 1))).json()["text"] == PHRASES[2]
    learned = server.http.get(path).json()
    assert not learned["learning"] and learned["speech_seconds"] > 3


def test_a_profile_with_a_damaged_model_opens_and_is_rebuilt(server):
    Profile.create(server.folder / "worn", model="mfcc").add_phrases(PHRASES)
    for path in (server.folder / "worn").rglob("*.msdasr"):
        path.write_bytes(b"damaged")
    assert "rebuild" in server.http.get("/api/profiles/worn").json()["notes"][0]
    assert server.http.post("/api/profiles/worn/rebuild").json()["notes"] == []
    assert server.http.post("/api/profiles/worn/recognize", content=wav(said(PHRASES[2]))).json()["alternatives"]
