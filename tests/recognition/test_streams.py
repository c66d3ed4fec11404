"""An encoder model with a second stream of MFCCs, on a random encoder."""

from dataclasses import replace

import numpy as np
import pytest
from small_speech import WORDS, small_speech
from tiny_whisper import write_whisper
from voices import said

from msdasr.cli import main
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.features.stored import store
from msdasr.recognition.enrollment import Take, enroll
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.settings import RESOURCES, read_settings, updated
from msdasr.training.groups import adapt_to_group

SMALL = "[augment]\nwords = 300\nphrases = 30\n[model]\nleaves = 130\ngaussians = 300\n"


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    return small_speech(tmp_path_factory.getbasetemp()).folder


@pytest.fixture(scope="module")
def folder(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    write_whisper(folder)
    (folder / "small.toml").write_text(f'base = "mfcc"\n{SMALL}')
    own = f"lda_dim = 2\nkept_dim = 20\n[front_end]\nencoder = '{folder}'\nlayers = [2]\n"  # too few axes to do well
    (folder / "both.toml").write_text(f'base = "encoder"\n{SMALL}{own}[scorers.mfcc]\nconf = "small.toml"')
    assert main(["train", str(speech / "train"), "-o", str(folder / "model"), "--conf", str(folder / "both.toml")]) == 0
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return Model.load(folder / "model")


def test_the_second_stream_mends_errors(model, folder, speech):
    clips = [(clip.text, model.analyse(load(clip))) for clip in read_corpus(speech / "words")]
    first = model.configured(updated(read_settings(folder / "both.toml"), {"scorers": {"mfcc": {"weight": 0}}}))
    assert [scorer.entry.name for scorer in first.scorers] == ["hmm", "templates"]
    with_it, without = (
        sum(decoder.decode(clip).text != text for text, clip in clips)
        for decoder in (PhraseDecoder(model, WORDS), PhraseDecoder(first, WORDS))
    )
    assert with_it < 0.7 * without


def test_an_hmm_is_adapted_beside_another_as_it_would_be_alone(model, folder, tmp_path):
    second, small = model.scorer("mfcc"), read_settings(folder / "small.toml")
    alone = replace(model, scorers=(replace(second, entry=model.hmm.entry),))
    takes = [Take(word, word, model.analyse(said(word))) for word in WORDS[:10]]
    enroll(model, takes).model.save(tmp_path / "voice")
    names = [front_end.name for front_end in model.front_ends]
    spans = [store(tmp_path / f"{name}.npy", [take.clip.frames[name] for take in takes]).spans() for name in names]
    group = [(take.text, dict(zip(names, its, strict=True))) for take, *its in zip(takes, *spans, strict=True)]
    for beside, by_itself in (
        (Model.load(tmp_path / "voice"), enroll(alone, takes).model),
        (
            adapt_to_group(model, group, read_settings(folder / "both.toml"), "severity"),
            adapt_to_group(alone, group, small, "severity"),
        ),
    ):
        means = beside.scorer("mfcc").acoustic.gmms.means
        np.testing.assert_allclose(means, by_itself.hmm.acoustic.gmms.means, atol=0.01)
        assert np.abs(means - second.acoustic.gmms.means).max() > 0.1


def test_an_ablation_takes_a_part_out_of_every_hmm(monkeypatch):
    monkeypatch.syspath_prepend(RESOURCES / "local")
    from ablate import GROUP_PARTS, without

    ablated = without(read_settings("encoder"), GROUP_PARTS["pauses inside words"])
    assert [own.decoding.pause_cost for entry, own in ablated.listed.items() if entry.kind == "hmm"] == [np.inf] * 2
