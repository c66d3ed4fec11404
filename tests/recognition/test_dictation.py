"""The decoder as a scorer, and dictation, on a random network beside the shipped MFCC model."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from tiny_whisper import WIDTH, write_whisper
from voices import room, said

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.features.front_end import FrontEnd
from msdasr.models import load_models
from msdasr.recognition import dictation
from msdasr.recognition.dictation import Dictation
from msdasr.recognition.guide import HmmGuide
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.result import NO_SPEECH
from msdasr.recognition.scorers.decoder import DecoderScorer
from msdasr.settings import ScorerSettings
from msdasr.whisper.adapter import Adapter


@pytest.fixture(scope="module")
def mfcc():
    return load_models("mfcc").baseline


@pytest.fixture(scope="module")
def model(mfcc, tmp_path_factory):
    write_whisper(folder := tmp_path_factory.mktemp("whisper"))
    return with_decoder(mfcc, folder)


def with_decoder(mfcc, folder):
    front_end = FrontEnd("encoder", encoder=str(folder), layers=(2,))
    return replace(mfcc, scorers=(*mfcc.scorers, DecoderScorer(ScorerSettings("decoder", "decoder", 1e4), front_end)))


def test_the_guide_wants_all_of_the_speech_explained_and_nothing_more(mfcc):
    guide = HmmGuide(mfcc, mfcc.analyse(said("open the window please")))
    right = ("Open", "the", "window,", "please.")
    for wrong in (), right[:2], right[2:], (*right, "doctor"), ("Yellow", *right[1:]), ("♪",):
        assert guide.whole(wrong) < guide.whole(right)
    assert guide.prefix(right[:1]) > guide.prefix(("Television",))


def test_the_decoder_rescores_a_list(model):
    clip, phrases = model.analyse(said("water")), ["water", "window", "good morning", "yes"]
    scores = model.scorer("decoder").listen(clip).score(phrases)
    ranked = [other.text for other in PhraseDecoder(model, phrases).decode(clip).alternatives]
    assert ranked == [phrases[place] for place in np.argsort(-scores)]


def test_the_hmm_steers_a_decoder_to_which_all_tokens_are_alike(mfcc, tmp_path, monkeypatch):
    for name, value in {"WEIGHT": 1.0, "FLOOR": 20, "FILLER": 8, "WORD_COST": 0}.items():
        monkeypatch.setattr(f"msdasr.recognition.guide.{name}", value)
    weights = write_whisper(tmp_path)
    weights["decoder.embed_tokens.weight"] *= 0
    save_file({f"model.{name}": value.astype("f") for name, value in weights.items()}, tmp_path / "model.safetensors")
    steered = Dictation(with_decoder(mfcc, tmp_path), lambda clip: ["water", "television"])
    for word in "water", "television":
        result = steered.transcribe(said(word))
        assert result.text.lower().split()[0].strip(".,") == word
        assert [written.text for written in result.words] == result.text.split()
    assert steered.transcribe(room(2)) == NO_SPEECH


def test_long_speech_is_cut_in_its_pauses_and_none_is_lost():
    spoken = np.concatenate([said("open the window please", take) for take in range(30)])
    pieces = list(dictation._pieces(spoken))
    np.testing.assert_array_equal(np.concatenate(pieces), spoken)
    assert len(pieces) > 2
    assert all(len(piece) <= 28 * RATE and np.abs(piece[-800:]).max() < 0.01 for piece in pieces)


def test_a_model_without_a_decoder_says_what_dictation_needs(mfcc):
    with pytest.raises(MsdasrError, match="--model encoder"):
        Dictation(mfcc)


def test_a_models_file_holds_its_adapter(model, tmp_path):
    rng = np.random.default_rng(0)
    shapes = {"encoder.fc1.down": (2, WIDTH, 2), "encoder.fc1.up": (2, 2, 2 * WIDTH)}
    tuned = model.with_adapter(Adapter({name: rng.normal(size=shape).astype("f2") for name, shape in shapes.items()}))
    tuned.save(tmp_path / "model")
    plain, before, after = (
        one.analyse(said("water")).frames[one.scorer("decoder").front_end.name]
        for one in (model, tuned, Model.load(tmp_path / "model"))
    )
    np.testing.assert_array_equal(before, after)
    assert np.abs(before - plain).mean() > 0.1
    assert tuned.front_ends[1].identity != model.front_ends[1].identity
