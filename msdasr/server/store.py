"""The folder of profiles that a server offers, with the few that are in use kept open."""

import re
import secrets
import shutil
import threading
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import IO

from msdasr.errors import MsdasrError, UnknownChoiceError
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
        self._served: dict[str, Served] = {}  # the latest used last
        self._opening = threading.Lock()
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
            path = self._path(key)
            if key not in self._served:
                self._served[key] = Served(path)
                self._served[key].prepare()
            served = self._served[key] = self._served.pop(key)
            for other in list(self._served)[:-OPEN]:
                if not self._served[other].tuner.is_running:
                    self._served.pop(other).tuner.stop()
            return served

    def find(self, wanted: str) -> str:
        """The id of the profile with that id or name."""
        if wanted in self.ids():
            return wanted
        names = {key: manifest.name for key, manifest in self.manifests().items()}
        if not names:
            raise MsdasrError("There is no profile yet. Make one in the page first.")
        if len(found := [key for key, name in names.items() if name == wanted]) != 1:
            raise UnknownChoiceError("profile", wanted, names)
        return found[0]

    def create(self, name: str) -> Served:
        folder = self._new_folder(name)
        try:
            Profile.create(folder, model=self.model, name=name)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return self.open(folder.name)

    def load(self, archive: IO[bytes]) -> tuple[Served, list[str]]:
        """With notes on what could not be imported."""
        profile = Profile.from_export(archive, self._new_folder("imported"), model=self.model)
        return self.open(profile.folder.name), profile.notes

    def discard(self, key: str) -> None:
        (self._path(key) / _DISCARDED).touch()
        self._close(key)

    def restore(self, key: str) -> Served:
        (self._path(key, discarded=True) / _DISCARDED).unlink()
        return self.open(key)

    def erase(self, key: str, *, discarded: bool = False) -> None:
        path = self._path(key, discarded=discarded)
        self._close(key)
        Folder(path).erase()

    def _close(self, key: str) -> None:
        with self._opening:
            served = self._served.pop(key, None)
        if served:
            served.tuner.stop()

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
