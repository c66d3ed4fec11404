"""The folder of profiles that a server offers, with the few that are in use kept open."""

import re
import secrets
import shutil
import threading
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from msdasr.errors import MsdasrError
from msdasr.profiles.changes import NotFoundError
from msdasr.profiles.folder import Folder
from msdasr.profiles.manifest import Manifest
from msdasr.profiles.profile import Profile
from msdasr.server.served import Served
from msdasr.text.paste import printable

OPEN = 3
_DISCARDED = ".discarded"  # an empty file, for which even a full disk has room


class Store:
    """A profile's id is the name of its folder. New profiles are built on ``model``."""

    def __init__(self, folder: Path, model: str | None) -> None:
        if Folder(folder).exists():
            raise MsdasrError(f"{folder} is one profile. Give the folder that holds it: {folder.absolute().parent}.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self.folder, self.model = folder.absolute(), model
        self._served, self._opening = lru_cache(OPEN)(Served), threading.Lock()
        for unfinished in self.folder.glob(".*.part"):  # what a kill left of an import
            with suppress(OSError):
                with Folder(unfinished).lock(".importing", 0):
                    pass
                shutil.rmtree(unfinished)

    def ids(self, *, discarded: bool = False) -> list[str]:
        paths = (path for path in self.folder.iterdir() if path.name.isprintable() and not path.name.startswith("."))
        found = (path for path in paths if path.is_dir() and _holds_profile(path))
        return sorted(path.name for path in found if (path / _DISCARDED).exists() == discarded)

    def manifests(self, *, discarded: bool = False) -> dict[str, Manifest]:
        """By id. A profile that cannot be read shows its id, and says what is wrong when it is opened."""
        found = {key: Manifest(printable(key)) for key in self.ids(discarded=discarded)}
        for key in found:
            with suppress(MsdasrError, OSError):
                found[key] = Folder(self.folder / key).manifest
        return found

    def open(self, key: str) -> Served:
        with self._opening:
            return self._served(self._path(key))

    def create(self, name: str) -> Served:
        folder = self._new_folder(name)
        try:
            Profile.create(folder, model=self.model, name=name)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return self.open(folder.name)

    def load(self, archive: IO[bytes]) -> Profile:
        return Profile.from_export(archive, self._new_folder("imported"), model=self.model)

    def discard(self, key: str) -> None:
        (self._path(key) / _DISCARDED).touch()

    def restore(self, key: str) -> Served:
        (self._path(key, discarded=True) / _DISCARDED).unlink()
        return self.open(key)

    def erase(self, key: str, *, discarded: bool = False) -> None:
        Folder(self._path(key, discarded=discarded)).erase()
        self._served.cache_clear()

    def _path(self, key: str, *, discarded: bool = False) -> Path:
        if key not in self.ids(discarded=discarded):
            raise NotFoundError("There is no such profile. It may have been deleted.")
        return self.folder / key

    def _new_folder(self, name: str) -> Path:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        return self.folder / f"{'-'.join(re.findall('[a-z0-9]+', letters))[:24] or 'profile'}-{secrets.token_hex(3)}"


def _holds_profile(path: Path) -> bool:
    try:
        return Folder(path).exists()
    except PermissionError:  # such as lost+found
        return False
