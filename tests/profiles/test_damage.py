import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import voices
from voices import PHRASES, said

from msdasr import Profile, Recognizer, storage
from msdasr.profiles.folder import SPARE
from msdasr.profiles.review import review
from msdasr.recognition.model import Model
from msdasr.server.store import Store


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_damaged_recordings_are_named_and_all_goes_on_with_the_rest(profile, tmp_path, caplog):
    missing, empty, short, text = (profile.audio_path(item.id) for item in profile.recordings[:4])
    missing.unlink(), empty.write_bytes(b""), short.write_bytes(short.read_bytes()[:9000])
    text.write_bytes(b"text" * 90_000)
    shutil.rmtree(profile.folder / "features")
    profile.learn("Hello", said("Hello"))
    assert list(map(profile.files.damage, profile.recordings[:3])) == ["is missing", "is empty", "is cut short"]
    assert all(phrase in caplog.text for phrase in PHRASES[:4]) and len(profile.manifest.suspects) == 4
    profile.rebuild("mfcc")
    assert review(profile).trials.progress.tested == 6
    profile.export(tmp_path / "ann.zip")
    assert (
        Profile.from_export(tmp_path / "ann.zip", tmp_path / "copy", model="mfcc").recordings == profile.recordings[4:]
    )
    profile.forget(missing.stem), profile.forget(profile.recordings[-1].id)
    assert Recognizer(profile=profile).recognize(said(PHRASES[0], 2)).text == PHRASES[0]


@pytest.mark.parametrize("spare", [True, False])
@pytest.mark.parametrize("spoil", [None, lambda x: x[:300], lambda x: x.replace(b'"voice": "', b'"voice": "../')])
def test_a_profile_whose_manifest_is_damaged_is_listed_and_mended(profile, spoil, spare):
    profile.learn("Zoë ❤️", said("Zoe"))
    profile.add_phrases(["Only typed"])
    before, path = profile.manifest, profile.folder / "profile.json"
    path.write_bytes(spoil(path.read_bytes())) if spoil else path.unlink()
    if not spare:
        (profile.folder / SPARE).unlink()
    assert Store(profile.folder.parent, "mfcc").ids() == ["ann"]
    mended = Profile(profile.folder)
    assert set(mended.recordings) == set(before.recordings) and "mended" in mended.notes[0]
    assert set(before.by_text) - set(mended.phrases) == (set() if spare else {"Only typed"})
    assert Recognizer(profile=mended).recognize(said(PHRASES[1], 2)).text == PHRASES[1]
    mended.configure(wait=3)
    assert not Profile(profile.folder).notes


@pytest.mark.parametrize("moment", ["folder.Folder.commit", "voice.Voice.enroll"])
def test_after_a_kill_during_a_take_erasing_every_recording_leaves_nothing_of_the_voice(profile, moment):
    code = f"""import os, sys, voices, msdasr
from msdasr.profiles import folder, voice
{moment} = lambda *_, **__: os._exit(9)
msdasr.Profile(sys.argv[1]).learn("Hello", voices.said("Hello"))"""
    killed = subprocess.run([sys.executable, "-c", code, profile.folder], cwd=Path(voices.__file__).parent)
    assert killed.returncode == 9 and len(list(profile.folder.rglob("*.wav"))) == 11
    profile = Profile(profile.folder, learn_later=lambda: None)
    for item in profile.recordings:
        profile.forget(item.id)
    left = {path.name for path in profile.folder.rglob("[!.]*") if path.is_file()}
    assert left == {"profile.json", SPARE, "baseline.msdasr"}


def test_on_a_full_disk_deleting_and_exporting_work(profile, monkeypatch, tmp_path):
    write, capacity = Path.write_bytes, 0

    def write_if_room(path, data):
        if profile.folder in path.parents and size(profile.folder) + len(data) > capacity:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    first, second = profile.recordings[:2]
    monkeypatch.setattr(Path, "write_bytes", write_if_room)
    for delete in (lambda: profile.discard([first.id]), lambda: profile.forget(second.id), profile.empty_trash):
        capacity = size(profile.folder)
        delete()
    capacity = size(profile.folder)
    with pytest.raises(OSError, match="No space"):
        profile.learn("Hello", said("Hello"))
    profile.export(tmp_path / "ann.zip")
    assert len(Profile(profile.folder).recordings) == len(list(profile.folder.rglob("*.wav"))) == 8
    assert Recognizer(profile=profile.folder).recognize(said(PHRASES[2], 2)).text == PHRASES[2]


def test_in_a_read_only_folder_recognition_and_export_work(profile, monkeypatch, tmp_path):
    def refuse(path, *_, **__):
        raise OSError(errno.EROFS, "Read-only file system", path)

    next(profile.folder.glob("voice-*")).unlink()
    monkeypatch.setattr(profile.files.lock().__class__, "acquire", refuse)
    monkeypatch.setattr(Path, "write_bytes", refuse)
    reopened = Profile(profile.folder)
    reopened.export(tmp_path / "ann.zip")
    assert Recognizer(profile=reopened).recognize(said(PHRASES[2], 2)).text == PHRASES[2]


def test_a_reader_that_holds_the_manifest_open_as_on_windows_only_delays_a_change(profile, monkeypatch):
    refusals, replace = iter(range(5)), os.replace

    def busy(*paths):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(*paths)

    monkeypatch.setattr(Path, "replace", busy)
    profile.configure(name="José")
    assert Profile(profile.folder).manifest.name == "José"
    monkeypatch.setattr(storage, "PATIENCE", 0.0)
    refusals = iter(range(5))
    with pytest.raises(PermissionError):
        profile.configure(name="Other")


def test_a_take_does_not_load_the_model_that_it_saved(profile, monkeypatch):
    profile.learn("Hello", said("Hello"))
    loaded, load = [], Model.load
    monkeypatch.setattr(Model, "load", lambda path: loaded.append(load(path)) or loaded[-1])
    profile.learn("Hello", said("Hello", 1))
    assert Recognizer(profile=profile).recognize(said("Hello", 2)).text == "Hello" and not loaded
