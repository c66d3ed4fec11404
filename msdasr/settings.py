"""Settings: typed sections with defaults, read from TOML files that may build on one another."""

import dataclasses
import math
import tomllib
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from msdasr.adaptation.policy import Policy
from msdasr.corpus.textfile import read_text
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.features.front_end import FrontEnd

T = TypeVar("T")

_PACKAGE = Path(__file__).parent
RESOURCES = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent  # a wheel holds conf/ and recipes/ inside
_MAX_DEPTH = 10


@dataclass(frozen=True)
class Size:
    leaves: int = 2000
    gaussians: int = 10_000
    iterations: int = 14
    power: float = 0.25  # Gaussians go to states by occupancy ** power; 0 gives every state as many
    variance_prior: float = 0.0  # frames of the average variance added to each Gaussian
    beam: float = 120.0


@dataclass(frozen=True)
class Decoding:
    beam: float = 200.0
    max_active: int = 3000  # for word loops and n-gram models
    lm_weight: float = 14.0
    word_cost: float = 0.0
    pause_cost: float = math.inf
    restart_cost: float = math.inf


@dataclass(frozen=True)
class Settings:
    lexicon: str = "cmudict"
    seed: int = 0
    front_end: FrontEnd = field(default_factory=FrontEnd)
    model: Size = field(default_factory=Size)
    speaker: Policy = field(default_factory=Policy)
    decoding: Decoding = field(default_factory=Decoding)

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def read_settings(*specs: str | Path) -> Settings:
    """Each spec is a file, with or without ``.toml``, or the name of one in ``conf/``. Later ones win."""
    settings = Settings()
    for spec in specs:
        settings = _apply_file(settings, _find(str(spec), Path()), 0)
    return settings


def updated(section: T, values: Mapping[str, Any], prefix: str = "") -> T:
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
            if not isinstance(value, Mapping):
                raise MsdasrError(f"'{prefix}{key}' is a section. Write [{prefix}{key}] above its settings.")
            changes[key] = updated(getattr(section, key), value, f"{prefix}{key}.")
        else:
            changes[key] = _checked(value, hints[key], prefix + key)
    return dataclasses.replace(section, **changes)  # type: ignore[type-var]


def _checked(value: Any, kind: Any, name: str) -> Any:
    if typing.get_origin(kind) is Literal:
        if value not in typing.get_args(kind):
            raise UnknownChoiceError(name, str(value), typing.get_args(kind))
        return value
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_checked(item, typing.get_args(kind)[0], name) for item in items)
    if type(value) in (int, float) and kind in (int, float) and (kind is float or float(value).is_integer()):
        if not value >= 0 and not name.endswith(("word_cost", "weights")):
            raise MsdasrError(f"The setting '{name}' cannot be {value}. Give a number of 0 or more.")
        return kind(value)
    if type(value) is not kind:
        wanted = {int: "a whole number", float: "a number", bool: "true or false", str: "text in quotes"}[kind]
        raise MsdasrError(f"The setting '{name}' must be {wanted}, not {value!r}.")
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
    if isinstance(lexicon := values.get("lexicon"), str) and (path.parent / lexicon).is_file():
        values["lexicon"] = str(path.parent / lexicon)
    try:
        return updated(settings, values)
    except MsdasrError as error:
        raise MsdasrError(f"{path}: {error}") from error
