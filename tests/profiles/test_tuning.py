"""What a profile does with a tuned adapter. The training itself is replaced here; the server's tests run it."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_whisper import WIDTH
from voices import PHRASES, dictating_model, enrolled, said

import msdasr
from msdasr import MsdasrError, Profile, api
from msdasr.profiles.review import review
from msdasr.profiles.tuning import takes_until_due
from msdasr.recognition.dictation import decoder_of
from msdasr.whisper import tuning
from msdasr.whisper.adapter import Adapter

SHAPES = {"encoder.fc1.down": (2, WIDTH, 2), "encoder.fc1.up": (2, 2, 2 * WIDTH)}
ADAPTER = Adapter({name: np.full(shape, 0.1, "f2") for name, shape in SHAPES.items()})


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    return enrolled(folder / "ann", dictating_model(folder / "whisper"))


@pytest.fixture
def train(monkeypatch):
    def train(accepted=True, meanwhile=lambda: None):
        texts = []

        def tune(name, start, takes, **options):
            texts[:] = [text for _, text in takes]
            meanwhile()
            return tuning.Tuned(ADAPTER if accepted else start, accepted, (len(takes) - 1,), 2.0, 1.0)

        monkeypatch.setattr(tuning, "tune", tune)
        return texts

    return train


def is_tuned(profile):
    adapter = decoder_of(Profile(profile.folder).model).front_end.adapter
    return adapter is not None and adapter.digest == ADAPTER.digest


def test_the_adapter_serves_until_a_take_that_it_learned_goes(profile, train):
    train()
    assert is_tuned(msdasr.adapt(None, profile.folder, tune=True))
    profile.forget(profile.learn("Hello", said("Hello")).id)
    profile.edit_phrase(PHRASES[0], text="Call Mum.")
    assert is_tuned(profile) and takes_until_due(profile.manifest) == 5
    first = profile.recordings[0].id
    for change in (lambda: profile.discard([first]), lambda: profile.relabel(first, "Other words")):
        made = change()
        assert not is_tuned(profile) and takes_until_due(profile.manifest) <= 1
        profile.undo(made.id)
        assert is_tuned(profile)
    profile.forget(first)
    assert not is_tuned(profile) and not list(profile.folder.glob("adapter-*"))


def test_a_result_that_is_worse_or_stale_is_not_taken(profile, train):
    train(accepted=False)
    assert not profile.tune() and not is_tuned(profile) and takes_until_due(profile.manifest) == 5
    train(meanwhile=lambda: profile.forget(profile.recordings[0].id))
    with pytest.raises(MsdasrError, match="nothing was kept"):
        profile.tune()
    assert not is_tuned(profile) and not list(profile.folder.glob("adapter-*"))
    train(meanwhile=lambda: profile.learn("Hello", said("Hello")))
    assert profile.tune() and is_tuned(profile) and len(profile.recordings) == 10


def test_tuning_learns_names_as_written_and_a_shortcut_as_said(profile, train):
    profile.add_phrases(["Take me to the toilet | loo"])
    profile.learn("Take me to the toilet", said("loo"))
    profile.learn("Ring Siobhan ❤️", said("ring Siobhan"), listed=False)
    texts = train()
    profile.tune()
    assert texts[-2:] == ["loo", "Ring Siobhan"]


def test_a_damaged_adapter_is_given_up(profile, train):
    train()
    profile.tune()
    next(profile.folder.glob("adapter-*")).write_bytes(b"damaged")
    assert not is_tuned(profile) and takes_until_due(profile.manifest) == 0


def test_progress_leaves_out_what_tuning_has_learned(profile, train):
    profile.learn("Open the window, please.", said("open the window please"), listed=False)
    before = review(profile).trials
    assert (before.progress.tested, before.progress.words) == (5, 4) and 0 < before.phone_errors["OW"] < 1
    train()
    profile.tune()
    profile.learn(PHRASES[0], said(PHRASES[0], 2))
    after = review(profile).trials.progress
    assert (after.tested, after.right, after.words) == (1, 1, 4)


def test_tuning_raises_the_threshold_and_keeps_the_speakers_own_share_of_it(profile, train):
    with profile.files.locked() as latest:
        profile.files.commit(replace(latest, caution=0.25))
    train()
    profile.tune()
    review(profile)
    assert profile.manifest.whole_caution == 1.75
    profile.discard([profile.recordings[0].id])
    assert profile.manifest.whole_caution == 0.25


def test_tuning_makes_the_wake_phrase_no_harder_to_say(profile, train, monkeypatch):
    thresholds, made = [], api.WakePhrase

    def spied(model, readings):
        thresholds.append(model.calibration.threshold)
        return made(model, readings)

    monkeypatch.setattr(api, "WakePhrase", spied)
    train()
    for step in profile.tune, lambda: None:
        list(api.Recognizer(profile=profile).listener(wake=PHRASES[0]).hear([said(PHRASES[0], 2)]))
        step()
    assert is_tuned(profile) and thresholds == pytest.approx([thresholds[0]] * 2)


def test_the_mfcc_model_says_what_tuning_needs(tmp_path):
    with pytest.raises(MsdasrError, match="'encoder'"):
        msdasr.adapt(None, tmp_path / "ann", model="mfcc", phrases=["Yes"], tune=True)
    assert not (tmp_path / "ann").exists()
