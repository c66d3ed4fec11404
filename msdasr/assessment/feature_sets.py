"""The feature sets that describe a speaker: the paper's 28 measures, openSMILE's, and pooled encoder frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from msdasr.assessment.joining import Joined
from msdasr.assessment.measures import NAMES, measure
from msdasr.corpus.audio import RATE
from msdasr.errors import MsdasrError, UnknownChoiceError

HANDCRAFTED = "handcrafted"
OPENSMILE_SIZE = 6373
OPENSMILE_LEVEL = 0.03  # RMS of the speech; openSMILE takes 16-bit samples, so peaks need room


class FeatureSet(NamedTuple):
    names: tuple[str, ...]
    measure: Callable[[Joined], np.ndarray]


def _opensmile() -> FeatureSet:
    """The 6,373 functionals of ComParE 2016."""
    try:
        import opensmile
    except ImportError as error:
        raise MsdasrError(
            "openSMILE is not installed. Its licence allows non-commercial use only; if that suits you, run "
            "pip install 'msdasr[opensmile]'."
        ) from error
    smile = opensmile.Smile(opensmile.FeatureSet.ComParE_2016, opensmile.FeatureLevel.Functionals)

    def functionals(joined: Joined) -> np.ndarray:
        return smile(np.clip(joined.samples * OPENSMILE_LEVEL, -0.999, 0.999), RATE).ravel()

    return FeatureSet(tuple(name.lower() for name in smile.feature_names), functionals)


FEATURE_SETS: dict[str, Callable[[], FeatureSet]] = {
    HANDCRAFTED: lambda: FeatureSet(NAMES, measure),
    "opensmile": _opensmile,
}


def feature_set(name: str) -> FeatureSet:
    if name not in FEATURE_SETS:
        raise UnknownChoiceError("feature set", name, FEATURE_SETS)
    return FEATURE_SETS[name]()


def feature_set_of(names: Sequence[str]) -> str | None:
    """The set that has these columns, told without loading it."""
    if tuple(names) == NAMES:
        return HANDCRAFTED
    if all(name.startswith("encoder_") for name in names):
        return "encoder"
    return "opensmile" if len(names) == OPENSMILE_SIZE and names[0].startswith("audspec") else None
