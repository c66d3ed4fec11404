"""Tables of matrices and integer vectors, as ark and scp files."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from kaldiio.matio import read_matrix_or_vector, read_token, save_ark

from msdasr.errors import MsdasrError
from msdasr.progress import log
from msdasr.storage import atomic, write_text


def write_archive(ark: Path, items: Iterable[tuple[str, np.ndarray]]) -> None:
    """Also writes the sorted scp beside it."""
    places = {}
    with atomic(ark) as scratch, scratch.open("wb") as file:
        for key, array in items:
            places[key] = file.tell() + len(key.encode()) + 1
            save_ark(file, {key: array})
    write_text(ark.with_suffix(".scp"), "".join(f"{key} {ark.absolute()}:{places[key]}\n" for key in sorted(places)))
    log.info(f"Wrote {len(places)} entries to {ark}.")


def read_matrices(ark: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Binary matrices, compressed or not. kaldiio's general reader would also unpickle entries, so it is not used."""
    with ark.open("rb") as file:
        try:
            while key := read_token(file):
                if (matrix := read_matrix_or_vector(file)).ndim != 2:
                    raise ValueError("a vector")
                yield key, matrix
        except (AssertionError, ValueError, OverflowError, MemoryError, struct.error) as error:
            raise MsdasrError(
                f"{ark} is damaged or is not a binary archive of matrices."
                " Kaldi's copy-feats makes one from text or from an scp file."
            ) from error
