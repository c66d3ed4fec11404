import pytest
from tiny_whisper import write_whisper


@pytest.fixture(scope="session")
def whisper(tmp_path_factory):
    """The folder of a small random Whisper, and its weights."""
    folder = tmp_path_factory.mktemp("whisper")
    return str(folder), write_whisper(folder)
