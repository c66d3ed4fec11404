import shutil

import pytest
from voices import enrolled

from msdasr import Profile


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return enrolled(tmp_path_factory.mktemp("profile") / "ann")


@pytest.fixture
def profile(original, tmp_path):
    return Profile(shutil.copytree(original.folder, tmp_path / "ann"))
