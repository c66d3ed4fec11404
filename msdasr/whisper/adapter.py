"""Low-rank adapters: what is added to each of the network's linear maps, to suit one speaker or a group."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from msdasr.errors import MsdasrError
from msdasr.storage import load_bundle, save_bundle
from msdasr.whisper.network import linear_shapes

_KIND, _VERSION = "adapter", 2


@dataclass(frozen=True, eq=False)
class Adapter:
    """``arrays`` has, say, ``encoder.fc1.down`` (layers, inputs, rank) and ``encoder.fc1.up`` (layers, rank, outputs).

    A map that it does not name is left as it is.
    """

    arrays: Mapping[str, np.ndarray]

    @classmethod
    def load(cls, path: Path) -> Adapter:
        return cls(load_bundle(path, _KIND, _VERSION)[0])

    def save(self, path: Path) -> None:
        save_bundle(path, _KIND, _VERSION, self.arrays, {})

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for name in sorted(self.arrays):
            digest.update(name.encode() + self.arrays[name].tobytes())
        return digest.hexdigest()[:16]

    def __add__(self, other: Adapter) -> Adapter:
        """Both changes at once. The ranks add up."""
        both = {
            name: np.concatenate([self.arrays[name], other.arrays[name]], 2 if name.endswith(".down") else 1)
            for name in self.arrays.keys() & other.arrays.keys()
        }
        return Adapter({**self.arrays, **other.arrays, **both})

    def scaled(self, share: float) -> Adapter:
        """That share of the change (Wortsman et al. 2022)."""
        return Adapter({name: a * share if name.endswith(".up") else a for name, a in self.arrays.items()})

    def factors(self, config: Mapping[str, Any], side: str) -> dict[str, np.ndarray]:
        """Every map of the "encoder" or the "decoder" in float32, by its name within a layer."""
        layers, factors = config[f"{side}_layers"], dict[str, np.ndarray]()
        for name, (inputs, outputs) in linear_shapes(config, side).items():
            down = self._floats.get(f"{side}.{name}.down", np.zeros((layers, inputs, 1), np.float32))
            up = self._floats.get(f"{side}.{name}.up", np.zeros((layers, 1, outputs), np.float32))
            if down.shape[:-1] != (layers, inputs) or up.shape != (layers, down.shape[-1], outputs):
                raise MsdasrError(
                    "The model's adapter was made for another size of Whisper. If MSDASR_ENCODER is set, unset it or"
                    " point it to the weights that the model was made with."
                )
            factors |= {f"{name}.down": down, f"{name}.up": up}
        return factors

    def inputs(self, config: Mapping[str, Any], side: str) -> dict[str, np.ndarray]:
        """The same, as a traced graph names them."""
        factors = self.factors(config, side).items()
        return {f"{side}.layers.{i}.{name}": layer for name, layers in factors for i, layer in enumerate(layers)}

    @cached_property
    def _floats(self) -> dict[str, np.ndarray]:
        return {name: array.astype(np.float32) for name, array in self.arrays.items()}


NO_CHANGE = Adapter({})
