"""OpenFst's binary format for a vector FST with tropical weights."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from msdasr.storage import atomic

Arc = tuple[int, int, int, int, float]  # source, target, input label, output label, cost

_MAGIC, _VERSION = 2125659606, 2
_PROPERTIES = 0x1 | 0x2 | 0x40000000  # expanded, mutable, sorted by output label
_ARC = np.dtype([("input", "<i4"), ("output", "<i4"), ("cost", "<f4"), ("target", "<i4")])


def write_fst(path: Path, arcs: Sequence[Arc], final: int) -> None:
    """State 0 is the start."""
    table = np.array(arcs)
    table = table[np.lexsort((table[:, 3], table[:, 0]))]
    packed = np.rec.fromarrays(table.T[[2, 3, 4, 1]], _ARC).tobytes()
    num_states = int(table[:, :2].max()) + 1
    starts = np.searchsorted(table[:, 0], np.arange(num_states + 1)).tolist()
    header = _MAGIC, 6, b"vector", 8, b"standard", _VERSION, 0, _PROPERTIES, 0, num_states, len(table)
    with atomic(path) as scratch, scratch.open("wb") as file:
        file.write(struct.pack("<ii6si8siiQqqq", *header))
        for state in range(num_states):
            first, last = starts[state : state + 2]
            file.write(struct.pack("<fq", 0.0 if state == final else np.inf, last - first))
            file.write(packed[first * _ARC.itemsize : last * _ARC.itemsize])
