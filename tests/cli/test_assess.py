import json
import runpy
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT

from msdasr import assessment, cli
from msdasr.audio.samples import write_wav
from msdasr.corpus.table import read_table, write_table


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return assessment.simulate(tmp_path_factory.mktemp("simulated"), (3, 0, 3))


@pytest.fixture
def assess(capsys, monkeypatch):
    monkeypatch.setattr(cli, "COMMANDS", ("assess",))

    def call(*arguments, status=0):
        assert cli.main(["assess", *map(str, arguments)]) == status
        return capsys.readouterr()

    return call


def test_recordings_and_their_table_give_the_same_evaluation_and_classes(assess, corpus, tmp_path):
    assess("features", corpus, "-o", tmp_path / "table.csv", "--nj", 2)
    direct, from_table = (
        json.loads(assess("evaluate", data, "--json").out) for data in (corpus, tmp_path / "table.csv")
    )
    assert direct == from_table
    assert next(iter(direct)) == "balanced_accuracy"
    assert all(control["speakers"] == 6 for control in direct["controls"].values())
    assess("train", tmp_path / "table.csv", "-o", tmp_path / "model")
    printed = assess("predict", corpus.parent, "--model", tmp_path / "model")
    assert printed.out.split()[1::2] == ["neurotypical"] * 3 + ["apraxia"] * 3
    assert "no diagnosis" in printed.err


def test_opensmile_beside_the_handcrafted_features(assess, corpus):
    pytest.importorskip("opensmile")
    result = json.loads(assess("evaluate", corpus, "--compare", "opensmile", "--json").out)
    assert list(result["approaches"]) == ["handcrafted", "opensmile"]


def test_mistakes_get_a_message(assess, corpus, tmp_path):
    write_wav(tmp_path / "quiet.wav", np.zeros(16000))
    assert "no speech" in assess("features", tmp_path / "quiet.wav", "-o", tmp_path / "out.tsv", status=1).err
    assert "no speech" in assess("report", tmp_path / "quiet.wav", "-o", tmp_path / "out.html", status=1).err
    assert "is the input" in assess("features", corpus, "-o", corpus, status=1).err
    assert "Did you mean 'opensmile'" in assess("evaluate", corpus, "--compare", "smile", status=1).err
    assert "damaged" in assess("predict", corpus, "--model", corpus, status=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["quiet.wav"]


def test_recipe_compares_severity_levels_on_shared_prompts(corpus, tmp_path, monkeypatch):
    rows = read_table(corpus)
    for row, severity in zip(
        rows, np.repeat(["control", "mild", "mild", "moderate", "severe", "severe"], 2), strict=True
    ):
        row.update(severity=str(severity), path=str(corpus.parent / row["path"]))
    write_table(tmp_path / "in.tsv", ["path", "speaker", "severity", "text"], rows[:-1])
    arguments = ["--corpus", str(tmp_path / "in.tsv"), "--exp", str(tmp_path), "--permutations", "3"]
    recipe = runpy.run_path(str(ROOT / "recipes/assessment/run.py"))
    recipe["run"](recipe["parser"]().parse_args(arguments))
    result = json.loads((tmp_path / "results.json").read_text())
    assert result["speakers"] == {"mild": 2, "mild-to-severe": 3}
    assert not any("Prompts differ" in note for note in result["notes"])
    assert "Reference mean" in (tmp_path / "report.html").read_text()


def test_the_command_line_loads_no_numerical_library():
    code = "import sys, msdasr.cli.assess; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
