"""A base model alone, or with its severity models and the classifier that picks one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msdasr.errors import UnknownChoiceError
from msdasr.recognition.enrollment import Enrollment, Take, enroll
from msdasr.recognition.model import Model
from msdasr.severity.measures import ClipMeasures

SHIPPED = Path(__file__).parent.parent / "models"
DEFAULT = "mfcc"


@dataclass(frozen=True, eq=False)
class ModelSet:
    baseline: Model

    @property
    def unadapted(self) -> Model:
        """The model for a voice that nothing is known of."""
        return self.baseline

    def enroll(self, takes: Sequence[Take], measures: Sequence[ClipMeasures]) -> Enrollment:
        """``measures`` has `measure_clip` of each take's audio. With no takes, the result holds `unadapted`."""
        return enroll(self.baseline, takes) if takes else Enrollment(self.unadapted, "none", 0.0, {})

    def save(self, folder: Path) -> None:
        self.baseline.save(folder / "baseline.msdasr")


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.msdasr"))


def load_models(spec: str | Path | None = None) -> ModelSet:
    """A shipped model by name (default: the most accurate), a model file, or a folder such as ``EXP/models``."""
    if spec is None or spec in shipped_names():
        return ModelSet(Model.load(SHIPPED / f"{spec or DEFAULT}.msdasr"))
    path = Path(spec)
    if not path.exists():
        raise UnknownChoiceError("model", str(spec), shipped_names())
    return ModelSet(Model.load(path / "baseline.msdasr" if path.is_dir() else path))
