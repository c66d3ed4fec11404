"""Short names for values and files, which change whenever their content does."""

import hashlib
from functools import lru_cache
from pathlib import Path

from msdasr import __version__


def fingerprint(*parts: object) -> str:
    """Of values whose ``repr`` is whole and stable, and of this release."""
    return hashlib.sha256(repr((__version__, parts)).encode(errors="replace")).hexdigest()[:20]


def file_digest(path: Path) -> str:
    """A file is read again only when it has changed, however many segments are cut from it."""
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(1 << 18)
def _file_digest(path: Path, *_status: int) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]
