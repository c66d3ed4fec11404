"""A recognizer's model as one value, and its file."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from msdasr.features.front_end import Clip
from msdasr.features.projection import Projection
from msdasr.hmm.discriminant import Scatter, lda, unit_gaussians
from msdasr.hmm.grammars import Disfluency, Word
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.topology import PhoneSet
from msdasr.recognition import templates as recorded
from msdasr.recognition.channel import channel_offset
from msdasr.recognition.confidence import Calibration
from msdasr.settings import Settings, updated
from msdasr.storage import load_bundle, save_bundle
from msdasr.text.lexicon import Lexicon

FORMAT = 1
_SCATTER = ("counts", "sums", "products")
_PARTNER = "partner."


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Many LDA axes and the training statistics along them, from which the best few can be found again."""

    projection: Projection
    scatter: Scatter


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    lexicon: Lexicon
    projection: Projection
    acoustic: AcousticModel
    rivals: tuple[str, ...] = ()  # fixed words that a take's own text has to beat
    calibration: Calibration = Calibration()  # noqa: RUF009 (frozen)
    templates: tuple[recorded.Template, ...] = ()
    discriminant: Discriminant | None = None
    # An MFCC model that hears the same clip. The encoder's deep layers drop much of what is peculiar to a voice,
    # which is just what enrollment can learn.
    partner: "Model | None" = None

    @property
    def heeded_partner(self) -> "Model | None":
        return self.partner if self.settings.decoding.partner_weight else None

    @property
    def disfluency(self) -> Disfluency:
        return Disfluency(self.settings.decoding.pause_cost, self.settings.decoding.restart_cost)

    def analyse(self, samples: np.ndarray) -> Clip:
        """The costly, speaker-independent step. Its result serves every model with the same front end."""
        return self.settings.front_end.analyse(samples)

    def corrected(self, clip: Clip) -> np.ndarray:
        """The clip's frames as the decoders take them, before the projection."""
        prior = self.settings.decoding.channel_prior
        if prior == math.inf or not len(clip.frames):
            return clip.frames
        return clip.frames - channel_offset(clip.frames, self.projection, self.acoustic, prior)

    def pronounce(self, words: Iterable[str]) -> dict[str, Word]:
        return pronounce(words, self.lexicon, self.acoustic.phones)

    def spell_out(self, texts: Iterable[str]) -> dict[str, list[Word]]:
        """The words of each normalized text."""
        words = {text: text.split() for text in texts}
        known = self.pronounce(word for its_words in words.values() for word in its_words)
        return {text: [known[word] for word in its_words] for text, its_words in words.items()}

    def along(self, discriminant: Discriminant) -> "Model":
        """This model with the projection and Gaussians that these statistics call for."""
        size = self.settings.model
        axes = lda(discriminant.scatter, size.lda_dim, shrinkage=size.shrinkage / 2)
        gmms = unit_gaussians(discriminant.scatter.through(*axes), self.acoustic.tree.pdf_states, size.smoothing)
        projection, acoustic = discriminant.projection.then(*axes), replace(self.acoustic, gmms=gmms)
        return replace(self, projection=projection, acoustic=acoustic, discriminant=discriminant)

    def save(self, path: Path) -> None:
        save_bundle(path, "model", FORMAT, *self._parts())

    @classmethod
    def load(cls, path: Path) -> "Model":
        return cls._from_parts(*load_bundle(path, "model", FORMAT))

    def _parts(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays = {**self.acoustic.to_arrays(), **recorded.to_arrays(self.templates)}
        arrays |= {"matrix": self.projection.matrix, "offset": self.projection.offset}
        if kept := self.discriminant:
            arrays |= {"kept.matrix": kept.projection.matrix, "kept.offset": kept.projection.offset}
            arrays |= {f"kept.{name}": getattr(kept.scatter, name).astype(np.float32) for name in _SCATTER}
        info: dict[str, Any] = {
            "settings": self.settings.to_json(),
            "lexicon": self.lexicon.to_json(),
            "phones": self.acoustic.phones.names,
            "context": self.projection.context,
            "rivals": self.rivals,
            "calibration": asdict(self.calibration),
            "templates": [(template.text, template.frames) for template in self.templates],
        }
        if self.partner:
            its_arrays, info["partner"] = self.partner._parts()
            arrays |= {_PARTNER + name: values for name, values in its_arrays.items()}
        return arrays, info

    @classmethod
    def _from_parts(cls, arrays: dict[str, np.ndarray], info: dict[str, Any]) -> "Model":
        partners = {name.removeprefix(_PARTNER): arrays[name] for name in arrays if name.startswith(_PARTNER)}
        kept = None
        if "kept.matrix" in arrays:
            wide = Projection(info["context"], arrays["kept.matrix"], arrays["kept.offset"])
            kept = Discriminant(wide, Scatter(*(arrays[f"kept.{name}"] for name in _SCATTER)))
        return cls(
            updated(Settings(), info["settings"]),
            Lexicon.from_json(info["lexicon"]),
            Projection(info["context"], arrays["matrix"], arrays["offset"]),
            AcousticModel.from_arrays(PhoneSet(tuple(info["phones"])), arrays),
            tuple(info["rivals"]),
            Calibration(tuple(info["calibration"]["weights"]), info["calibration"]["threshold"]),
            recorded.from_arrays(info["templates"], arrays),
            kept,
            cls._from_parts(partners, info["partner"]) if partners else None,
        )


def pronounce(words: Iterable[str], lexicon: Lexicon, phones: PhoneSet) -> dict[str, Word]:
    return {word: tuple(map(phones.encode, ways)) for word, ways in lexicon.lookup(words).items()}
