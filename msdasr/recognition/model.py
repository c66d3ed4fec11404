"""A recognizer's model as one value, and its file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from msdasr.corpus.lexicon import Lexicon
from msdasr.features.front_end import Clip
from msdasr.features.projection import Projection
from msdasr.hmm.grammars import Disfluency, Word
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.topology import PhoneSet
from msdasr.settings import Settings, updated
from msdasr.storage import load_bundle, save_bundle

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    lexicon: Lexicon
    projection: Projection
    acoustic: AcousticModel

    @property
    def disfluency(self) -> Disfluency:
        return Disfluency(self.settings.decoding.pause_cost, self.settings.decoding.restart_cost)

    def analyse(self, samples: np.ndarray) -> Clip:
        """The costly, speaker-independent step. Its result serves every model with the same front end."""
        return self.settings.front_end.analyse(samples)

    def pronounce(self, words: Iterable[str]) -> dict[str, Word]:
        return pronounce(words, self.lexicon, self.acoustic.phones)

    def save(self, path: Path) -> None:
        arrays = {**self.acoustic.to_arrays(), "matrix": self.projection.matrix, "offset": self.projection.offset}
        info = {
            "settings": self.settings.to_json(),
            "lexicon": self.lexicon.to_json(),
            "phones": self.acoustic.phones.names,
            "context": self.projection.context,
        }
        save_bundle(path, "model", FORMAT, arrays, info)

    @classmethod
    def load(cls, path: Path) -> "Model":
        arrays, info = load_bundle(path, "model", FORMAT)
        return cls(
            updated(Settings(), info["settings"]),
            Lexicon.from_json(info["lexicon"]),
            Projection(info["context"], arrays["matrix"], arrays["offset"]),
            AcousticModel.from_arrays(PhoneSet(tuple(info["phones"])), arrays),
        )


def pronounce(words: Iterable[str], lexicon: Lexicon, phones: PhoneSet) -> dict[str, Word]:
    return {word: tuple(map(phones.encode, ways)) for word, ways in lexicon.lookup(words).items()}
