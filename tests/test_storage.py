import numpy as np
import pytest

from msdasr.errors import MsdasrError
from msdasr.storage import atomic, load_bundle, save_bundle


@pytest.fixture
def path(tmp_path):
    save_bundle(tmp_path / "m", "model", 2, {"x": np.arange(100.0)}, {"name": "가"})
    return tmp_path / "m"


def test_round_trip(path):
    arrays, info = load_bundle(path, "model", 3)
    assert (arrays["x"].tolist(), info) == (list(range(100)), {"name": "가"})


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-8], lambda b: b[:-1] + b"!", lambda b: b"", lambda b: b"some text\n" * 9]
)
def test_damage_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(MsdasrError, match="damaged"):
        load_bundle(path, "model", 2)


def test_a_newer_version_or_another_kind_is_refused(path):
    with pytest.raises(MsdasrError, match="Upgrade"):
        load_bundle(path, "model", 1)
    with pytest.raises(MsdasrError, match="not a classifier"):
        load_bundle(path, "classifier", 2)


def test_a_failed_write_leaves_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(MsdasrError, match="not finite"):
        save_bundle(path, "model", 2, {"x": np.array([np.nan])}, {})
    with pytest.raises(OSError, match="No space"), atomic(path) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]
