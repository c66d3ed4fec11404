"""A base model alone, or with its severity models and the classifier that picks one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from msdasr.errors import MsdasrError
from msdasr.recognition.enrollment import Enrollment, Take, enroll
from msdasr.recognition.model import Model
from msdasr.severity.classifier import Classifier, observe
from msdasr.severity.levels import INITIAL_MODEL, MODELS, UNIVERSAL
from msdasr.severity.measures import ClipMeasures
from msdasr.storage import load_bundle, save_bundle
from msdasr.whisper.adapter import Adapter

FORMAT = 1
_KIND = "severity classifier"


@dataclass(frozen=True, eq=False)
class ModelSet:
    baseline: Model
    severity: Mapping[str, Model] = field(default_factory=dict)  # all of MODELS, or none
    classifier: Classifier | None = None

    @property
    def unadapted(self) -> Model:
        """The model for a voice that nothing is known of."""
        return self.severity.get(UNIVERSAL, self.baseline)

    def with_adapter(self, adapter: Adapter | None) -> ModelSet:
        severity = {name: model.with_adapter(adapter) for name, model in self.severity.items()}
        return replace(self, baseline=self.baseline.with_adapter(adapter), severity=severity)

    def enroll(self, takes: Sequence[Take], measures: Callable[[], Sequence[ClipMeasures]]) -> Enrollment:
        """``measures`` gives `measure_clip` of each take's audio, and only a classifier calls it."""
        if not (takes and self.classifier):
            return enroll(self.unadapted, takes)
        level = self.classifier.level(observe(self.baseline, takes, measures()))
        return replace(enroll(self.severity[INITIAL_MODEL[level]], takes), level=level)

    def save(self, folder: Path) -> None:
        for name, model in {"baseline": self.baseline, **self.severity}.items():
            model.save(folder / f"{name}.msdasr")
        if self.classifier:
            arrays = {"centre": self.classifier.centre, "weights": self.classifier.weights}
            save_bundle(
                folder / "classifier.msdasr", _KIND, FORMAT, arrays | {"bias": np.array([self.classifier.bias])}, {}
            )

    @classmethod
    def load(cls, folder: Path) -> ModelSet:
        if not (folder / "baseline.msdasr").exists():
            raise MsdasrError(
                f"{folder} holds no baseline.msdasr. Give a model file, or an experiment's models folder."
            )
        baseline = Model.load(folder / "baseline.msdasr")
        if not any((folder / f"{name}.msdasr").exists() for name in (*MODELS, "classifier")):
            return cls(baseline)
        arrays, _ = load_bundle(folder / "classifier.msdasr", _KIND, FORMAT)
        classifier = Classifier(arrays["centre"], arrays["weights"], float(arrays["bias"][0]))
        return cls(baseline, {name: Model.load(folder / f"{name}.msdasr") for name in MODELS}, classifier)
