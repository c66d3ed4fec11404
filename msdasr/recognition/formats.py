"""Version 2 of the model file, as types of its own, and the migration from version 1.

A model stores only the settings that using it needs, under the names below. These never change. A live setting can be
deleted, since `live` passes over what it does not know; to rename one, translate its name in `stored` and `live`.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypedDict, get_type_hints, is_typeddict

import numpy as np

VERSION = 2


class StoredFrontEnd(TypedDict, total=False):
    kind: str
    trim: bool
    use_energy: bool
    mean_over: str
    mean_share: float
    reduce_noise: bool
    floor_db: float
    encoder: str
    layers: list[int]


class StoredMllr(TypedDict, total=False):
    matrix_prior: float
    diagonal_prior: float
    bias_prior: float
    full_count: float
    diagonal_count: float
    bias_count: float


class StoredPolicy(TypedDict, total=False):
    leaves: int
    tau: float
    mllr: StoredMllr
    visit_frames: float
    neighbour_prior: float
    neighbour_width: float
    spread_tau: float
    weigh_takes: bool


class StoredDecoding(TypedDict, total=False):
    beam: float
    max_active: int
    list_active: int
    lm_weight: float
    word_cost: float
    pause_cost: float
    restart_cost: float
    early_pauses: bool
    channel_prior: float
    template_cost: float
    max_margin: float
    corroborate: bool
    false_accepts: float


class StoredScorer(TypedDict):
    """Its arrays are named ``PLACE/NAME``, by its place in the list."""

    name: str
    kind: str
    weight: float
    stream: str
    front_end: StoredFrontEnd
    own: dict[str, Any]


class StoredCalibration(TypedDict):
    weights: list[float]
    threshold: float


class StoredModel(TypedDict):
    """Its last network's adapter has the arrays ``adapter/NAME``, and another's ``adapter of NETWORK/NAME``."""

    lexicon: Any
    rivals: list[str]
    calibration: StoredCalibration
    scorers: list[StoredScorer]
    trained_with: dict[str, Any]  # a record for people, which is never read back as settings


def stored(section: object, kind: type) -> Any:
    """The values of a settings dataclass that the stored type ``kind`` has a place for."""
    values = {
        name: (getattr(section, name), its) for name, its in get_type_hints(kind).items() if hasattr(section, name)
    }
    return {name: stored(value, its) if is_typeddict(its) else value for name, (value, its) in values.items()}


def live[T](default: T, values: Mapping[str, Any]) -> T:
    """A settings dataclass with those of the stored ``values`` that it still has."""
    changes = {}
    for name in values.keys() & {field.name for field in dataclasses.fields(default)}:  # type: ignore[arg-type]
        old = getattr(default, name)
        changes[name] = live(old, values[name]) if dataclasses.is_dataclass(old) else type(old)(values[name])
    return dataclasses.replace(default, **changes)  # type: ignore[type-var]


def from_version_1(arrays: Mapping[str, np.ndarray], info: dict[str, Any]) -> tuple[dict[str, np.ndarray], StoredModel]:
    """Version 1 held an HMM with its templates and all of its settings, and maybe a second of these as "partner"."""
    streams = [("hmm", "templates", 1.0, "", info)]
    if "partner" in info and (weight := info["settings"]["decoding"]["partner_weight"]):
        streams.append(("mfcc", "mfcc-templates", weight, "partner.", info["partner"]))
    renamed, scorers = {}, list[StoredScorer]()
    for name, templates, weight, prefix, old in streams:
        for array, values in arrays.items():
            if array.startswith(prefix) and not (short := array.removeprefix(prefix)).startswith("partner."):
                renamed[f"{len(scorers) + short.startswith('template')}/{short}"] = values
        settings, front_end = old["settings"], old["settings"]["front_end"]
        front_end = front_end | {"kind": "tandem"} if front_end.get("add_mfcc") else front_end
        hmm = {key: old[key] for key in ("phones", "context")}
        hmm |= {"policy": settings["speaker"], "decoding": settings["decoding"]}
        recorded = {"templates": old["templates"]}
        scorers += [
            StoredScorer(name=name, kind="hmm", weight=weight, stream="", front_end=front_end, own=hmm),
            StoredScorer(name=templates, kind="templates", weight=1.0, stream=name, front_end=front_end, own=recorded),
        ]
    return renamed, StoredModel(
        lexicon=info["lexicon"],
        rivals=info["rivals"],
        calibration=info["calibration"],
        scorers=scorers,
        trained_with=info["settings"],
    )
