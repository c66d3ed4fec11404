"""One module for each kind of scorer. Its ``SCORER`` is the class, and a settings file names it by the module."""

import importlib
import pkgutil

from msdasr.errors import UnknownChoiceError
from msdasr.recognition.scorer import Scorer


def scorer_class(kind: str) -> type[Scorer]:
    kinds = [module.name for module in pkgutil.iter_modules(__path__)]
    if kind not in kinds:
        raise UnknownChoiceError("kind of scorer", kind, kinds)
    return importlib.import_module(f"{__name__}.{kind}").SCORER
