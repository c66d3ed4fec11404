"""The tokens, numbers and matrices that Kaldi's binary objects are made of."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from kaldiio.matio import read_matrix_or_vector, write_array

from msdasr.errors import MsdasrError
from msdasr.storage import atomic

MAX_BYTES = 1 << 30
_MARK = b"\0B"
_MAX_TOKEN = 100


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._file = data, io.BytesIO(data)

    def token(self) -> str:
        start = self._file.tell()
        if (end := self._data.find(b" ", start, start + _MAX_TOKEN)) < 0:
            raise ValueError(f"no token at byte {start}")
        return self._file.read(end + 1 - start)[:-1].decode()

    def expect(self, *tokens: str) -> None:
        for wanted in tokens:
            if (found := self.token()) != wanted:
                raise ValueError(f"{found!r} stands where {wanted} should")

    def integer(self) -> int:
        return struct.unpack("<xi", self._file.read(5))[0]

    def real(self) -> float:
        return struct.unpack("<f", self._file.read(self._file.read(1)[0]))[0]

    def integers(self) -> list[int]:
        return np.frombuffer(self._file.read(4 * self.integer()), "<i4").tolist()

    def array(self) -> np.ndarray:
        """A vector or a matrix."""
        return read_matrix_or_vector(_Marked(self._file))


class _Marked:
    """kaldiio expects the binary mark before each array; inside an object there is none."""

    def __init__(self, file: io.BytesIO) -> None:
        self._file, self._mark = file, [_MARK]

    def read(self, size: int) -> bytes:
        return self._mark.pop() if self._mark else self._file.read(size)


@contextmanager
def reading(path: Path, what: str, converter: str) -> Iterator[Reader]:
    """Whatever goes wrong in the block is blamed on the file. ``converter`` is Kaldi's program that copies one."""
    if not path.is_file():
        raise MsdasrError(f"There is no {what} at {path}. Give the folder that Kaldi trained into.")
    if path.stat().st_size > MAX_BYTES:
        raise MsdasrError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a {what}.")
    data = path.read_bytes()
    if not data.startswith(_MARK):
        raise MsdasrError(f"{path} is not in Kaldi's binary form. If it is text, convert it with '{converter} IN OUT'.")
    try:
        yield Reader(data[len(_MARK) :])
    except (ValueError, LookupError, AssertionError, OverflowError, RecursionError, struct.error) as error:
        raise MsdasrError(f"{path} is damaged or is not a {what} ({error}). Check it with {converter}.") from error


class Writer:
    def __init__(self) -> None:
        self._parts = [_MARK]

    def put(self, *values: str | int | float | Sequence[int] | np.ndarray) -> None:
        """A string is a token, a sequence is a list of integers, and an array is a vector or matrix of floats."""
        for value in values:
            if isinstance(value, str):
                self._parts.append(f"{value} ".encode())
            elif isinstance(value, int | float):
                self._parts.append(struct.pack("<bi" if isinstance(value, int) else "<bf", 4, value))
            elif isinstance(value, np.ndarray):
                write_array(buffer := io.BytesIO(), np.ascontiguousarray(value, np.float32))
                self._parts.append(buffer.getvalue()[len(_MARK) :])
            else:
                self._parts.append(struct.pack(f"<bi{len(value)}i", 4, len(value), *value))

    def unsigned(self, value: int) -> None:
        self._parts.append(struct.pack("<bI", -4, value))

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            scratch.write_bytes(b"".join(self._parts))
