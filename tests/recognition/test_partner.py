"""An encoder model with its MFCC partner, on a random encoder."""

from dataclasses import replace

import numpy as np
import pytest
from small_speech import WORDS, small_speech
from tiny_whisper import write_whisper
from voices import said

from msdasr.cli import main
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.errors import MsdasrError
from msdasr.features.cache import store
from msdasr.recognition.enrollment import Take, enroll
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.settings import read_settings, updated
from msdasr.training.groups import adapt_to_group

SMALL = "[augment]\nwords = 300\nphrases = 30\n[model]\nleaves = 130\ngaussians = 300\n"


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    return small_speech(tmp_path_factory.getbasetemp()).folder


@pytest.fixture(scope="module")
def model(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("partner")
    write_whisper(folder)
    (folder / "small.toml").write_text(f'base = "mfcc"\n{SMALL}')
    own = f"lda_dim = 2\nkept_dim = 20\n[front_end]\nencoder = '{folder}'\nlayers = [2]\n"  # too few axes to do well
    (folder / "both.toml").write_text(f'base = "encoder"\npartner = "small.toml"\n{SMALL}{own}')
    assert main(["train", str(speech / "train"), "-o", str(folder / "model"), "--conf", str(folder / "both.toml")]) == 0
    return Model.load(folder / "model")


def alone(model):
    return replace(model, settings=updated(model.settings, {"decoding": {"partner_weight": 0}}))


def test_a_clip_carries_the_frames_that_the_partner_was_trained_on(model):
    theirs, carried = model.partner.analyse(said("window")).frames, model.analyse(said("window")).mfcc_part.frames
    assert abs(len(theirs) - len(carried)) <= 2
    np.testing.assert_allclose(carried[: len(theirs)], theirs[: len(carried)], rtol=1e-3, atol=1e-3)
    assert not len(model.analyse(np.zeros(100, "f")).mfcc_part.frames)


def test_the_partner_mends_errors(model, speech):
    clips = [(clip.text, model.analyse(load(clip))) for clip in read_corpus(speech / "words")]
    with_it, without = (
        sum(decoder.decode(clip).text != text for text, clip in clips)
        for decoder in (PhraseDecoder(model, WORDS), PhraseDecoder(alone(model), WORDS))
    )
    assert with_it < without / 2


def test_the_partner_is_adapted_as_it_would_be_alone(model, tmp_path):
    takes = [Take(word, word, model.analyse(said(word))) for word in WORDS[:10]]
    parts = [replace(take, clip=take.clip.mfcc_part) for take in takes]
    enroll(model, takes).model.save(tmp_path / "voice")
    pairs = [(Model.load(tmp_path / "voice").partner, enroll(model.partner, parts).model)]
    whole, part = (
        list(zip(WORDS, store(tmp_path / name, [take.clip.frames for take in some]).spans(), strict=False))
        for name, some in (("whole.npy", takes), ("part.npy", parts))
    )
    pairs += [(adapt_to_group(model, whole, "severity").partner, adapt_to_group(model.partner, part, "severity"))]
    for beside, by_itself in pairs:
        np.testing.assert_array_equal(beside.acoustic.gmms.means, by_itself.acoustic.gmms.means)
        assert not np.array_equal(beside.acoustic.gmms.means, model.partner.acoustic.gmms.means)
    assert enroll(alone(model), takes).model.partner is None


def test_only_an_encoder_model_has_a_partner(tmp_path):
    (tmp_path / "odd.toml").write_text('partner = "mfcc"')
    with pytest.raises(MsdasrError, match="beside an encoder"):
        read_settings(tmp_path / "odd.toml")
