"""The feature sets that describe a speaker: the paper's, the clinic's, a vowel contrast, openSMILE's, the encoder's."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft

from msdasr.assessment import praat
from msdasr.assessment.catalogue import KEYS, RECOGNITION
from msdasr.assessment.clinical import Clips, measure_tasks
from msdasr.assessment.conditions import DEMOGRAPHIC_NAMES
from msdasr.assessment.joining import Joined, UnmeasurableError
from msdasr.assessment.measures import NAMES, measure
from msdasr.assessment.tasks import VOWEL, task_of, vowel_of
from msdasr.audio.activity import HOP
from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.features import mfcc
from msdasr.features.front_end import FrontEnd
from msdasr.features.voicing import voiced_frames
from msdasr.text.lexicon import Lexicon

HANDCRAFTED, VOICE = "handcrafted", "voice"
CONTRAST_NAMES = (*(f"contrast_cepstrum{n}" for n in range(1, 13)), "contrast_size")
OPENSMILE_SIZE = 6373
OPENSMILE_LEVEL = 0.03  # RMS of the speech; openSMILE takes 16-bit samples, so peaks need room


class FeatureSet(NamedTuple):
    names: tuple[str, ...]
    measure: Callable[[Joined, Clips], np.ndarray]  # from the same recordings, joined and apart


def _voice() -> FeatureSet:
    """The clinical measures of each task that need no recognizer. Those not recorded, or withheld, are NaN."""
    if not praat.INSTALLED:
        raise MsdasrError(f"The features '{VOICE}' are Praat's. {praat.MISSING}.")
    keys = [key for key in KEYS.values() if key.measure not in RECOGNITION]
    lexicon = Lexicon.english()

    def clinical(_: Joined, clips: Clips) -> np.ndarray:
        values = measure_tasks(clips, {}, lexicon, intervals=False).values
        return np.array([values.get(key, np.nan) for key in keys])

    return FeatureSet(tuple(key.name for key in keys), clinical)


def _contrast() -> FeatureSet:
    """How the spectrum of a held /i/ differs from that of /a/. The microphone and the voice are in both, and cancel."""

    def difference(_: Joined, clips: Clips) -> np.ndarray:
        spectra = []
        for vowel in "ia":
            own = [samples for clip, samples in clips.items() if task_of(clip) == VOWEL and vowel_of(clip) == vowel]
            if not own or not len(bands := np.concatenate([voiced_bands(samples) for samples in own])):
                raise UnmeasurableError(f"these features need a held /{vowel}/, named so in a 'vowel' column")
            spectra.append(bands.mean(axis=0))
        apart = spectra[0] - spectra[1]
        return np.append(scipy.fft.dct(apart, norm="ortho")[1 : len(CONTRAST_NAMES)], apart.std())

    return FeatureSet(CONTRAST_NAMES, difference)


def voiced_bands(samples: np.ndarray) -> np.ndarray:
    """The log mel spectrum of each voiced frame."""
    bands = np.log(mfcc.band_energies(samples) + 1e-10)
    return bands[voiced_frames(samples)[1 : 1 + len(bands)]]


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

    def functionals(joined: Joined, _: Clips) -> np.ndarray:
        return smile(np.clip(joined.samples * OPENSMILE_LEVEL, -0.999, 0.999), RATE).ravel()

    return FeatureSet(tuple(name.lower() for name in smile.feature_names), functionals)


def _encoder() -> FeatureSet:
    """The mean and standard deviation, over speech frames, of each value that the recognizer's encoder gives."""
    front_end = FrontEnd("encoder")
    step = front_end.hop // HOP

    def pooled(joined: Joined, _: Clips) -> np.ndarray:
        parts = zip(map(front_end.frames, joined.clips), np.split(joined.speech, joined.seams), strict=True)
        frames = np.concatenate([frames[speech[::step][: len(frames)]] for frames, speech in parts])
        return np.concatenate([frames.mean(axis=0, dtype=np.float64), frames.std(axis=0, dtype=np.float64)])

    # The names tell which encoder and layers, so that a model never takes the values of another.
    source = "_".join([front_end.encoder.rpartition("/")[2], *map(str, front_end.layers)]).lower()
    width = front_end.frames(np.zeros(RATE // 10, np.float32)).shape[1]
    return FeatureSet(tuple(f"encoder_{source}_{kind}{i}" for kind in ("mean", "std") for i in range(width)), pooled)


FEATURE_SETS: dict[str, Callable[[], FeatureSet]] = {
    HANDCRAFTED: lambda: FeatureSet(NAMES, lambda joined, _: measure(joined)),
    VOICE: _voice,
    "contrast": _contrast,
    "opensmile": _opensmile,
    "encoder": _encoder,
}


def feature_set(name: str) -> FeatureSet:
    if name not in FEATURE_SETS:
        raise UnknownChoiceError("feature set", name, FEATURE_SETS)
    return FEATURE_SETS[name]()


def feature_set_of(names: Sequence[str]) -> str | None:
    """The set that has these columns, told without loading it."""
    names = [name for name in names if name not in DEMOGRAPHIC_NAMES] or names
    if tuple(names) == NAMES:
        return HANDCRAFTED
    if tuple(names) == CONTRAST_NAMES:
        return "contrast"
    if all(name in KEYS for name in names):
        return VOICE
    if all(name.startswith("encoder_") for name in names):
        return "encoder"
    return "opensmile" if len(names) == OPENSMILE_SIZE and names[0].startswith("audspec") else None
