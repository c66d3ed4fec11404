import zipfile

import pytest
from voices import enrolled

from msdasr import MsdasrError, Profile


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    profile = enrolled(folder / "ann")
    profile.configure(name="Zoë", wait=4)
    profile.add_phrases(["Only typed."])
    profile.remove_phrases(["Good morning"])
    profile.export(folder / "ann.zip")
    return profile, folder / "ann.zip"


def test_an_import_is_the_same_profile(exported, tmp_path):
    profile, path = exported
    copy = Profile.from_export(path, tmp_path / "copy", model="mfcc")
    assert (copy.manifest.name, copy.manifest.wait) == ("Zoë", 4)
    assert (copy.phrases, copy.recordings) == (profile.phrases, profile.recordings)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda name, data: None if name == "profile.json" else data,
        lambda name, data: data.replace(b'"id": "', b'"id": "../') if name == "profile.json" else data,
        lambda name, data: data if name == "profile.json" else None,
        lambda name, data: data if name == "profile.json" else b"text",
        lambda name, data: data if name == "profile.json" else data + bytes(4_000_000),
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
