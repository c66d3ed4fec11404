"""The whole experiment, on a tiny synthetic corpus."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import soxr
from tiny_whisper import write_whisper

from msdasr.audio.samples import RATE, read_audio, write_wav
from msdasr.cli import main
from msdasr.corpus.kaldi_dir import write_kaldi_dir
from msdasr.corpus.read import read_corpus
from msdasr.corpus.table import read_table, write_table
from msdasr.experiment import models
from msdasr.experiment.demo import synthesize_demo
from msdasr.experiment.setup import Setup
from msdasr.experiment.splits import make_tasks
from msdasr.experiment.tuned import SYSTEMS
from msdasr.profiles.profile import Profile
from msdasr.recognition import confidence
from msdasr.settings import read_settings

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
TRACTS = 0.75, 1.3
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
    # So that the baseline errs often on any processor, each speaker's vocal tract is made far longer or shorter.
    for clip in read_corpus(root / "corpus"):
        if clip.severity != "control":
            speed = TRACTS[int(clip.speaker[-1]) % 2]
            write_wav(clip.path, soxr.resample(read_audio(clip.path), RATE * speed, RATE))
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
    assert total("errors", "words", "baseline", "0") >= 10
    assert total("errors", "words", "automatic", "10") < 0.6 * total("errors", "words", "baseline", "0")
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


@pytest.mark.parametrize(("speaker", "level"), [("C01", "mild"), ("S02", "mild-to-severe")])
def test_the_model_set_classifies_and_adapts_a_new_user(first, tmp_path, speaker, level):
    """The least and the most impaired voice, with all their clips, lie far from so tiny a classifier's boundary."""
    clips = [clip for clip in read_corpus(first.root / "corpus") if clip.speaker == speaker]
    write_table(table := tmp_path / "takes.tsv", ("path", "text"), [(clip.path, clip.text) for clip in clips])
    assert main(["adapt", str(table), "-o", str(tmp_path / "p"), "--model", str(first.root / "exp" / "models")]) == 0
    assert Profile(tmp_path / "p").manifest.level == level


def cells(folder):
    """Errors and words by task, system and N."""
    found = {}
    for row in read_table(folder / "results.tsv"):
        key = row["task"], row["system"], row["n"]
        found[key] = [a + int(row[b]) for a, b in zip(found.get(key, [0, 0]), ("errors", "words"), strict=True)]
    return found


def test_the_kaldi_files_give_the_reported_figures(first, capsys):
    exp = first.root / "exp"
    for (task, system, n), expected in list(cells(exp).items())[::5]:
        paths = exp / f"data/tasks/{task}/test/text", exp / f"runs/1/hypotheses/{system}/{task}-{n}.txt"
        assert main(["score", *map(str, paths), "--json"]) == 0
        result = json.loads(capsys.readouterr().out)
        assert [result[key] for key in ("errors", "words", "missing", "extra")] == [*expected, [], []]
    enrolled, tested = (read_corpus(exp / "data/tasks/words" / name) for name in ("enroll-5", "test"))
    assert len(enrolled) == 5 * len({clip.speaker for clip in tested}) and not set(enrolled) & set(tested)
    assert len(list(exp.glob("data/tasks/commands/words/*.txt"))) in (0, len(enrolled) // 5)


def test_the_manuscripts_files(first):
    folder = first.root / "exp/runs/1/manuscript"
    assert [path.read_bytes()[:4] for path in sorted(folder.glob("*.[ps][dv][fg]"))] == [b"%PDF", b"<?xm"] * 2
    assert len(list(folder.glob("*.tex"))) == first.read("report.html").count(b"<table>")
    assert r"=1+$<$b$>$x" in (folder / "each-speaker.tex").read_text()
    assert "Kim, J. Yoo" in first.read("RESULTS.md").decode().split("\n## ")[0]


def test_runs_are_kept_compared_joined_and_repeated(copy, capsys):
    exp, conf = copy.root / "exp", copy.root / "tiny.toml"
    conf.write_text(SETTINGS.replace("draws = 2", "draws = 1\nfolds = 2"))
    copy.run(capsys)
    before = cells(exp)

    said = (exp / "data/tasks/words/test/text").read_text()
    (copy.root / "hyp").write_text(said.partition("\n")[2])
    add = ["experiment", "--exp", str(exp), "--add", f"oracle={copy.root / 'hyp'}"]
    assert main([*add, "--add", f"twin={exp / 'runs/1/hypotheses/automatic'}"]) == 0
    notes, after = capsys.readouterr().err, cells(exp)
    assert " took " not in notes and "count as deleted" in notes
    assert after["words", "oracle", "0"] == [1, said.count("\n")] and ("commands", "oracle", "0") not in after
    assert all(after[task, "twin", n] == its for (task, system, n), its in before.items() if system == "automatic")
    sections = copy.read("RESULTS.md").decode().split("\n## ")
    assert {section.split("\n")[0] for section in sections if "twin" not in section} <= {
        *("The severity classifier", "Rejection and confidence", "Who stands behind each model"),
        "Where this departs from the paper",
    }
    assert all("oracle" in path.read_text() for path in exp.glob("runs/2/manuscript/*.svg"))
    assert main([*add[:-1], f"../x={copy.root / 'hyp'}"]) == main([*add[:-1], f"x={conf}"]) == 1

    conf.write_text(conf.read_text().replace("draws", "full = false\ndraws") + "[decoding]\nbeam = 5\n")
    copy.run(capsys)
    assert (cells(exp / "runs/1"), cells(exp / "runs/3")) == (before, cells(exp))
    assert main(["compare", str(exp), "--json"]) == 0
    compared = json.loads(capsys.readouterr().out)
    assert compared["differences"]["decoding.beam"][1] == "5.0"
    for cell in compared["cells"]:
        key = cell["task"], cell["system"], cell["n"]
        assert [cell["first"], cell["second"]] == [100 * its[key][0] / its[key][1] for its in (after, cells(exp))]

    conf.unlink()
    (copy.root / "corpus").rename(copy.root / "moved")
    repeat = [
        "experiment",
        "--repeat",
        str(exp),
        "--exp",
        str(copy.root / "again"),
        "--corpus",
        str(copy.root / "moved"),
    ]
    assert main(repeat) == 0 and "Every hypothesis is the same" in capsys.readouterr().out
    reverse(read_corpus(copy.root / "moved")[:1])
    assert main(repeat) == 1 and "run's: corpus." in capsys.readouterr().err


def test_the_published_protocol_learns_from_all_but_block_two(copy, capsys):
    (copy.root / "tiny.toml").write_text(SETTINGS.replace("draws = 2", "draws = 1\npublished = true"))
    clips = [replace(clip, block=f"B{clip.session[-1]}") for clip in read_corpus(copy.root / "corpus")]
    (copy.root / "corpus/utterances.tsv").unlink()
    write_kaldi_dir(clips, copy.root / "corpus")
    copy.run(capsys)
    own = [clip for clip in clips if clip.speaker == "S01"]
    enrolled = {
        clip.id
        for clip in read_corpus(copy.root / "exp/data/tasks/words" / f"enroll-{sum(c.block != 'B2' for c in own)}")
    }
    assert enrolled == {clip.id for clip in clips if clip.block != "B2" and clip.severity != "control"}
    assert "published protocol" in copy.read("RESULTS.md").decode()
    models = [copy.read("severity/fold-1/universal.msdasr")]
    for changed in [clip for clip in clips if clip.block == "B2"], own[:1]:
        reverse(changed)
        copy.run(capsys, "--stop-stage", "5")
        models.append(copy.read("severity/fold-1/universal.msdasr"))
    assert models[0] == models[1] != models[2]


def reverse(clips):
    for clip in clips:
        write_wav(clip.path, read_audio(clip.path)[::-1])


def test_a_speakers_test_clips_reach_nothing_that_serves_them(copy, capsys, monkeypatch):
    """Each check has a positive control: the same change does reach what serves the other speakers."""
    monkeypatch.setattr(confidence, "MIN_TRIALS", 2)  # or every fold would keep the same default calibration
    tasks = make_tasks(copy.root / "corpus", read_corpus(copy.root / "corpus", need={"text"}))
    (speaker,) = tasks.folds[1].test_speakers

    def state(*options):
        copy.run(capsys, "--stop-stage", "7", *options)
        exp = copy.root / "exp"
        files = {path.relative_to(exp).as_posix(): path.read_bytes() for path in exp.rglob("*.msdasr")}
        return files, json.loads(copy.read(models.DECISIONS))

    def same(one, other, prefix):
        found = [one[name] == other.get(name) for name in one if name.startswith(prefix)]
        assert found
        return all(found)

    before, decided = state()
    reverse(clip for clip in tasks.words[speaker].test if clip not in tasks.commands[speaker].enroll)
    after, decided_after = state("--nj", "3")
    assert all(same(before, after, prefix) for prefix in ("base", "environment", "severity/fold-2", "speakers/fold-2"))
    assert not any(same(before, after, prefix) for prefix in ("severity/fold-1", "speakers/fold-1"))
    for learned in "calibrations", "classifiers":
        assert decided[learned]["fold-2"] == decided_after[learned]["fold-2"]
        assert decided[learned]["fold-1"] != decided_after[learned]["fold-1"]


def test_a_control_who_is_tested_does_not_train_the_environment(copy, capsys):
    (copy.root / "tiny.toml").write_text(SETTINGS.replace("min_controls = 2", "min_controls = 1"))
    clips = read_corpus(copy.root / "corpus")
    tested, other = sorted({clip.speaker for clip in clips if clip.severity == "control"})[:2]
    own = [clip for clip in clips if clip.speaker == tested]
    rows = [(clip.id, "enroll" if place < 5 else "test") for place, clip in enumerate(own)]
    write_table(copy.root / "corpus" / "task-words.tsv", ("utt", "role"), rows)
    baselines = []
    for changed in None, tested, other:
        reverse(clip for clip in clips if clip.speaker == changed)
        copy.run(capsys, "--stop-stage", "4")
        baselines.append(copy.read("environment/baseline.msdasr"))
    assert baselines[0] == baselines[1] != baselines[2]


def test_the_papers_method_keeps_the_search_as_wide_as_ours():
    own = read_settings("encoder")
    paper = Setup(Path(), own, [], [], None, map).paper_settings
    assert (paper.decoding.beam, paper.decoding.list_active) == (own.decoding.beam, own.decoding.list_active)
    assert (paper.speaker, paper.decoding.pause_cost) == (read_settings("paper").speaker, float("inf"))
    assert len(paper.front_ends) == 1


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


def test_tuning_adds_its_systems_and_learns_nothing_that_it_must_not(copy, capsys, monkeypatch):
    """On a random network, with a stand-in for the slow descent that notes which audio it is given."""
    write_whisper(copy.root)
    network = f"lda_dim = 8\nkept_dim = 20\n[front_end]\nencoder = '{copy.root}'\nlayers = [2]\n"
    protocol = "[scorers.mfcc]\nweight = 0\n[protocol]\nsizes = [5]\ndraws = 1\nfull = false\ntuning = true\n"
    (copy.root / "tiny.toml").write_text(SETTINGS.replace("mfcc", "whisper").split("[groups]")[0] + network + protocol)
    clips = [clip for clip in read_corpus(copy.root / "corpus") if clip.speaker in ("M01", "S01", "S02")]
    own = [clip for clip in clips if clip.speaker == "S01"]
    roles = {clip.id: "enroll" for clip in own[:6]} | {clip.id: "test" for clip in own[6:8]}
    for task in "words", "commands", "dictation", "phrases":
        write_table(copy.root / "corpus" / f"task-{task}.tsv", ("utt", "role"), roles.items())
    ids, given = {read_audio(clip.path).tobytes(): clip.id for clip in clips}, []

    def tune(name, start, takes, seed):
        given.append({ids.get(samples.tobytes(), "") for samples, _ in takes})
        return SimpleNamespace(adapter=start)

    monkeypatch.setattr("msdasr.whisper.tuning.tune", tune)
    copy.run(capsys)
    universal, *personal = given
    assert {name[:3] for name in universal} >= {"M01", "S02"}
    assert universal.isdisjoint(clip.id for clip in own)
    assert {frozenset(some) for some in personal} == {frozenset(list(roles)[:count]) for count in (5, 6)}
    rows = {(row["task"], row["system"]) for row in read_table(copy.root / "exp" / "results.tsv")}
    assert rows >= {(task, system) for task in ("words", "commands", "phrases", "dictation") for system in SYSTEMS}
    assert "Tuning the network" in copy.read("RESULTS.md").decode()


def test_korean(tmp_path, capsys):
    synthesize_demo(tmp_path, language="ko", size=0.15)
    (tmp_path / "tiny.toml").write_text('lexicon = "espeak:ko"\n' + SETTINGS + "full = false\n")
    Experiment(tmp_path).run(capsys)
    rows = [row for row in read_table(tmp_path / "exp" / "clips.tsv") if (row["task"], row["n"]) == ("words", "10")]
    assert all(re.fullmatch("[가-힣]+", row["said"]) for row in rows)
    assert sum(row["errors"] == "0" for row in rows) > 0.7 * len(rows) > 0
