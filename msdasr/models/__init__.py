"""The shipped models, which lie in this folder, and finding any model by what a user calls it."""

from pathlib import Path

from msdasr.errors import UnknownChoiceError
from msdasr.recognition.model import Model
from msdasr.severity.model_set import ModelSet

SHIPPED = Path(__file__).parent
DEFAULT = "encoder"


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.msdasr"))


def load_models(spec: str | Path | None = None) -> ModelSet:
    """A shipped model by name (default: the most accurate), a model file, or a folder such as ``EXP/models``."""
    if spec is None or spec in shipped_names():
        return ModelSet(Model.load(SHIPPED / f"{spec or DEFAULT}.msdasr"))
    path = Path(spec)
    if not path.exists():
        raise UnknownChoiceError("model", str(spec), shipped_names())
    return ModelSet.load(path) if path.is_dir() else ModelSet(Model.load(path))
