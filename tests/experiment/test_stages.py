"""The whole experiment, on a tiny synthetic corpus."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from msdasr.audio.samples import read_audio, write_wav
from msdasr.cli import main
from msdasr.corpus.read import read_corpus
from msdasr.corpus.table import read_table
from msdasr.experiment import models
from msdasr.experiment.demo import synthesize_demo
from msdasr.experiment.splits import make_tasks
from msdasr.profiles.profile import Profile

SETTINGS = """base = "mfcc"
[augment]
words = 300
phrases = 20
[model]
leaves = 130
gaussians = 300
[groups]
min_controls = 2
speeds = [1.1]
[protocol]
sizes = [5, 10]
draws = 2
"""
NAME = "=1+<b>x</b>|../y"


@dataclass
class Experiment:
    root: Path

    def call(self, exp="exp"):
        paths = {"typical": "typical", "corpus": "corpus", "conf": "tiny.toml", "exp": exp}
        return ["experiment", *(f"--{option}={self.root / name}" for option, name in paths.items())]

    def run(self, capsys, *options):
        """The stages that ran."""
        capsys.readouterr()
        assert main([*self.call(), *options]) == 0
        return [int(number) for number in re.findall(r"Stage (\d) took", capsys.readouterr().err)]

    def read(self, name):
        return (self.root / "exp" / name).read_bytes()


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    root = tmp_path_factory.mktemp("experiment")
    synthesize_demo(root, size=0.15)
    table = root / "corpus" / "utterances.tsv"
    table.write_text(table.read_text().replace("\tM02\t", f"\t{NAME}\t"))
    (root / "tiny.toml").write_text(SETTINGS)
    assert main(Experiment(root).call()) == 0
    return Experiment(root)


@pytest.fixture
def copy(first, tmp_path):
    shutil.copytree(first.root, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("exp*"))
    return Experiment(tmp_path)


def test_the_tables_hold_every_system_and_enrollment_helps(first):
    rows = read_table(
        first.root / "exp" / "results.tsv", ("task", "system", "n", "speaker", "severity", "errors", "words")
    )
    words = {(row["system"], row["n"]) for row in rows if row["task"] == "words"}
    assert words >= {(system, "0") for system in ("baseline", "mild", "mild-to-severe", "universal")}
    assert words >= {
        (s, n) for s in ("adapted-baseline", "adapted-universal", "manual", "automatic") for n in ("5", "10")
    }

    def total(column, *key):
        return sum(int(row[column]) for row in rows if (row["task"], row["system"], row["n"]) == key)

    assert total("words", "words-unseen", "automatic", "10") == total("words", "words", "automatic", "10") > 0
    assert total("errors", "words", "automatic", "10") < total("errors", "words", "baseline", "0")
    assert total("errors", "commands", "automatic", "all") < 0.2 * total("words", "commands", "automatic", "all")
    assert first.read("base/model.msdasr") != first.read("environment/baseline.msdasr")


def test_the_reports_say_synthetic_and_keep_names_as_text(first):
    page, markdown = first.read("report.html").decode(), first.read("RESULTS.md").decode()
    assert "synthetic" in page
    assert "synthetic" in markdown
    assert page.count("data:image/svg") == 2
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page
    assert r"=1+\<b>x\</b>\|../y" in markdown
    assert b"\t=1" not in first.read("results.tsv")


def test_the_model_set_classifies_and_adapts_a_new_user(first, tmp_path):
    clips = [clip for clip in read_corpus(first.root / "corpus") if clip.speaker == "S02"][:10]
    for clip in clips:
        shutil.copy(clip.path, tmp_path / f"{clip.text}.wav")
    assert main(["adapt", str(tmp_path), "-o", str(tmp_path / "p"), "--model", str(first.root / "exp" / "models")]) == 0
    assert Profile(tmp_path / "p").manifest.level == "mild-to-severe"


def test_a_speakers_test_clips_reach_no_model_that_serves_them(first, copy, capsys):
    clips = read_corpus(copy.root / "corpus", need={"text"})
    tasks = make_tasks(copy.root / "corpus", clips)
    (speaker,) = tasks.folds[1].test_speakers
    for clip in tasks.words[speaker].test:
        if clip not in tasks.commands[speaker].enroll:
            write_wav(clip.path, read_audio(clip.path)[::-1])
    copy.run(capsys, "--nj", "3")

    files = [path.relative_to(first.root / "exp") for path in (first.root / "exp").rglob("*.msdasr")]
    theirs = [file for file in files if file.parts[0] in ("base", "environment") or "fold-2" in str(file)]
    assert {file.parts[0] for file in theirs} == {"base", "environment", "severity", "speakers"}
    assert all(first.read(file) == copy.read(file) for file in theirs)
    before, after = (json.loads(run.read(models.DECISIONS))["calibrations"] for run in (first, copy))
    assert before["fold-2"] == after["fold-2"]
    assert first.read("severity/fold-1/universal.msdasr") != copy.read("severity/fold-1/universal.msdasr")

    def own(run):
        return [row["classified"] for row in read_table(run.root / "exp" / "clips.tsv") if row["speaker"] == speaker]

    assert own(first) == own(copy)


def test_only_what_changed_runs_again(copy, capsys):
    conf = copy.root / "tiny.toml"
    conf.write_text(SETTINGS + "full = false\n")
    assert copy.run(capsys, "--stop-stage", "3") == [1, 2, 3]
    assert copy.run(capsys, "--stage", "5") == [4, 5, 6, 7, 8]
    assert copy.run(capsys) == []
    assert copy.run(capsys, "--stage", "8") == [8]
    conf.write_text(conf.read_text() + "[speaker]\ntau = 5\n")
    assert copy.run(capsys, "--stop-stage", "6") == [6]
    assert not (copy.root / "exp" / "results.tsv").exists()
    (copy.root / "exp" / "environment" / "baseline.msdasr").write_bytes(b"cut short")
    assert copy.run(capsys, "--stop-stage", "4") == [4]
    clip = next((copy.root / "corpus").rglob("*.wav"))
    write_wav(clip, read_audio(clip)[::-1])
    assert copy.run(capsys, "--stop-stage", "4") == [1, 2, 4]
    lexicon = copy.root / "lexicon.txt"
    lexicon.write_bytes(copy.read("data/lexicon.txt"))
    assert copy.run(capsys, "--stop-stage", "3", "--lexicon", str(lexicon)) == [1, 2, 3]
    lexicon.write_text(lexicon.read_text().replace(" S", " Z"))
    assert copy.run(capsys, "--stop-stage", "3", "--lexicon", str(lexicon)) == [1, 2, 3]


def wait_for(process, words):
    assert any(words in line for line in process.stderr), f"ended before '{words}'"


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", *arguments], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    )


def test_a_killed_run_resumes_to_the_same_results(first, copy, capsys):
    with start("msdasr", *copy.call()) as process:
        wait_for(process, "Stage 5,")
        time.sleep(0.2)
        process.kill()
    assert copy.run(capsys, "--nj", "1") == [5, 6, 7, 8]
    assert copy.read("clips.tsv") == first.read("clips.tsv")


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(first):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, quiet = f"tcp://127.0.0.1:{port}", {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    dask, local = (
        [sys.executable, "-m", "dask"],
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    cluster = [subprocess.Popen([*dask, "scheduler", "--port", str(port), *local], **quiet)]
    cluster += [
        subprocess.Popen([*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local], **quiet) for _ in range(2)
    ]
    try:
        with start("msdasr", *first.call("exp-cluster"), "--scheduler", address) as process:
            wait_for(process, "Stage 5,")
            time.sleep(0.3)
            cluster[1].send_signal(signal.SIGKILL)
            notes = process.communicate(timeout=200)[1]
        assert process.returncode == 0, notes
    finally:
        for member in cluster:
            member.kill()
            member.wait()
    for name in "clips.tsv", "models/universal.msdasr":
        assert (first.root / "exp-cluster" / name).read_bytes() == first.read(name)


def test_an_unreadable_test_clip_counts_as_deleted(copy, capsys):
    (copy.root / "tiny.toml").write_text(SETTINGS + "full = false\n")
    (copy.root / "corpus" / "S01" / "S01-s3-001.wav").write_bytes(b"")
    copy.run(capsys)
    rows = [row for row in read_table(copy.root / "exp" / "clips.tsv") if row["utt"] == "S01-s3-001"]
    assert {(row.get("heard", ""), row["errors"]) for row in rows} == {("", "1")}


def test_a_folder_with_someone_elses_files_is_left_alone(copy, capsys):
    (copy.root / "exp" / "models").mkdir(parents=True)
    (copy.root / "exp" / "models" / "mine").write_text("keep")
    assert main(copy.call()) == 1
    assert "Choose another --exp" in capsys.readouterr().err
    assert copy.read("models/mine") == b"keep"


def test_korean(tmp_path, capsys):
    synthesize_demo(tmp_path, language="ko", size=0.15)
    (tmp_path / "tiny.toml").write_text('lexicon = "espeak:ko"\n' + SETTINGS + "full = false\n")
    Experiment(tmp_path).run(capsys)
    rows = [row for row in read_table(tmp_path / "exp" / "clips.tsv") if (row["task"], row["n"]) == ("words", "10")]
    assert all(re.fullmatch("[가-힣]+", row["said"]) for row in rows)
    assert sum(row["errors"] == "0" for row in rows) > 0.7 * len(rows) > 0
