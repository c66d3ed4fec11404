import errno
import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import voices
from voices import PHRASES, room, said

from msdasr import MsdasrError, Profile, Recognizer
from msdasr.features.front_end import FrontEnd
from msdasr.models import load_models


def same_voice(one, other):
    one, other = one.hmm.acoustic.to_arrays(), other.hmm.acoustic.to_arrays()
    return all(np.allclose(one[name], other[name], atol=1e-4) for name in one)


def files(profile):
    return {
        path.relative_to(profile.folder)
        for path in profile.folder.rglob("*")
        if path.name not in (".lock", ".learning")
    }


def test_forgetting_undoes_learning(profile):
    before, count = profile.model, len(files(profile))
    recording = profile.learn("Good morning", said("Good morning", 2))
    assert not same_voice(profile.model, before)
    profile.forget(recording.id)
    assert same_voice(profile.model, before)
    assert len(files(profile)) == count and not any(recording.id in path.name for path in files(profile))


def test_the_same_audio_only_changes_its_text(profile):
    recording = profile.learn("Water", said("Good morning", 0))
    assert len(profile.recordings) == 10 and recording in profile.recordings


def test_only_new_or_damaged_entries_of_the_cache_are_analysed(profile, monkeypatch):
    before, calls, analyse = profile.model, [], FrontEnd.frames
    monkeypatch.setattr(FrontEnd, "frames", lambda *arguments: calls.append(1) or analyse(*arguments))
    first, second, *_ = profile.folder.glob("features/*/*.npy")
    first.unlink()
    second.write_bytes(second.read_bytes()[:-100] + bytes(100))
    profile.rebuild("mfcc")
    assert len(calls) == 2 and same_voice(profile.model, before)


def test_a_profile_outlives_its_model_and_can_move_to_another(tmp_path):
    load_models("mfcc").save(tmp_path / "models")
    profile = Profile.create(tmp_path / "ann", model=tmp_path / "models")
    shutil.rmtree(tmp_path / "models")
    Profile(profile.folder).learn_all((text, said(text)) for text in PHRASES)
    assert profile.manifest.model == "models"
    for path in profile.folder.glob("**/*.msdasr"):
        path.write_bytes(b"damaged")
    with pytest.raises(MsdasrError, match="recordings are safe"):
        Recognizer(profile=profile.folder)
    profile.rebuild("mfcc")
    assert profile.manifest.model == "mfcc" and len(list(profile.folder.glob("base-*"))) == 1
    assert Recognizer(profile=profile.folder).recognize(said(PHRASES[1], 2)).text == PHRASES[1]


def test_one_bad_take_changes_nothing(profile):
    manifest, held = profile.manifest, files(profile)
    for bad, message in [(("yes", room(1)), "no speech"), (("?!", said("yes")), "no words")]:
        with pytest.raises(MsdasrError, match=message):
            profile.learn_all([("Hello", said("Hello")), ("again", said(PHRASES[0])), bad])
        assert profile.manifest is manifest and files(profile) == held


@pytest.mark.parametrize("failing", range(4))
def test_a_disk_that_fills_at_any_write_leaves_a_whole_profile(profile, monkeypatch, failing):
    syncs, fsync = iter(range(100)), os.fsync

    def fills(file):
        if next(syncs) >= failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(file)

    before = profile.recordings
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fills)
        profile.learn("Hello", said("Hello"))
    reopened = Profile(profile.folder)
    assert reopened.recordings[:10] == before and reopened.model
    assert {path.stem for path in profile.folder.glob("recordings/*")} == {item.id for item in reopened.recordings}


def test_two_processes_write_while_a_third_reads(profile):
    code = """import sys, voices, msdasr
profile = msdasr.Profile(sys.argv[1])
print(flush=True), input()
for take in range(4):
    profile.learn(sys.argv[2], voices.said(sys.argv[2], take))"""
    options = {"cwd": Path(voices.__file__).parent, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [
        subprocess.Popen([sys.executable, "-c", code, profile.folder, text], **options) for text in ("yes", "no")
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.close()
    while any(writer.poll() is None for writer in writers):
        assert Profile(profile.folder).model
    assert [writer.returncode for writer in writers] == [0, 0]
    assert sorted(item.text for item in profile.recordings[10:]) == 4 * ["no"] + 4 * ["yes"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_profiles_and_exports_are_private(original, tmp_path):
    original.export(tmp_path / "ann.zip")
    assert stat.S_IMODE(original.folder.stat().st_mode) == 0o700
    assert stat.S_IMODE((tmp_path / "ann.zip").stat().st_mode) == 0o600


def test_a_profile_is_not_made_over_other_files(profile, tmp_path):
    for folder, message in [(tmp_path, "other files"), (profile.folder, "already holds")]:
        with pytest.raises(MsdasrError, match=message):
            Profile.create(folder, model="mfcc")


def test_a_deleted_profile_stays_deleted(profile):
    profile.delete()
    with pytest.raises(MsdasrError, match="no profile"):
        profile.add_phrases(["yes"])
    assert not profile.folder.exists()


def test_a_newer_profile_is_refused_and_left_alone(profile):
    path = profile.folder / "profile.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(MsdasrError, match="Upgrade"):
        Profile(profile.folder)
