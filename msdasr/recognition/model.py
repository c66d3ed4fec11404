"""A recognizer's model as one value: a lexicon, a list of scorers, and how sure to be of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from msdasr.features.front_end import Clip, FrontEnd, analyse
from msdasr.hmm.grammars import Word
from msdasr.hmm.topology import PhoneSet
from msdasr.recognition import formats
from msdasr.recognition.confidence import Calibration
from msdasr.recognition.scorer import Scorer
from msdasr.recognition.scorers import scorer_class
from msdasr.recognition.scorers.hmm import HmmScorer
from msdasr.settings import ScorerSettings, Settings
from msdasr.storage import load_bundle, save_bundle
from msdasr.text.lexicon import Lexicon
from msdasr.whisper.adapter import Adapter


@dataclass(frozen=True, eq=False)
class Model:
    lexicon: Lexicon
    scorers: tuple[Scorer, ...]
    rivals: tuple[str, ...] = ()  # a cohort of fixed words, which a take's own text has to beat
    calibration: Calibration = Calibration()  # noqa: RUF009 (frozen)
    trained_with: Mapping[str, Any] = field(default_factory=dict)  # the settings, as a record

    @classmethod
    def of(cls, settings: Settings, lexicon: Lexicon, trained: Iterable[Scorer], rivals: tuple[str, ...] = ()) -> Model:
        """With the scorers that ``settings`` lists: those that were ``trained``, and the others as they are created."""
        named = {scorer.entry.name: scorer for scorer in trained}
        for entry, own in settings.listed.items():
            if entry.name not in named:
                head = replace(own, front_end=named[entry.stream].front_end) if entry.stream else own
                named[entry.name] = scorer_class(entry.kind).create(entry, head)
        scorers = tuple(named[entry.name] for entry in settings.listed)
        return cls(lexicon, scorers, rivals, trained_with=settings.to_json())

    @property
    def hmm(self) -> HmmScorer:
        """The first scorer, which searches whole lists and language models, and aligns."""
        return cast(HmmScorer, self.scorers[0])

    @property
    def front_ends(self) -> tuple[FrontEnd, ...]:
        return tuple({scorer.front_end.name: scorer.front_end for scorer in self.scorers}.values())

    @property
    def adapters(self) -> dict[str, Adapter | None]:
        """By network. The last network is the one that tuning changes: the decoder's, if there is one."""
        return {front_end.encoder: front_end.adapter for front_end in self.front_ends if front_end.kind != "mfcc"}

    @property
    def network(self) -> str:
        return next(reversed(self.adapters), "")

    @property
    def adapter(self) -> Adapter | None:
        return self.adapters.get(self.network)

    def with_adapter(self, adapter: Adapter | None, network: str = "") -> Model:
        """Its scorers take the frames of the network as tuned. Enroll afterwards, so that the HMM is in step."""
        network = network or self.network
        scorers = (
            replace(s, front_end=s.front_end.with_adapter(adapter)) if s.front_end.encoder == network else s
            for s in self.scorers
        )
        return replace(self, scorers=tuple(scorers))

    def with_caution(self, caution: float) -> Model:
        return replace(self, calibration=self.calibration.with_caution(caution))

    def scorer(self, name: str) -> Scorer:
        return next(scorer for scorer in self.scorers if scorer.entry.name == name)

    def configured(self, settings: Settings) -> Model:
        """Those of its scorers that ``settings`` lists, adapting and decoding as it says."""
        named = {scorer.entry.name: scorer for scorer in self.scorers}
        listed = [named[entry.name].configured(entry, own) for entry, own in settings.listed.items()]
        return replace(self, scorers=tuple(listed))

    def analyse(self, samples: np.ndarray) -> Clip:
        """The result serves every model with the same front ends."""
        return analyse(self.front_ends, samples)

    def pronounce(self, words: Iterable[str]) -> dict[str, Word]:
        return pronounce(words, self.lexicon, self.hmm.acoustic.phones)

    def spell_out(self, texts: Iterable[str]) -> dict[str, list[Word]]:
        """The words of each normalized text."""
        words = {text: text.split() for text in texts}
        known = self.pronounce(word for its_words in words.values() for word in its_words)
        return {text: [known[word] for word in its_words] for text, its_words in words.items()}

    def save(self, path: Path, *, with_adapter: bool = True) -> None:
        """A profile keeps its adapter in a file of its own, and so leaves it out here."""
        arrays, scorers = dict[str, np.ndarray](), list[formats.StoredScorer]()
        for place, scorer in enumerate(self.scorers):
            its_arrays, own = scorer.to_parts()
            arrays |= {f"{place}/{name}": values for name, values in its_arrays.items()}
            front_end = formats.stored(scorer.front_end, formats.StoredFrontEnd)
            scorers.append(formats.stored(scorer.entry, formats.StoredScorer) | {"front_end": front_end, "own": own})
        for network, adapter in self.adapters.items():
            if adapter and (with_adapter or network != self.network):
                arrays |= {self._prefix(network) + name: values for name, values in adapter.arrays.items()}
        info = formats.StoredModel(
            lexicon=self.lexicon.to_json(),
            rivals=list(self.rivals),
            calibration=formats.stored(self.calibration, formats.StoredCalibration),
            scorers=scorers,
            trained_with=dict(self.trained_with),
        )
        save_bundle(path, "model", formats.VERSION, arrays, info)

    @classmethod
    def load(cls, path: Path) -> Model:
        arrays, found = load_bundle(path, "model", formats.VERSION)
        arrays, info = (
            (arrays, cast(formats.StoredModel, found)) if "scorers" in found else formats.from_version_1(arrays, found)
        )
        scorers = []
        for place, part in enumerate(info["scorers"]):
            entry, front_end = formats.live(ScorerSettings(""), part), formats.live(FrontEnd(), part["front_end"])
            scorers.append(
                scorer_class(entry.kind).from_parts(entry, front_end, (_under(f"{place}/", arrays), part["own"]))
            )
        calibration = formats.live(Calibration(), info["calibration"])
        model = cls(
            Lexicon.from_json(info["lexicon"]), tuple(scorers), tuple(info["rivals"]), calibration, info["trained_with"]
        )
        for network in model.adapters:
            if own := _under(model._prefix(network), arrays):
                model = model.with_adapter(Adapter(own), network)
        return model

    def _prefix(self, network: str) -> str:
        return "adapter/" if network == self.network else f"adapter of {network}/"


def _under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}


def pronounce(words: Iterable[str], lexicon: Lexicon, phones: PhoneSet) -> dict[str, Word]:
    return {word: tuple(map(phones.encode, ways)) for word, ways in lexicon.lookup(words).items()}
