"""A profile's files.

    profile.json          the manifest
    profile.spare.json    a copy, from which it is mended
    recordings/ID.wav     16 kHz mono, each with its text and date as they were when it was made
    base-ID/              a copy of the model that the profile was built on
    adapter-ID.msdasr     what tuning has changed in its network
    voice-ID.msdasr       that model, enrolled on the recordings
    features/ID/          a cache of each recording's features

A change takes the lock, writes new files under new names, and replaces ``profile.json`` last. So it happens whole or
not at all, and readers need no lock.
"""

import hashlib
import io
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from msdasr.audio.samples import RATE, wav_bytes
from msdasr.errors import MsdasrError
from msdasr.features.cache import FeatureCache
from msdasr.profiles.changes import identified
from msdasr.profiles.formats import FILE, DamagedError, decode, encode
from msdasr.profiles.manifest import Manifest, Recording, new_id
from msdasr.progress import log
from msdasr.storage import NO_ROOM, atomic, patiently
from msdasr.text.paste import printable
from msdasr.text.phrases import Phrase

SPARE = "profile.spare.json"
MENDED = f"Its {FILE} was damaged or gone, and was mended from the other files. Check the phrases."

_LOCKS = (".lock", ".learning", ".importing")
_DERIVED = re.compile(r"(?:base|voice|adapter)-([0-9a-f]{16})(?:\.msdasr)?|\.[0-9a-f]{12}\.part.*")
_UNSETTLED = ".unsettled-"  # and the id of audio that is being added; a kill leaves this mark


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.features = FeatureCache(path / "features")
        self.mended = False
        self._read: tuple[bytes | None, Manifest] | None = None

    def exists(self) -> bool:
        """Whether there is a profile here, or enough of one to mend."""
        if (self.path / FILE).exists() or (self.path / SPARE).exists():
            return True
        return any(self.path.glob(f"base-{'[0-9a-f]' * 16}")) and any(self._audio_files())

    def check_free(self) -> None:
        """Refuse to make a profile among other files, since deleting it would delete them."""
        if self.path.is_file():
            raise MsdasrError(f"{self.path} is a file, and a profile is a folder. Choose another name.")
        names = [path.name for path in self.path.glob("*") if path.name not in (*_LOCKS, ".DS_Store")]
        if not all(map(_DERIVED.fullmatch, names)) and not self.exists():
            raise MsdasrError(f"{self.path} holds other files and no profile. Choose a new or empty folder.")

    @property
    def manifest(self) -> Manifest:
        """The profile as it is on disk now. It stays the same object until the profile changes."""
        try:
            data = patiently((self.path / FILE).read_bytes)
        except (FileNotFoundError, NotADirectoryError) as error:
            if not self.exists():
                raise MsdasrError(f"There is no profile at {self.path}. Make one with 'msdasr adapt'.") from error
            data = None
        read = self._read
        if read is None or read[0] != data:
            try:
                read = self._read = data, decode(data or b"", str(self.path / FILE))
            except DamagedError as error:
                read = self._read = data, self._mend(error)
        return read[1]

    def lock(self, name: str = ".lock", timeout: float = -1) -> Any:
        """Whoever needs both takes ``.learning`` first."""
        from filelock import FileLock

        return FileLock(self.path / name, timeout)

    @contextmanager
    def locked(self) -> Iterator[Manifest]:
        """Keep every writer out, this thread's other calls included."""
        self.manifest  # noqa: B018 (the lock would bring a deleted folder back)
        with self.lock():
            manifest = self.manifest
            try:
                yield manifest
            finally:
                with suppress(MsdasrError, OSError):
                    self._sweep()

    def commit(self, manifest: Manifest, *, make_room: bool = False) -> None:
        """On a full disk, ``make_room`` gives up what can be made again, so that a deletion still succeeds."""
        manifest = replace(manifest, revision=manifest.revision + 1)
        data = encode(manifest)
        try:
            _write(self.path / FILE, data)
        except OSError as error:
            if not make_room or error.errno not in NO_ROOM:
                raise
            for path in (self.path / SPARE, *self.path.glob("voice-*.msdasr")):
                path.unlink(missing_ok=True)
            _write(self.path / FILE, data)
        self._read = data, manifest
        try:
            _write(self.path / SPARE, data, durable=False)
        except OSError:
            (self.path / SPARE).unlink(missing_ok=True)  # an old copy would bring back what was erased

    def audio_path(self, recording_id: str) -> Path:
        return self.path / "recordings" / f"{recording_id}.wav"

    def store(self, item: Recording, samples: np.ndarray) -> None:
        """The audio stays only if a manifest that names it is committed before the lock is let go."""
        (self.path / f"{_UNSETTLED}{item.id}").touch()
        _write(self.audio_path(item.id), wav_bytes(samples, title=item.shown, date=item.date, genre=item.task))

    def damage(self, item: Recording) -> str | None:
        """Why a recording cannot be used, as far as that shows without reading it."""
        try:
            size = self.audio_path(item.id).stat().st_size
        except OSError:
            return "is missing"
        if size < 2 * RATE * (item.seconds - 0.01) or not item.seconds:
            return "is cut short" if size else "is empty"
        return None if item.shown or item.task else "has lost its text"

    def erase_audio(self, recording_ids: Iterable[str]) -> None:
        for key in recording_ids:
            self.features.erase(key)
            patiently(lambda: self.audio_path(key).unlink(missing_ok=True))  # noqa: B023 (called at once)

    def erase_strays(self) -> None:
        """Once no recording is left: whatever an earlier release's crash or a restored backup has left unlisted."""
        for name in ("recordings", "features"):
            shutil.rmtree(self.path / name, ignore_errors=True)

    def erase(self) -> None:
        folder = self.path.resolve()
        with self.lock(".learning"), self.lock():
            for path in sorted(folder.iterdir(), key=lambda path: path.name == FILE):  # last, so a kill hides nothing
                if path.name not in _LOCKS:
                    _remove(path)
        shutil.rmtree(folder, ignore_errors=True)

    def _audio_files(self) -> Iterator[Path]:
        return self.path.glob(f"recordings/{'[0-9a-f]' * 16}.wav")

    def _sweep(self) -> None:
        """Delete models that are no longer current, and what a failed change left."""
        manifest = self.manifest
        current = manifest.base, manifest.voice, manifest.tuning and manifest.tuning.adapter
        for path in list(self.path.iterdir()):
            if path.name.startswith(_UNSETTLED):
                if (key := path.name.removeprefix(_UNSETTLED)) not in manifest.audio:
                    self.erase_audio([key])
                    for scratch in self.path.glob("recordings/.*.part*"):
                        scratch.unlink()
                path.unlink()
            elif (match := _DERIVED.fullmatch(path.name)) and match[1] not in current:
                _remove(path)
        shutil.rmtree(self.path / "cache", ignore_errors=True)  # where format 1 kept features

    def _mend(self, damage: DamagedError) -> Manifest:
        """From the spare copy, and for any recording that it lacks, from that file. The next change saves it."""
        bases = sorted(self.path.glob(f"base-{'[0-9a-f]' * 16}"), key=lambda path: path.stat().st_mtime)
        try:
            manifest = decode((self.path / SPARE).read_bytes(), str(self.path / SPARE))
        except DamagedError, OSError:
            if not bases:
                raise damage from None
            manifest = Manifest(printable(self.path.name), model="unknown", voice=new_id())
        if bases and not (self.path / f"base-{manifest.base}").is_dir():
            manifest = replace(manifest, base=bases[-1].name.removeprefix("base-"), voice=new_id(), tuning=None)
        unlisted = (path for path in self._audio_files() if path.stem not in manifest.audio)
        found = [_described(path) for path in unlisted if not (self.path / f"{_UNSETTLED}{path.stem}").exists()]
        found.sort(key=lambda item: item.date)
        texts = dict.fromkeys(item.shown for item in found if item.shown and not item.task)
        phrases = identified(manifest, (Phrase(text) for text in texts if text not in manifest.by_text))
        log.warning(f"{self.path}: {MENDED}")
        self.mended = True
        return replace(
            manifest,
            phrases=manifest.phrases + phrases,
            recordings=(*manifest.recordings, *found),
            voice=new_id() if found else manifest.voice,
        )


def audio_id(samples: np.ndarray) -> str:
    return hashlib.sha256(wav_bytes(samples)).hexdigest()[:16]


def _described(path: Path) -> Recording:
    try:
        with soundfile.SoundFile(io.BytesIO(path.read_bytes())) as file:
            title, date, task = map(printable, (file.title, file.date, file.genre))
            return Recording(path.stem, title, "", round(file.frames / RATE, 2), date, task=task)
    except soundfile.SoundFileError, OSError:
        return Recording(path.stem, "", "", 0.0)


def _write(path: Path, data: bytes, *, durable: bool = True) -> None:
    with atomic(path, durable=durable) as scratch:
        scratch.write_bytes(data)


def _remove(path: Path) -> None:
    patiently(lambda: shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True))
