"""Settings: typed sections with defaults, read from TOML files that may build on one another."""

import dataclasses
import math
import tomllib
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from msdasr.adaptation.mllr import MllrOptions
from msdasr.adaptation.policy import Policy
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.features.front_end import FrontEnd
from msdasr.text.files import read_text

_PACKAGE = Path(__file__).parent
RESOURCES = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent  # a wheel holds conf/ and recipes/ inside
_MAX_DEPTH = 10
_LIMITS = {
    "leaves": 100_000, "gaussians": 2_000_000, "iterations": 1000, "context": 20, "words": 5_000_000,
    "phrases": 5_000_000, "slowest": 10, "speeds": 2, "draws": 100, "mean_share": 1, "smoothing": 1,
    "false_accepts": 1, "halting": 1, "talk": 1, "tuning": 100_000,
}  # fmt: skip
_POSITIVE = (
    "leaves",
    "iterations",
    "beam",
    "_active",
    "visit_frames",
    "width",
    "layers",
    "speeds",
    "sizes",
    "draws",
)
_MAY_BE_INFINITE = (
    "beam",
    "visit_frames",
    "pause_cost",
    "restart_cost",
    "template_cost",
    "tau",
    "_count",
    "neighbour_prior",
    "channel_prior",
)


@dataclass(frozen=True)
class Augmentation:
    """Train on examples that are cut from the corpus and altered. With no words or phrases, train on it as it is."""

    words: int = 0
    phrases: int = 0
    slowest: float = 2.6  # the most that an example is lengthened; 1 also leaves its pitch and formants alone
    rooms: bool = True  # reverberation, microphones, band limits, noise and breaths
    halting: float = 0.0  # the share of the gaps between a phrase's words that get a pause
    talk: float = 0.0  # the share of the examples that have someone else talking behind them
    tuning: int = 0  # more examples, on which the network's starting adapter is tuned first


@dataclass(frozen=True)
class Size:
    leaves: int = 2000
    gaussians: int = 10_000
    iterations: int = 14
    leaf_frames: int = 0  # above 0, a corpus with fewer frames than this for each leaf gets a smaller model
    power: float = 0.25  # Gaussians go to states by occupancy ** power; 0 gives every state as many
    variance_prior: float = 0.0  # frames of the average variance added to each Gaussian
    beam: float = 120.0
    lda_dim: int = 0  # 0 gives deltas and accelerations
    context: int = 4  # frames on each side that LDA sees
    shrinkage: float = 0.02
    mllt: bool = False  # turn LDA's axes to suit diagonal covariances
    sat: bool = False  # also train Gaussians for each speaker's transformed frames, where clips name their speakers
    visit_frames: float = math.inf  # for LDA, a stay in one state counts as at most this many frames
    # Above 0, each state has one Gaussian and all share a variance. The model then keeps the statistics of this many
    # LDA axes, and adapting it to a corpus finds its lda_dim best axes anew.
    kept_dim: int = 0
    smoothing: float = 0.4  # with kept_dim: how far each triphone's mean is drawn to its monophone's


@dataclass(frozen=True)
class Decoding:
    beam: float = 180.0
    max_active: int = 3000  # for word loops and n-gram models
    list_active: int = 600  # the same for a list of phrases; a long list gets a twentieth of its states
    lm_weight: float = 15.0
    word_cost: float = 20.0
    pause_cost: float = 30.0
    restart_cost: float = 60.0
    early_pauses: bool = False  # allow pauses in the search of the whole list too, which is slower
    channel_prior: float = math.inf  # frames; below inf, each clip's cepstra are corrected for its microphone
    template_cost: float = 3.0  # a frame, for a phrase heard through its own recording; inf turns that off
    max_margin: float = 150.0  # for the confidence, a lead this large over the next phrase is as good as any
    corroborate: bool = False  # the confidence also asks the later scorers, and what dictation hears
    false_accepts: float = 0.045  # of unlisted words in calibration


@dataclass(frozen=True)
class Groups:
    """Adaptation to many speakers: the environment's controls, and the severity models."""

    environment: Policy = field(default_factory=lambda: Policy(leaves=40))
    severity: Policy = field(default_factory=lambda: Policy(leaves=40))
    min_controls: int = 3  # fewer would stand for a voice, not a room
    include_severe: bool = True
    sentences: bool = True  # else only single words adapt, where there are any
    speeds: tuple[float, ...] = ()  # each adds a resampled copy of every training clip
    corpus_weight: float = 6.0  # with model.kept_dim: of a frame of this corpus, against one of typical speech


@dataclass(frozen=True)
class Protocol:
    sizes: tuple[int, ...] = (10, 20, 50, 100)  # of the enrollment
    draws: int = 5
    folds: int = 0  # 0 leaves one speaker out
    full: bool = True  # else only the automatic system is run, on the two tasks
    tuning: bool = False  # adds the systems that tune the network, and the phrases and dictation tasks
    published: bool = False  # UASpeech's: all of everyone's blocks 1 and 3 train and enroll, and block 2 is tested
    category: str = ""  # if any, only the clips with this in their category column, each as saying its prompt


FEW_WORDS = Policy(
    leaves=1,
    tau=20.0,
    mllr=MllrOptions(matrix_prior=1000, diagonal_prior=300, bias_prior=100, full_count=100.0, diagonal_count=50.0),
    visit_frames=4.0,
    neighbour_prior=12.0,
    weigh_takes=True,
)


@dataclass(frozen=True)
class ScorerSettings:
    """One ``[scorers.NAME]`` table."""

    name: str
    kind: str = "hmm"  # a module in recognition/scorers
    weight: float = 1.0  # of its stream's log-likelihood; 0 leaves the scorer out
    stream: str = ""  # an earlier scorer, whose features and scale this one shares; by default its own
    conf: Settings | None = None  # by default, the settings that list it


@dataclass(frozen=True)
class Settings:
    lexicon: str = "cmudict"
    seed: int = 0
    front_end: FrontEnd = field(default_factory=FrontEnd)
    augment: Augmentation = field(default_factory=Augmentation)
    model: Size = field(default_factory=Size)
    groups: Groups = field(default_factory=Groups)
    speaker: Policy = FEW_WORDS
    decoding: Decoding = field(default_factory=Decoding)
    protocol: Protocol = field(default_factory=Protocol)
    scorers: tuple[ScorerSettings, ...] = (ScorerSettings("hmm"), ScorerSettings("templates", "templates", 1.0, "hmm"))

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @property
    def listed(self) -> dict[ScorerSettings, Settings]:
        """The scorers that count, in order, each with the settings that it goes by."""
        counted = {scorer.name for scorer in self.scorers if scorer.weight}
        shared: dict[str, Any] = {"lexicon": self.lexicon, "seed": self.seed, "scorers": ()}
        return {
            dataclasses.replace(scorer, conf=None): dataclasses.replace(scorer.conf or self, **shared)
            for scorer in self.scorers
            if {scorer.name, scorer.stream or scorer.name} <= counted
        }

    @property
    def front_ends(self) -> tuple[FrontEnd, ...]:
        return tuple({own.front_end.name: own.front_end for own in self.listed.values()}.values())


def read_settings(*specs: str | Path) -> Settings:
    """Each spec is a file, with or without ``.toml``, or the name of one in ``conf/``. Later ones win."""
    settings = Settings()
    for spec in specs:
        settings = _apply_file(settings, _find(str(spec), Path()), 0)
    if settings.scorers[0] != Settings().scorers[0]:
        raise MsdasrError("The first scorer is the HMM that the other sections describe. Leave [scorers.hmm] out.")
    heads = list[str]()
    for scorer in settings.scorers:
        if scorer.stream and scorer.stream not in heads:
            raise UnknownChoiceError(f"scorers.{scorer.name}.stream", scorer.stream, heads)
        heads += [] if scorer.stream else [scorer.name]
    if settings.protocol.tuning and not any(scorer.kind == "decoder" for scorer in settings.listed):
        raise MsdasrError('protocol.tuning needs Whisper\'s decoder. Start from base = "whisper".')
    for own in settings.listed.values():
        _check_together(own)
    return settings


def _check_together(settings: Settings) -> None:
    if settings.front_end.kind != "mfcc" and not (settings.augment.words and settings.model.lda_dim):
        raise MsdasrError('The encoder needs augment.words and model.lda_dim above 0. Start from base = "encoder".')
    if settings.front_end.kind != "mfcc" and settings.decoding.channel_prior < math.inf:
        raise MsdasrError("decoding.channel_prior corrects cepstra. Leave it at inf with the encoder.")
    if (settings.model.mllt or settings.model.sat) and (settings.model.kept_dim or not settings.model.lda_dim):
        raise MsdasrError("model.mllt and model.sat need model.lda_dim above 0, and model.kept_dim at 0.")
    if settings.model.kept_dim and not 0 < settings.model.lda_dim <= settings.model.kept_dim:
        raise MsdasrError("With model.kept_dim, model.lda_dim must be above 0 and no larger.")


def updated[T](section: T, values: Mapping[str, Any], prefix: str = "") -> T:
    """A copy of a settings dataclass with ``values`` put in, each checked against its type."""
    hints = typing.get_type_hints(type(section))
    changes = {}
    for name, value in values.items():
        key = name.strip().lower().replace("-", "_")
        if key not in hints:
            inner = [f"{prefix}{h}.{f.name}" for h, kind in hints.items() if dataclasses.is_dataclass(kind)
                     for f in dataclasses.fields(kind) if f.name == key]  # fmt: skip
            raise UnknownChoiceError("setting", prefix + name, inner or [prefix + hint for hint in hints])
        if dataclasses.is_dataclass(hints[key]):
            changes[key] = updated(getattr(section, key), _section(value, prefix + key), f"{prefix}{key}.")
        elif key == "scorers":
            changes[key] = _with_scorers(getattr(section, key), _section(value, key))
        elif key == "conf" and isinstance(value, Settings):
            changes[key] = value
        else:
            changes[key] = _checked(value, hints[key], prefix + key)
    return dataclasses.replace(section, **changes)  # type: ignore[type-var]


def _section(value: Any, name: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise MsdasrError(f"'{name}' is a section. Write [{name}] above its settings.")
    return value


def _with_scorers(scorers: tuple[ScorerSettings, ...], tables: Mapping[str, Any]) -> tuple[ScorerSettings, ...]:
    """A table changes the scorer of its name, or adds one at the end."""
    named = {scorer.name: scorer for scorer in scorers}
    for name, table in tables.items():
        values = {**_section(table, f"scorers.{name}"), "name": name}
        named[name] = updated(named.get(name, ScorerSettings(name)), values, f"scorers.{name}.")
    return tuple(named.values())


def _checked(value: Any, kind: Any, name: str) -> Any:
    if typing.get_origin(kind) is Literal:
        if value not in typing.get_args(kind):
            raise UnknownChoiceError(name, str(value), typing.get_args(kind))
        return value
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_checked(item, typing.get_args(kind)[0], name) for item in items)
    if type(value) in (int, float) and kind in (int, float) and (kind is float or float(value).is_integer()):
        if not value >= 0 and not name.endswith("word_cost"):
            raise MsdasrError(f"The setting '{name}' cannot be {value}. Give a number of 0 or more.")
        if value == 0 and name.endswith(_POSITIVE):
            raise MsdasrError(f"The setting '{name}' must be above 0.")
        if value == math.inf and not name.endswith(_MAY_BE_INFINITE):
            raise MsdasrError(f"The setting '{name}' must be finite.")
        if math.inf > value > (limit := _LIMITS.get(name.rpartition(".")[2], math.inf)):
            raise MsdasrError(f"The setting '{name}' is over its limit of {limit:,}.")
        return kind(value)
    if type(value) is not kind:
        wanted = {int: "a whole number", float: "a number", bool: "true or false", str: "text in quotes"}
        raise MsdasrError(f"The setting '{name}' must be {wanted.get(kind, 'a file in quotes')}, not {value!r}.")
    return value


def _find(spec: str, beside: Path) -> Path:
    for path in (root / (spec + end) for root in (beside, RESOURCES, RESOURCES / "conf") for end in ("", ".toml")):
        if path.is_file():
            return path
    raise UnknownChoiceError("settings file", spec, [f"conf/{path.stem}" for path in RESOURCES.glob("conf/*.toml")])


def _apply_file(settings: Settings, path: Path, depth: int) -> Settings:
    if depth > _MAX_DEPTH:
        raise MsdasrError(f"{path}: 'base' is nested over {_MAX_DEPTH} deep. Does a file name itself?")
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise MsdasrError(f'{path}: {error}. Settings are TOML, as in leaves = 2000 or kind = "mfcc".') from error
    if "base" in values:
        settings = _apply_file(settings, _find(str(values.pop("base")), path.parent), depth + 1)
    if isinstance(name := values.get("lexicon"), str) and (path.parent / name).is_file():
        values["lexicon"] = str(path.parent / name)
    for table in values["scorers"].values() if isinstance(values.get("scorers"), dict) else ():
        if isinstance(table, dict) and isinstance(table.get("conf"), str):
            table["conf"] = _apply_file(Settings(), _find(table["conf"], path.parent), depth + 1)
    try:
        return updated(settings, values)
    except MsdasrError as error:
        raise MsdasrError(f"{path}: {error}") from error
