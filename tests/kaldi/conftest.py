import sys
from pathlib import Path

import pytest
from small_speech import small_speech

from msdasr.cli import main

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "local"))  # for the Kaldi recipe in local/peer


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    return small_speech(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def kaldi(peers, speech):
    from peer.programs import Kaldi

    return Kaldi(peers, speech.folder, jobs=1)


@pytest.fixture(scope="session")
def msdasr_kaldi(speech):
    """Runs ``msdasr kaldi`` in the speech's folder, and returns its exit status."""

    def run(command):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(speech.folder)
            return main(["kaldi", *command.split()])

    return run


@pytest.fixture(scope="session")
def exported(speech, msdasr_kaldi):
    """The model in export/, and the training clips' projected features and alignments in tables/."""
    assert msdasr_kaldi("export -o export --words words.txt --model model.msdasr") == 0
    assert msdasr_kaldi("features train -o tables --projected --model model.msdasr") == 0
    assert msdasr_kaldi("align train -o tables --model model.msdasr") == 0
    return speech.folder / "export"
