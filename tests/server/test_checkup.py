import io
import json
import zipfile

import pytest
from planted import in_room, syllables, vowel
from voices import room, said, wav


@pytest.fixture
def bob(server):
    address = f"/api/profiles/{server.http.post('/api/profiles', json={'name': '<b>Bob'}).json()['id']}"
    yield address
    server.http.delete(address)


def check(server, address, step, samples):
    return server.http.post(f"{address}/checks", params={"step": step}, content=wav(samples))


def test_two_days_of_checks_show_the_change_and_teach_nothing(server, bob):
    assert "speech check first" in server.http.get(f"{bob}/findings").json()["detail"]
    steps = server.http.get(f"{bob}/checks").json()["steps"]
    assert [step["task"] for step in steps[:3]] == ["vowel", "ddk", "sentences"]
    first = check(server, bob, 1, in_room(syllables(6, irregularity=3))).json()
    manifest = server.folder / bob.rpartition("/")[2] / "profile.json"
    stored = json.loads(manifest.read_bytes())
    stored["recordings"][0]["date"] = "2025-03-31T12:00:00+00:00"
    manifest.write_text(json.dumps(stored))
    for step, samples in enumerate([in_room(vowel()), in_room(syllables(4, irregularity=3)), said(steps[2]["text"])]):
        assert check(server, bob, step, samples).json()["advice"] is None

    found = {row["headline"].split(":")[0]: row for row in server.http.get(f"{bob}/findings").json()["findings"]}
    assert found["Repeating syllables"]["trend"].startswith("Slower than on 2025-0")
    assert found["Holding a vowel"]["value"].startswith(("1.9", "2.0")) and "Word accuracy" in found
    page = server.http.get(f"{bob}/report")
    assert (
        "Speech report: &lt;b&gt;Bob" in page.text and "default-src 'none'" in page.headers["content-security-policy"]
    )
    profile = server.http.get(bob).json()
    assert (profile["phrases"], profile["recordings"], profile["speech_seconds"]) == ([], [], 0)
    exported = zipfile.ZipFile(io.BytesIO(server.http.get(f"{bob}/export").content))
    assert sum(name.endswith(".wav") for name in exported.namelist()) == 4

    server.http.post(f"{bob}/recordings/discard", json={"ids": [first["id"]]}).raise_for_status()
    assert not any(row["trend"] for row in server.http.get(f"{bob}/findings").json()["findings"])


def test_silence_is_refused_and_a_poor_recording_is_kept_with_advice(server, bob):
    assert [check(server, bob, step, room(2)).status_code for step in (0, -1, 99)] == [422, 404, 404]
    assert "noisy" in check(server, bob, 0, in_room(vowel(), -15)).json()["advice"]
    assert len(server.http.get(f"{bob}/checks").json()["checks"]) == 1


def test_the_takes_that_teach_a_voice_give_a_report_too(server):
    found = server.http.get("/api/profiles/ann/findings", params={"of": "recordings"}).json()["findings"]
    assert [row["headline"].split(":")[0] for row in found[:3:2]] == ["Word accuracy", "Speed of speech"]
