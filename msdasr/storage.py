"""Files that are whole or absent: atomic writes, and bundles of arrays with JSON."""

import errno
import json
import os
import time
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from msdasr.errors import MsdasrError

PATIENCE = 3.0  # seconds
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def patiently[T](action: Callable[[], T]) -> T:
    """Windows refuses to replace a file while a reader has it open, and to open one that is being replaced."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            return action()
        except PermissionError:
            time.sleep(0.01)
    return action()


@contextmanager
def atomic(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that replaces ``path`` only if the block ends well.

    ``durable`` also waits for the disk, so that the file survives a power cut; caches can do without.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.part{path.suffix}")
    try:
        yield scratch
        if durable:
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        patiently(lambda: scratch.replace(path))
        if durable and os.name == "posix":
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def save_bundle(path: Path, kind: str, version: int, arrays: Mapping[str, np.ndarray], info: Mapping[str, Any]) -> None:
    """Write one safetensors file whose header names its kind and format version, and holds ``info`` as JSON."""
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    for name, array in tensors.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise MsdasrError(f"{path} was not written: its '{name}' holds values that are not finite.")
    text = json.dumps(info, ensure_ascii=False, sort_keys=True)
    header = {"kind": kind, "version": version, "info": text, "crc32": _checksum(tensors, text)}
    with atomic(path) as scratch:
        scratch.write_bytes(safetensors.numpy.save(tensors, {"msdasr": json.dumps(header)}))


def load_bundle(path: Path, kind: str, version: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Read what `save_bundle` wrote, refusing another kind, a newer version and any damage."""
    if not path.is_file():
        raise MsdasrError(f"There is no {kind} file at {path}.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["msdasr"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if header["kind"] != kind:
            raise MsdasrError(f"{path} holds a {header['kind']}, not a {kind}.")
        if header["version"] > version:
            raise MsdasrError(
                f"{path} has format version {header['version']}, but this release reads to {version}. Upgrade msdasr."
            )
        if header["crc32"] != _checksum(arrays, header["info"]):
            raise ValueError("its checksum does not match")
        return arrays, json.loads(header["info"])
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise MsdasrError(f"{path} is damaged or is not a msdasr {kind} ({error}). Restore or rebuild it.") from error


def _checksum(arrays: Mapping[str, np.ndarray], text: str) -> int:
    crc = zlib.crc32(text.encode())
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, zlib.crc32(name.encode(), crc))
    return crc
