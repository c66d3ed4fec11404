import os
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
from voices import enrolled, said

from msdasr import MsdasrError, Profile
from msdasr.server.store import Store


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    profile = enrolled(folder / "ann")
    profile.configure(name="Zoë", wait=4)
    profile.add_phrases(["Only typed.", "Take me to the toilet | loo"])
    profile.configure(pronunciations={"Siobhan": ["shiv awn"]})
    profile.add_check("vowel", "", said("ah"))
    profile.remove_phrases(["Good morning"])
    profile.export(folder / "ann.zip")
    return profile, folder / "ann.zip"


def test_an_import_is_the_same_profile(exported, tmp_path):
    profile, path = exported
    copy = Profile.from_export(path, tmp_path / "copy", model="mfcc")
    assert (copy.manifest.name, copy.manifest.wait) == ("Zoë", 4)
    assert (copy.phrases, copy.recordings) == (profile.phrases, profile.recordings)
    assert (copy.checks, copy.manifest.pronunciations) == (profile.checks, {"Siobhan": ("shiv awn",)})
    assert copy.phrase("Take me to the toilet").said == ("loo",) and len(copy.checks) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda name, data: None if name == "profile.json" else data,
        lambda name, data: data.replace(b'"id": "', b'"id": "../') if name == "profile.json" else data,
        lambda name, data: data[:-9] if name == "profile.json" else data,
    ],
)
def test_a_bad_archive_leaves_nothing(exported, tmp_path, spoil):
    with zipfile.ZipFile(exported[1]) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            if data := spoil(name, good.read(name)):
                bad.writestr(name, data)
    with pytest.raises(MsdasrError, match="damaged"):
        Profile.from_export(tmp_path / "bad.zip", tmp_path / "copy", model="mfcc")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.zip"]


@pytest.mark.parametrize("spoil", [lambda _: None, lambda _: b"text", lambda x: x[:9000], lambda x: x + bytes(4 << 20)])
def test_a_damaged_recording_is_named_and_the_rest_are_imported(exported, tmp_path, spoil):
    profile, path = exported
    with zipfile.ZipFile(path) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            if data := spoil(good.read(name)) if profile.recordings[1].id in name else good.read(name):
                bad.writestr(name, data)
    copy = Profile.from_export(tmp_path / "bad.zip", tmp_path / "copy", model="mfcc")
    assert len(copy.recordings) == 9 and "'Open the window'" in copy.notes[0]


def test_an_export_that_was_zipped_again_as_a_folder(exported, tmp_path):
    shutil.unpack_archive(exported[1], tmp_path / "files" / "Zoë")
    (tmp_path / "files" / "__MACOSX" / "Zoë").mkdir(parents=True)
    (tmp_path / "files" / "__MACOSX" / "Zoë" / "._profile.json").write_bytes(b"\0")
    again = shutil.make_archive(tmp_path / "again", "zip", tmp_path / "files")
    assert Profile.from_export(again, tmp_path / "copy", model="mfcc").recordings == exported[0].recordings


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_kill_during_an_import_lists_nothing_and_leaves_nothing(exported, tmp_path):
    code = """import os, sys, msdasr
from msdasr.profiles.voice import Voice
Voice.learn = lambda *_: (print(flush=True), input())
msdasr.Profile.from_export(*sys.argv[1:], model="mfcc")"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, exported[1], tmp_path / "copy"], **pipes) as importer:
        importer.stdout.readline()
        assert Store(tmp_path, "mfcc").ids() == [] and len(list(tmp_path.rglob("*.wav"))) == 11
        importer.send_signal(signal.SIGKILL)
    assert Store(tmp_path, "mfcc").ids() == [] and not any(tmp_path.iterdir())
