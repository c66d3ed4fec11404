from dataclasses import replace

import numpy as np
import pytest
import scipy.signal

from msdasr.assessment import AssessmentModel, features, train
from msdasr.audio.samples import write_wav
from msdasr.corpus.loading import load
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError


def test_a_saved_model_decides_alike_and_names_nobody(model, table, tmp_path):
    model.save(tmp_path / "model")
    assert AssessmentModel.load(tmp_path / "model").predict(table) == model.predict(table)
    assert np.mean([prediction.group for prediction in model.predict(table)] == table.groups) > 0.8
    assert b"simulated01" not in (tmp_path / "model").read_bytes()
    assert "simulated speech" in AssessmentModel.load(tmp_path / "model").cautions[0]


def test_gain_does_not_change_the_class(model, clips, tmp_path):
    chosen = [*clips[:4], *clips[20:24], *clips[-4:]]
    quiet = [replace(clip, path=tmp_path / clip.path.name) for clip in chosen]
    for clip, copy in zip(chosen, quiet, strict=True):
        write_wav(copy.path, load(clip) / 4)
    before, after = ([prediction.group for prediction in model.predict(features(own))] for own in (chosen, quiet))
    assert before == after
    assert set(before) == {"neurotypical", "dysarthria", "apraxia"}


def test_no_class_without_grounds(model, clips, tmp_path):
    time = np.arange(160000) / 16000
    sounds = {
        "short": load(clips[0])[:40000],
        "silent": np.zeros(16000),
        "beeps": 0.1 * scipy.signal.square(2 * np.pi * 300 * time) * (time % 1 < 0.7) + 1e-3 * np.sin(time**2 * 2000),
    }
    for name, samples in sounds.items():
        write_wav(tmp_path / f"{name}.wav", samples)
    data = [Utterance(name, tmp_path / f"{name}.wav", speaker=name) for name in [*sounds, "missing"]]
    reasons = {p.speaker: p.reason for p in model.predict(features(data)) if p.group is None}
    assert "too little speech" in reasons["short"]
    assert "no speech" in reasons["silent"]
    assert "unlike the training data" in reasons["beeps"]
    assert "could be read" in reasons["missing"]


def test_other_prompts_are_noted(model, clips):
    (prediction,) = model.predict(features([replace(clip, text="other words") for clip in clips[:2]]))
    assert "prompts differ" in prediction.notes[0]


def test_columns_are_matched_by_name(clouds, table):
    known = clouds()
    flipped = [replace(speaker, values=speaker.values[::-1]) for speaker in known.speakers]
    model = train(known)
    assert model.predict(replace(known, names=known.names[::-1], speakers=flipped)) == model.predict(known)
    with pytest.raises(MsdasrError, match="lacks 12 of its 12 columns"):
        model.predict(table)


def test_a_speaker_between_two_groups_is_a_close_call(clouds):
    known = clouds(sizes=(12, 12), shift=2, width=2)
    path = [replace(known.speakers[0], values=np.array([2 - step, step])) for step in np.linspace(0, 2, 200)]
    predictions = train(known).predict(replace(known, speakers=path))
    turn = [prediction.group for prediction in predictions].index("dysarthria")
    assert "close call" in predictions[turn].notes[0]
    assert predictions[0].notes == predictions[-1].notes == []


def test_gaps_survive_saving_and_too_many_give_no_class(clouds, tmp_path):
    table = clouds(sizes=(8, 8))
    table.speakers[0].values[3] = np.nan
    train(table).save(tmp_path / "model")
    model = AssessmentModel.load(tmp_path / "model")
    np.testing.assert_array_equal(model.training.values, table.values)
    spare = next(column for column in model.classifier.svms_[0].selected_ if column > 1)
    table.speakers[1].values[spare] = table.speakers[2].values[:-1] = np.nan
    _, few, many, *_ = model.predict(table)
    assert few.group == "neurotypical" and f"x{spare}" in few.notes[0]
    assert many.group is None and "missing" in many.reason


def test_a_model_that_was_trained_on_age_finds_it_among_the_conditions(clouds):
    table = clouds(sizes=(8, 8), shift=0, width=2)
    aged = [
        replace(s, conditions=replace(s.conditions, age=30 + n + 30 * (n > 7))) for n, s in enumerate(table.speakers)
    ]
    table = replace(table, speakers=tuple(aged))
    model = train(table.with_age_and_sex().with_columns(["x0", "age"]))
    assert [prediction.group for prediction in model.predict(table)] == table.groups.tolist()
