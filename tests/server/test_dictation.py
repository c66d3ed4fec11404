import json
import re
import time

import httpx
import numpy as np
import openai
import psutil
import pytest
from voices import PHRASES, dictating_model, enrolled, room, said, wav

from msdasr import Profile
from msdasr.cli import main
from msdasr.profiles.prompts import SENTENCES
from msdasr.recognition.result import Alternative, Result, Word
from msdasr.server import tuner
from msdasr.server.results import DictationView
from msdasr.server.served import Served

TEXT = PHRASES[2]
CLIP = wav(said(TEXT, 2))


@pytest.fixture(scope="module")
def dictating(start_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dictation")
    enrolled(folder / "profiles" / "ann", dictating_model(folder / "whisper")).configure(tune=False)
    server = start_server(folder / "profiles")
    yield server
    server.stop()
    assert "Traceback" not in server.log.read_text()


def client(server, token=None):
    http = httpx.Client(trust_env=False)
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=token or server.token, http_client=http, max_retries=0)


def until(condition):
    deadline = time.monotonic() + 600
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def test_a_sentence_comes_back_as_words(dictating):
    answer = dictating.http.post("/api/profiles/ann/dictate", content=CLIP).json()
    assert answer["text"] == TEXT == " ".join(word["text"] for word in answer["words"])
    assert dictating.http.post("/api/profiles/ann/dictate", content=wav(room(1))).json()["status"] == "no speech"


def test_a_word_is_offered_what_other_sentences_have_in_its_place():
    texts = ["I want tea.", "I won't tea", "I want to eat.", "Eye wont tea."]
    words = tuple(Word(text, confidence) for text, confidence in zip(texts[0].split(), (1, 0.1, 1), strict=True))
    view = DictationView.of(Result(texts[0], "recognized", 0.1, tuple(Alternative(t, 0.1) for t in texts), words), 2)
    assert [word.alternatives for word in view.words] == [["Eye"], ["won't", "wont"], ["to eat."]]
    assert [word.doubtful for word in view.words] == [False, True, False] and view.alternatives == texts[1:3]


def test_openais_client_gets_every_format(dictating):
    api, given = client(dictating), {"model": "ann", "file": ("a.wav", CLIP)}
    create = api.audio.transcriptions.create
    assert [model.id for model in api.models.list()] == ["ann"]
    assert create(**given, language="en", prompt="x", temperature=0).text == TEXT
    assert create(**given | {"model": "whisper-1"}, response_format="text") == f"{TEXT}\n"
    assert re.fullmatch(rf"1\n00:00:00,000 --> 00:00:0\d,\d\d\d\n{TEXT}\n\n", create(**given, response_format="srt"))
    assert create(**given, response_format="vtt").startswith("WEBVTT\n\n1\n00:00:00.000 --> ")
    assert [event.type for event in create(**given, stream=True)] == ["transcript.text.delta", "transcript.text.done"]
    long = ("b.wav", wav(np.concatenate([said(TEXT, 2), room(30), said(PHRASES[1], 2)])))
    verbose = create(model="ann", file=long, response_format="verbose_json", timestamp_granularities=["segment"])
    assert [(segment.text, segment.start > 30) for segment in verbose.segments] == [(TEXT, False), (PHRASES[1], True)]


def test_openais_client_gets_its_own_errors(dictating):
    for token, options, error, message in [
        ("wrong", {}, openai.AuthenticationError, "token"),
        (None, {"model": "anne"}, openai.NotFoundError, "Did you mean 'ann'"),
        (None, {"language": "fr"}, openai.BadRequestError, "English"),
        (None, {"file": ("a.wav", b"text")}, openai.BadRequestError, "not audio"),
        (None, {"timestamp_granularities": ["word"]}, openai.BadRequestError, "timestamps"),
    ]:
        with pytest.raises(error) as raised:
            client(dictating, token).audio.transcriptions.create(**{"model": "ann", "file": ("a.wav", CLIP)} | options)
        assert message in raised.value.body["message"]


def test_the_command_line_dictates_clips_and_long_recordings(dictating, tmp_path, capsys):
    (tmp_path / "a.wav").write_bytes(wav(np.concatenate([said(TEXT, 2), room(125), said(PHRASES[1], 2)])))
    command = ["recognize", str(tmp_path / "a.wav"), "--dictate", "--profile", str(dictating.folder / "ann")]
    assert main(command) == 0 and capsys.readouterr().out == f"a {TEXT} {PHRASES[1]}\n".lower()
    assert main([*command, "--split", "--json"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(row["text"], len(row["words"])) for row in rows] == [(TEXT, 4), (PHRASES[1], 3)]
    assert main([*command[:3], "--model", "mfcc"]) == 1 and "--model encoder" in capsys.readouterr().err


def test_the_mfcc_model_says_what_dictation_needs(server):
    profile = server.http.get("/api/profiles/ann").json()
    assert (profile["can_dictate"], profile["tuning"]["state"]) == (False, "off")
    answer = server.http.post("/api/profiles/ann/dictate", content=CLIP)
    assert (answer.status_code, answer.json()["detail"]) == (422, profile["dictation_needs"])
    assert "'encoder'" in server.http.post("/api/profiles/ann/tuning").json()["detail"]
    assert all(prompt["phrase"] for prompt in server.http.get("/api/profiles/ann/teach").json())


def test_teaching_goes_on_past_ten_with_our_sentences(dictating):
    prompts = dictating.http.get("/api/profiles/ann/teach?count=3").json()
    assert [(p["phrase"], p["say"] in SENTENCES.read_text()) for p in prompts] == [(None, True)] * 3


def test_tuning_survives_a_kill_and_starts_again_by_itself(start_server, tmp_path, monkeypatch):
    folder = enrolled(tmp_path / "profiles" / "ann", dictating_model(tmp_path / "whisper", deaf=False)).folder
    server = start_server(folder.parent)
    assert server.http.post("/api/profiles/ann/tuning").json()["state"] == "running"
    [child] = until(psutil.Process(server.process.pid).children)
    assert server.http.post("/api/profiles/ann/recognize", content=CLIP).json()["text"] == TEXT
    server.stop()
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert not Profile(folder).manifest.tuning_tried

    monkeypatch.setattr(tuner, "PAUSE", 0.0)
    monkeypatch.setattr(tuner, "NICENESS", 0)  # or a busy machine would never get to it
    served = Served(folder)
    served.prepare()
    until(lambda: served.tuner.state.progress > 0)
    until(lambda: served.tuner.state.state != "running")
    assert served.tuner.state.state == "done" and len(served.profile.manifest.tuning.labels) == 10
    assert served.recognizer.recognize(said(TEXT, 2)).alternatives[0].text == TEXT
