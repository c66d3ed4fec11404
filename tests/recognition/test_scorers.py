"""Adding a scorer takes one new file and a settings file; and the model's file outlives its settings."""

import dataclasses
import typing
from pathlib import Path

import numpy as np
import pytest
from small_speech import small_speech
from voices import said

import msdasr
from msdasr.adaptation.mllr import MllrOptions
from msdasr.adaptation.policy import Policy
from msdasr.cli import main
from msdasr.features.front_end import FrontEnd
from msdasr.recognition import formats, scorers
from msdasr.recognition.model import Model
from msdasr.settings import Decoding
from msdasr.storage import load_bundle, save_bundle

STORED = Path(__file__).parents[1] / "stored" / "1"
TOY = """
from dataclasses import dataclass, replace
from types import SimpleNamespace

from msdasr.recognition.scorer import Adaptation, Match, Scorer


@dataclass(frozen=True, eq=False)
class Favourite(Scorer):
    text: str = ""  # the one that it was taught, which it prefers to any other

    def matcher(self, model, texts):
        return SimpleNamespace(score=lambda _, asked: [Match(float(texts[i] == self.text), i) for i in asked])

    def adapt(self, model, takes, earlier):
        return Adaptation(replace(self, text=takes[0].text) if takes else self)

    def to_parts(self):
        return {}, {"text": self.text}

    @classmethod
    def from_parts(cls, entry, front_end, parts):
        return cls(entry, front_end, parts[1]["text"])


SCORER = Favourite
"""


def test_a_toy_scorer_is_trained_adapted_saved_and_heeded(tmp_path_factory, tmp_path, monkeypatch, capsys):
    speech = small_speech(tmp_path_factory.getbasetemp()).folder
    (tmp_path / "toy.toml").write_text(f"base = '{speech / 'small.toml'}'\n[scorers.toy]\nkind = 'toy'\nweight = 1e6")
    train = ["train", str(speech / "train"), "-o", str(tmp_path / "model"), "--conf", str(tmp_path / "toy.toml")]
    assert main(train) == 1
    assert "Unknown kind of scorer 'toy'" in capsys.readouterr().err

    (tmp_path / "toy.py").write_text(TOY)
    monkeypatch.setattr(scorers, "__path__", [*scorers.__path__, str(tmp_path)])
    assert main(train) == 0
    profile = msdasr.adapt(None, tmp_path / "me", model=tmp_path / "model", phrases=["water", "window"])
    assert msdasr.Recognizer(profile=profile.folder).recognize(said("water")).text == "water"
    profile.learn("window", said("window"))
    assert msdasr.Recognizer(profile=profile.folder).recognize(said("water")).text == "window"


@pytest.mark.parametrize(
    ("live", "stored"),
    [(FrontEnd, formats.StoredFrontEnd), (Policy, formats.StoredPolicy), (MllrOptions, formats.StoredMllr),
     (Decoding, formats.StoredDecoding)],
)  # fmt: skip
def test_every_setting_that_a_model_uses_has_a_place_in_its_file(live, stored):
    assert {field.name for field in dataclasses.fields(live)} <= typing.get_type_hints(stored).keys()


def test_a_model_opens_though_its_file_holds_a_setting_that_is_gone(tmp_path):
    Model.load(STORED / "encoder.msdasr").save(tmp_path / "model")
    arrays, info = load_bundle(tmp_path / "model", "model", formats.VERSION)
    info["scorers"][0]["own"]["decoding"] |= {"gone": 1, "beam": 123}
    info["trained_with"]["gone"] = {"too": 2}
    save_bundle(tmp_path / "model", "model", formats.VERSION, arrays, info)
    assert Model.load(tmp_path / "model").hmm.decoding.beam == 123


def test_the_migration_keeps_all_of_version_1(tmp_path):
    """Each HMM of the stored model is given a template first, as a voice's would have."""
    arrays, info = load_bundle(STORED / "encoder.msdasr", "model", 1)
    for prefix, old, text in ("", info, "water"), ("partner.", info["partner"], "window"):
        shifts = np.full((3, arrays[f"{prefix}means"].shape[1]), len(text), "f")
        arrays |= {f"{prefix}template0.pdfs": np.arange(3), f"{prefix}template0.shifts": shifts}
        old["templates"] = [[text, 9]]
    save_bundle(tmp_path / "old", "model", 1, arrays, info)
    Model.load(tmp_path / "old").save(tmp_path / "new")
    model = Model.load(tmp_path / "new")

    assert [scorer.entry.weight for scorer in model.scorers] == [
        1,
        1,
        info["settings"]["decoding"]["partner_weight"],
        1,
    ]
    assert (model.trained_with, list(model.rivals)) == (info["settings"], info["rivals"])
    assert [*model.calibration.weights, model.calibration.threshold] == [
        *info["calibration"]["weights"],
        info["calibration"]["threshold"],
    ]
    for prefix, old, hmm, recorded in ("", info, *model.scorers[:2]), ("partner.", info["partner"], *model.scorers[2:]):
        for name, values in (hmm.to_parts()[0] | recorded.to_parts()[0]).items():
            np.testing.assert_array_equal(values, arrays[prefix + name])
        assert [[template.text, template.frames] for template in recorded.templates] == old["templates"]
        for live, stored in (hmm.decoding, old["settings"]["decoding"]), (hmm.policy, old["settings"]["speaker"]):
            assert all(stored.get(name, value) == value for name, value in dataclasses.asdict(live).items())
        assert hmm.front_end.mean_share == old["settings"]["front_end"]["mean_share"]
