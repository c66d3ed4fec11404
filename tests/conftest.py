import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test downloads the encoder, or touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MSDASR_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real speech, which is no part of the project."""
    folder = Path(os.environ.get("MSDASR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real speech at {folder}; set MSDASR_DATA")
    return folder


@pytest.fixture(scope="session")
def peers():
    """The folder that holds Kaldi's programs and sclite."""
    folder = Path(os.environ.get("MSDASR_PEERS", ROOT / ".peers")) / "bin"
    if not shutil.which("gmm-est", path=folder):
        pytest.skip("Kaldi and sclite are not installed; run local/install_peers.sh")
    return folder
