"""How a Kaldi model's features are made: ``mfcc.conf``, ``cmvn_opts``, ``splice_opts`` and affine matrices."""

from pathlib import Path

import numpy as np

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.features import mfcc
from msdasr.features.projection import Projection
from msdasr.kaldi.binary import Writer, reading
from msdasr.problems import InputError, Problem
from msdasr.storage import write_text
from msdasr.text.files import numbered_lines, read_text

Value = bool | float | str

# Kaldi's defaults, which are all that our MFCCs can be.
_MFCC: dict[str, Value] = {
    "sample-frequency": RATE,
    "frame-length": 1000 * mfcc.WINDOW / RATE,
    "frame-shift": 1000 * mfcc.HOP / RATE,
    "num-ceps": mfcc.CEPSTRA,
    "num-mel-bins": mfcc.BANDS,
    "low-freq": mfcc.LOWEST_HZ,
    "high-freq": 0,
    "cepstral-lifter": mfcc.LIFTER,
    "preemphasis-coefficient": mfcc.PREEMPHASIS,
    "window-type": "povey",
    "raw-energy": True,
    "remove-dc-offset": True,
    "round-to-power-of-two": True,
    "htk-compat": False,
}
_HARMLESS = ("use-energy", "dither", "energy-floor", "snip-edges", "allow-downsample", "allow-upsample")
_SPLICE = 4.0  # splice-feats' default, on each side


def affine(matrix: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """``x @ matrix + offset`` as Kaldi holds it: a row for each output, with the offset last."""
    return np.column_stack([matrix.T, offset]).astype(np.float32)


def from_affine(rows: np.ndarray, inputs: int, name: Path | str) -> tuple[np.ndarray, np.ndarray]:
    """The reverse of `affine`. Kaldi also allows a matrix without an offset."""
    if rows.ndim != 2 or rows.shape[1] not in (inputs, inputs + 1) or not np.isfinite(rows).all():
        raise MsdasrError(f"{name} is no transform of {inputs} values a frame: its shape is {rows.shape}.")
    return rows[:, :inputs].T, rows[:, inputs:].sum(axis=1)


def write_front_end(folder: Path, projection: Projection) -> None:
    """Deltas too are written as splicing and a matrix. Our frames are already normalized."""
    write_text(folder / "cmvn_opts", "--norm-means=false --norm-vars=false\n")
    write_text(folder / "splice_opts", f"--left-context={projection.context} --right-context={projection.context}\n")
    out = Writer()
    out.put(affine(projection.matrix, projection.offset))
    out.save(folder / "final.mat")


def read_use_energy(mfcc_config: Path) -> bool:
    options = _options(mfcc_config)
    _require(mfcc_config, {name: value for name, value in options.items() if name not in _HARMLESS}, _MFCC)
    if not isinstance(use_energy := options.get("use-energy", True), bool):
        raise InputError(Problem(str(mfcc_config), f"has --use-energy={use_energy}. Write true or false."))
    return use_energy


def read_projection(folder: Path) -> Projection:
    """Splicing and ``final.mat`` where the folder has that, else deltas."""

    def options(name: str) -> dict[str, Value]:
        return _options(folder / name) if (folder / name).exists() else {}

    normalization = {name: value for name, value in options("cmvn_opts").items() if name != "norm-means"}
    _require(folder / "cmvn_opts", normalization, {"norm-vars": False})
    if not (folder / "final.mat").exists():
        _require(folder / "delta_opts", options("delta_opts"), {"delta-order": 2, "delta-window": 2})
        return Projection.deltas(mfcc.CEPSTRA)
    left, right = (options("splice_opts").get(f"{side}-context", _SPLICE) for side in ("left", "right"))
    if not (isinstance(left, float) and isinstance(right, float) and min(left, right) >= 0 and left + right < 100):
        raise InputError(Problem(str(folder / "splice_opts"), "should give each context as a number of frames."))
    with reading(folder / "final.mat", "matrix", "copy-matrix") as source:
        rows = source.array()
    matrix, offset = from_affine(rows, (int(left) + 1 + int(right)) * mfcc.CEPSTRA, folder / "final.mat")
    context = int(max(left, right))
    unused = [(context - int(side)) * mfcc.CEPSTRA for side in (left, right)]
    return Projection(context, np.pad(matrix, (unused, (0, 0))), offset)


def _options(path: Path) -> dict[str, Value]:
    options: dict[str, Value] = {}
    for number, line in numbered_lines(read_text(path)):
        for option in line.partition("#")[0].split():
            if not option.startswith("--"):
                raise InputError(Problem(f"{path}:{number}", f"'{option[:40]}' is no option. Write --name=value."))
            name, _, text = option[2:].lower().partition("=")
            options[name.replace("_", "-")] = _value(text.strip("'\""))
    return options


def _value(text: str) -> Value:
    try:
        return float(text)
    except ValueError:
        return {"": True, "true": True, "t": True, "false": False, "f": False}.get(text, text)


def _require(path: Path, options: dict[str, Value], wanted: dict[str, Value]) -> None:
    for name, value in options.items():
        if wanted.get(name) != value:
            only = f"with --{name}={str(wanted[name]).lower()}" if name in wanted else f"without --{name}"
            raise InputError(Problem(str(path), f"asks for features that msdasr cannot make. Train {only}."))
