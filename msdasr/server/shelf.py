"""The folder of profiles that a server offers, with the few that are in use kept loaded."""

import re
import secrets
import shutil
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from msdasr.api import Recognizer
from msdasr.errors import MsdasrError
from msdasr.profiles.archive import read_archive
from msdasr.profiles.manifest import FILE, Manifest
from msdasr.profiles.profile import Profile
from msdasr.profiles.review import Review, review

LOADED = 3


class NotFoundError(MsdasrError):
    """No profile or recording has that id."""


class Voice:
    """A profile, with what is costly to derive from it."""

    def __init__(self, folder: Path) -> None:
        self.profile = Profile(folder)
        self._recognizer: Recognizer | None = None
        self._reviewed: tuple[Manifest, Review] | None = None
        self._loading, self._reviewing = threading.Lock(), threading.Lock()

    @property
    def recognizer(self) -> Recognizer:
        with self._loading:
            self._recognizer = self._recognizer or Recognizer(profile=self.profile, reject=True)
            return self._recognizer

    def prepare(self) -> None:
        """Build the decoder now, so that the next phrase need not wait for it. A fault is that request's to report."""
        with suppress(MsdasrError):
            self.recognizer.model  # noqa: B018

    def review(self) -> Review:
        with self._reviewing:
            manifest = self.profile.manifest
            if self._reviewed is None or self._reviewed[0] is not manifest:
                self._reviewed = manifest, review(self.profile)
            return self._reviewed[1]


class Shelf:
    """A profile's id is the name of its folder. New profiles are built on ``model``."""

    def __init__(self, folder: Path, model: str | None) -> None:
        if (folder / FILE).exists():
            raise MsdasrError(f"{folder} is one profile. Give the folder that holds it: {folder.absolute().parent}.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self.folder, self.model = folder.absolute(), model
        self._voice = lru_cache(LOADED)(Voice)

    def ids(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob(f"*/{FILE}") if path.parent.name.isprintable())

    def names(self) -> dict[str, str]:
        """By id. A damaged profile shows its id, and says what is wrong when it is opened."""
        names = {key: key for key in self.ids()}
        for key in names:
            with suppress(MsdasrError):
                names[key] = Profile(self.folder / key).manifest.name
        return names

    def voice(self, key: str) -> Voice:
        if key not in self.ids():
            raise NotFoundError("There is no such profile. It may have been deleted.")
        return self._voice(self.folder / key)

    def create(self, name: str) -> Profile:
        with self._new_folder(name) as folder:
            return Profile.create(folder, model=self.model, name=name)

    def restore(self, archive: IO[bytes]) -> Profile:
        with self._new_folder("imported") as folder:
            return read_archive(archive, folder, self.model)

    def delete(self, key: str) -> None:
        self.voice(key).profile.delete()
        self._voice.cache_clear()

    @contextmanager
    def _new_folder(self, name: str) -> Iterator[Path]:
        letters = re.findall(
            "[a-z0-9]+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        )
        folder = self.folder / f"{'-'.join(letters)[:24] or 'profile'}-{secrets.token_hex(3)}"
        folder.mkdir(0o700)
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
