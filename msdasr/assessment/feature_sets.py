"""The feature sets that describe a speaker: the paper's 28 measures, openSMILE's, and pooled encoder frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from msdasr.assessment.joining import Joined
from msdasr.assessment.measures import NAMES, measure
from msdasr.audio.activity import HOP
from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.features.front_end import FrontEnd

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


def _encoder() -> FeatureSet:
    """The mean and standard deviation, over speech frames, of each value that the recognizer's encoder gives."""
    front_end = FrontEnd("encoder")
    step = front_end.hop // HOP

    def pooled(joined: Joined) -> np.ndarray:
        parts = zip(map(front_end.frames, joined.clips), np.split(joined.speech, joined.seams), strict=True)
        frames = np.concatenate([frames[speech[::step][: len(frames)]] for frames, speech in parts])
        return np.concatenate([frames.mean(axis=0, dtype=np.float64), frames.std(axis=0, dtype=np.float64)])

    # The names tell which encoder and layers, so that a model never takes the values of another.
    source = "_".join([front_end.encoder.rpartition("/")[2], *map(str, front_end.layers)]).lower()
    width = front_end.frames(np.zeros(RATE // 10, np.float32)).shape[1]
    return FeatureSet(tuple(f"encoder_{source}_{kind}{i}" for kind in ("mean", "std") for i in range(width)), pooled)


FEATURE_SETS: dict[str, Callable[[], FeatureSet]] = {
    HANDCRAFTED: lambda: FeatureSet(NAMES, measure),
    "opensmile": _opensmile,
    "encoder": _encoder,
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
