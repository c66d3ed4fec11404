"""A trained classifier that declines to decide where it has no grounds. Saved as arrays and JSON."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from msdasr.assessment.catalogue import KEYS
from msdasr.assessment.classifier import HierarchicalClassifier, SelectedSVM
from msdasr.assessment.conditions import Conditions
from msdasr.assessment.evaluation import small_group_note
from msdasr.assessment.feature_sets import HANDCRAFTED, VOICE, feature_set_of
from msdasr.assessment.search import Hyperparameters, scaled, standardization
from msdasr.assessment.speakers import REFERENCE, FeatureTable, Speaker
from msdasr.errors import MsdasrError
from msdasr.problems import listing
from msdasr.storage import load_bundle, save_bundle

KIND, VERSION = "speech assessment model", 1
MIN_SPEECH_SECONDS = 3.0
NOVELTY_LIMIT = 1.5  # times the distance within which nine in ten training speakers have a neighbour
CLOSE_MARGIN = 0.1
MISSING_LIMIT = 1 / 3
SVM_ARRAYS = ("selected_", "mean_", "scale_", "support_vectors_", "dual_coef_", "intercept_")


@dataclass(frozen=True)
class Prediction:
    speaker: str
    group: str | None
    reason: str = ""  # why there is no group
    margins: dict[str, float] = field(default_factory=dict)  # each SVM's, positive toward the second name
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class AssessmentModel:
    classifier: HierarchicalClassifier
    training: FeatureTable  # without the speakers' names

    @property
    def reference(self) -> str:
        return str(self.classifier.classes_[self.classifier.reference_index_])

    @property
    def feature_set(self) -> str:
        """The set to take from recordings: the one whose columns the model was trained on."""
        return feature_set_of(self.training.names) or HANDCRAFTED

    @cached_property
    def cautions(self) -> list[str]:
        """What holds for every decision of this model."""
        simulated = "The model was trained on simulated speech, so its class says nothing about a real person."
        notes = [
            simulated if self.training.simulated else "",
            small_group_note(self.training.group_sizes(self.reference), [self.classifier]),
        ]
        return [note for note in notes if note]

    def predict(self, table: FeatureTable) -> list[Prediction]:
        """One prediction for each speaker, those who could not be measured included. Columns are matched by name."""
        if table.feature_set == self.feature_set == VOICE:  # such a table has only the measures that anyone had
            table = table.with_columns([name for name in self.training.names if name in KEYS])
        if any(speaker.conditions.demographics for speaker in table.speakers):
            table = table.with_age_and_sex()
        columns = {name: index for index, name in enumerate(table.names)}
        columns |= {"gender": columns["sex"]} if "sex" in columns else {}
        if missing := [name for name in self.training.names if name not in columns]:
            raise MsdasrError(
                f"The model was trained on the features '{self.training.feature_set}', and the input lacks "
                f"{len(missing)} of its {len(self.training.names)} columns, such as '{missing[0]}'."
            )
        rows = table.values[:, [columns[name] for name in self.training.names]]
        predictions = [self._predict(speaker, row) for speaker, row in zip(table.speakers, rows, strict=True)]
        return predictions + [Prediction(name, None, reason) for name, reason in table.refused.items()]

    def novelty(self, row: np.ndarray) -> float:
        """Distance to the training speakers, where nine in ten of them lie within 1 of another."""
        return _distance(row, self.training.values) / self._usual_distance

    def save(self, path: str | Path) -> None:
        arrays = {"values": np.nan_to_num(self.training.values), "missing": np.isnan(self.training.values)}
        for index, svm in enumerate(self.classifier.svms_):
            arrays |= {f"svm{index}.{name}": getattr(svm, name) for name in SVM_ARRAYS}
        info = {
            "feature_set": self.training.feature_set,
            "names": self.training.names,
            "reference": self.reference,
            "speakers": [[s.group, s.conditions.prompts, s.conditions.simulated] for s in self.training.speakers],
            "svms": [{"settings": svm.settings_._asdict(), "searched": svm.searched_} for svm in self.classifier.svms_],
        }
        save_bundle(Path(path), KIND, VERSION, arrays, info)

    @classmethod
    def load(cls, path: str | Path) -> AssessmentModel:
        arrays, info = load_bundle(Path(path), KIND, VERSION)
        rows = np.where(arrays.get("missing", False), np.nan, arrays["values"])
        speakers = tuple(
            Speaker("", group, values, Conditions(prompts, simulated))
            for (group, prompts, simulated), values in zip(info["speakers"], rows, strict=True)
        )
        training = FeatureTable(info["feature_set"], tuple(info["names"]), speakers)
        classifier = HierarchicalClassifier(info["reference"])
        classifier.classes_ = np.unique(training.groups)
        classifier.reference_index_ = classifier.classes_.tolist().index(info["reference"])
        classifier.n_features_in_ = len(training.names)
        classifier.svms_ = [SelectedSVM() for _ in info["svms"]]
        for index, (svm, saved) in enumerate(zip(classifier.svms_, info["svms"], strict=True)):
            svm.classes_, svm.n_features_in_ = np.array([False, True]), len(training.names)
            svm.settings_, svm.searched_ = Hyperparameters(**saved["settings"]), saved["searched"]
            for name in SVM_ARRAYS:
                setattr(svm, name, arrays[f"svm{index}.{name}"])
        return cls(classifier, training)

    def _predict(self, speaker: Speaker, row: np.ndarray) -> Prediction:
        seconds, prompts = speaker.conditions.speech_seconds, speaker.conditions.prompts
        if seconds is not None and seconds < MIN_SPEECH_SECONDS:
            reason = f"too little speech: {seconds:.1f} s, where at least {MIN_SPEECH_SECONDS:g} s is needed"
            return Prediction(speaker.name, None, reason)
        known = {trained.conditions.prompts for trained in self.training.speakers} - {""}
        other_prompts = prompts and known and prompts not in known
        notes = ["The prompts differ from those on which the model was trained."] if other_prompts else []
        used = np.unique(np.concatenate([svm.selected_ for svm in self.classifier.svms_]))
        if gaps := [self.training.names[column] for column in used if np.isnan(row[column])]:
            if len(gaps) > MISSING_LIMIT * len(used):
                reason = f"{len(gaps)} of the {len(used)} features that the model uses are missing: {listing(gaps, 5)}"
                return Prediction(speaker.name, None, reason, notes=notes)
            notes.append(f"Missing, and taken as the training speakers' mean: {listing(gaps, 5)}.")
        if (novelty := self.novelty(row)) > NOVELTY_LIMIT:
            reason = (
                f"the speech is unlike the training data: its distance from the nearest training speaker is "
                f"{novelty:.2f} times the usual, and the limit is {NOVELTY_LIMIT:g}"
            )
            return Prediction(speaker.name, None, reason, notes=notes)
        margins = {
            name: float(svm.decision_function(row[None])[0])
            for name, svm in zip(self.classifier.svm_names(), self.classifier.svms_, strict=True)
        }
        deciding = list(margins.values())[: None if next(iter(margins.values())) >= 0 else 1]
        if min(map(abs, deciding)) < CLOSE_MARGIN:
            notes.append("This is a close call: a little noise in the recording could change the class.")
        return Prediction(speaker.name, str(self.classifier.predict(row[None])[0]), margins=margins, notes=notes)

    @cached_property
    def _usual_distance(self) -> float:
        rows = self.training.values
        distances = [_distance(row, np.delete(rows, index, axis=0)) for index, row in enumerate(rows)]
        return float(np.percentile(distances, 90)) or 1.0


def train(table: FeatureTable, *, reference: str = REFERENCE) -> AssessmentModel:
    """Search and fit on all of the table's speakers."""
    groups = list(table.group_sizes(reference))
    unnamed = tuple(Speaker("", s.group, s.values, s.conditions) for s in table.speakers)
    classifier = HierarchicalClassifier(groups[0]).fit(table.values, table.groups)
    return AssessmentModel(classifier, FeatureTable(table.feature_set, table.names, unnamed))


def _distance(row: np.ndarray, others: np.ndarray) -> float:
    """To the nearest of the others: the mean absolute difference over the row's values, in their SDs."""
    (mean, scale), known = standardization(others), ~np.isnan(row)
    return float(np.abs(scaled(others, mean, scale) - scaled(row, mean, scale))[:, known].mean(axis=1).min())
