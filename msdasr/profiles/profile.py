"""The profile folder.

    profile.json          phrases, recordings and settings, and which base and voice are current
    recordings/ID.wav     every take, 16 kHz mono
    base-ID/              a copy of the model that the profile was built on
    voice-ID.msdasr       that model, enrolled on the recordings
    features/ID/          each recording's features

A change takes the lock, writes new files under new names, and replaces ``profile.json`` last. So it happens whole or
not at all, and readers need no lock.
"""

import hashlib
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from msdasr.audio.activity import has_speech
from msdasr.audio.samples import RATE, AudioError, read_audio, write_wav
from msdasr.errors import MsdasrError
from msdasr.features.cache import FeatureCache
from msdasr.profiles.inputs import Audio, Phrases, as_phrase, as_phrases, as_samples
from msdasr.profiles.manifest import FILE, Manifest, Recording, checked_name, checked_wait
from msdasr.progress import progress
from msdasr.recognition.model import Model
from msdasr.storage import atomic, write_text
from msdasr.text.normalize import normalize
from msdasr.text.phrases import MAX_PHRASES

if TYPE_CHECKING:
    from msdasr.recognition.enrollment import Enrollment, Take
    from msdasr.severity.model_set import ModelSet

MAX_RECORDINGS = 2000  # all of their features are in memory while a voice is learned

_DERIVED = re.compile(r"(?:base|voice)-([0-9a-f]{16})(?:\.msdasr)?|\.[0-9a-f]{12}\.part.*")


class Spoken(NamedTuple):
    text: str  # as typed
    samples: np.ndarray
    name: str = ""


class Profile:
    """One person's voice and phrases. Threads and processes may read and change the same profile at once."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        """Open a profile that exists."""
        self.folder = Path(folder).absolute()
        self._parsed: tuple[bytes, Manifest] | None = None
        self._base: tuple[str, ModelSet] | None = None
        self._voice: tuple[str, Model] | None = None
        self.manifest  # noqa: B018 (refuses a wrong folder now)

    @classmethod
    def create(
        cls,
        folder: str | os.PathLike[str],
        *,
        model: str | os.PathLike[str] | None = None,
        name: str | None = None,
        exist_ok: bool = False,
    ) -> "Profile":
        """Make an empty profile, which only its owner can read, in a new or empty folder."""
        folder = Path(folder).absolute()
        manifest = Manifest(checked_name(folder.resolve().name if name is None else name))
        check_place(folder)
        if not (folder / FILE).exists():
            models = _load_models(model)
            folder.mkdir(0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)
            with _locked(folder):
                if not (folder / FILE).exists():
                    manifest = _with_base(folder, manifest, models, model)
                    write_text(folder / FILE, _with_voice(folder, manifest, models).to_text())
                    return cls(folder)
        if not exist_ok:
            raise MsdasrError(f"{folder} already holds a profile. Open it, or choose another folder.")
        return cls(folder)

    @property
    def manifest(self) -> Manifest:
        """The profile as it is on disk now. It stays the same object until the profile changes."""
        try:
            data = (self.folder / FILE).read_bytes()
        except (FileNotFoundError, NotADirectoryError) as error:
            raise MsdasrError(f"There is no profile at {self.folder}. Make one with 'msdasr adapt'.") from error
        parsed = self._parsed
        if parsed is None or parsed[0] != data:
            parsed = self._parsed = data, Manifest.parse(data, str(self.folder / FILE))
        return parsed[1]

    @property
    def phrases(self) -> list[str]:
        """As typed."""
        return list(self.manifest.phrases.values())

    @property
    def recordings(self) -> tuple[Recording, ...]:
        return self.manifest.recordings

    @property
    def model(self) -> Model:
        """The model of this voice."""
        while True:
            wanted, held = self.manifest.voice, self._voice
            if held and held[0] == wanted:
                return held[1]
            try:
                self._voice = wanted, Model.load(self.folder / f"voice-{wanted}.msdasr")
            except (MsdasrError, OSError) as error:
                if self.manifest.voice == wanted:  # otherwise a writer has just replaced it
                    remedy = (
                        "The recordings are safe: rebuild the profile with 'msdasr adapt -o PROFILE --model MODEL'."
                    )
                    raise MsdasrError(f"{error} {remedy}") from error

    def add_phrases(self, phrases: Phrases) -> None:
        """They work at once, recorded or not. A phrase that is already there takes the new spelling."""
        typed = as_phrases(phrases)
        with self.locked() as manifest:
            self._commit(self._with_phrases(manifest, manifest.phrases | typed))

    def remove_phrases(self, phrases: Iterable[str]) -> None:
        """Their recordings stay, and go on teaching the voice."""
        unwanted = set(map(normalize, [phrases] if isinstance(phrases, str) else phrases))
        with self.locked() as manifest:
            self._commit(replace(manifest, phrases={k: v for k, v in manifest.phrases.items() if k not in unwanted}))

    def learn(self, text: str, audio: Audio, *, rate: float = RATE) -> Recording:
        """Add one recording of ``text``, and add ``text`` to the phrases. `forget` undoes what was learned."""
        name = Path(audio).name if isinstance(audio, str | os.PathLike) else ""
        return self.learn_all([Spoken(text, as_samples(audio, rate), name)])[0]

    def learn_all(self, takes: Iterable[Spoken], *, jobs: int | None = None) -> list[Recording]:
        """Add all of the takes, or none. Audio that the profile already holds only gets its new text."""
        with self.locked() as manifest:
            held = {item.id: item for item in manifest.recordings}
            phrases, added, written = dict(manifest.phrases), [], []
            try:
                for take in takes:
                    text, typed = as_phrase(take.text)
                    phrases.setdefault(text, typed)
                    check_speech(take.samples, take.name)
                    wav = io.BytesIO()
                    write_wav(wav, take.samples)
                    key = hashlib.sha256(wav.getvalue()).hexdigest()[:16]
                    name = take.name.encode(errors="replace").decode()
                    held[key] = Recording(key, text, name, round(len(take.samples) / RATE, 2))
                    added.append(held[key])
                    if len(held) > MAX_RECORDINGS:
                        raise MsdasrError(f"A profile holds at most {MAX_RECORDINGS:,} recordings. Use fewer.")
                    if not self.audio_path(key).exists():
                        written.append(key)
                    with atomic(self.audio_path(key)) as scratch:
                        scratch.write_bytes(wav.getvalue())
                changed = replace(self._with_phrases(manifest, phrases), recordings=tuple(held.values()))
                self._commit(_with_voice(self.folder, changed, self.base, jobs))
            finally:
                self._erase(set(written) - {item.id for item in self.recordings})
        return added

    def forget(self, recording_id: str) -> None:
        """Delete a recording, and all that was learned from it."""
        with self.locked() as manifest:
            kept = tuple(item for item in manifest.recordings if item.id != recording_id)
            if len(kept) == len(manifest.recordings):
                raise MsdasrError(f"The profile has no recording '{recording_id}'.")
            self._commit(_with_voice(self.folder, replace(manifest, recordings=kept), self.base))
            self._erase([recording_id])

    def rebuild(self, model: str | os.PathLike[str] | None = None, *, jobs: int | None = None) -> None:
        """Learn the voice again from its recordings, on another model (default: the most accurate shipped one)."""
        models = _load_models(model)
        with self.locked() as manifest:
            models.baseline.pronounce(word for phrase in manifest.phrases for word in phrase.split())
            self._commit(_with_voice(self.folder, _with_base(self.folder, manifest, models, model), models, jobs))

    def configure(self, *, name: str | None = None, wait: float | None = None) -> None:
        """``wait`` is the seconds of quiet that end a phrase."""
        with self.locked() as manifest:
            name = manifest.name if name is None else checked_name(name)
            self._commit(replace(manifest, name=name, wait=manifest.wait if wait is None else checked_wait(wait)))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the phrases, settings and recordings as one zip file, which only its owner can read."""
        from msdasr.profiles.archive import write_archive

        with atomic(Path(path)) as scratch:
            scratch.touch(0o600)
            with scratch.open("wb") as file:
                write_archive(self, file)

    @staticmethod
    def from_export(
        path: str | os.PathLike[str], folder: str | os.PathLike[str], *, model: str | os.PathLike[str] | None = None
    ) -> "Profile":
        """Make a profile from what `export` wrote, by learning its recordings on ``model``."""
        from msdasr.profiles.archive import read_archive

        with Path(path).open("rb") as file:
            return read_archive(file, Path(folder), model)

    def delete(self) -> None:
        """Delete the folder, with every recording."""
        folder = self.folder.resolve()
        with self.locked():
            for path in sorted(folder.iterdir(), key=lambda path: path.name == FILE):  # last, so a kill hides nothing
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                elif path.name != ".lock":
                    path.unlink()
        shutil.rmtree(folder, ignore_errors=True)

    def audio_path(self, recording_id: str) -> Path:
        return _audio_path(self.folder, recording_id)

    @property
    def base(self) -> "ModelSet":
        """The models that enrollment starts from."""
        wanted, held = self.manifest.base, self._base
        if held is None or held[0] != wanted:
            held = self._base = wanted, _load_models(self.folder / f"base-{wanted}")
        return held[1]

    def takes(self) -> "list[Take]":
        """The recordings, as enrollment takes them."""
        with self.locked() as manifest:
            return _takes(self.folder, manifest, self.base, None)

    def enroll(self, takes: "Sequence[Take]") -> "Enrollment":
        """What these takes alone would teach. Nothing is saved."""
        return _enroll(self.folder, self.base, takes)

    @contextmanager
    def locked(self) -> Iterator[Manifest]:
        """Keep every writer out, this thread's other calls included."""
        self.manifest  # noqa: B018 (the lock would bring a deleted folder back)
        with _locked(self.folder):
            manifest = self.manifest
            try:
                yield manifest
            finally:
                with suppress(MsdasrError, OSError):
                    self._sweep()

    def _commit(self, manifest: Manifest) -> None:
        write_text(self.folder / FILE, manifest.to_text())

    def _with_phrases(self, manifest: Manifest, phrases: dict[str, str]) -> Manifest:
        if len(phrases) > MAX_PHRASES:
            raise MsdasrError(f"A profile holds at most {MAX_PHRASES:,} phrases. Remove some first.")
        new = (word for phrase in phrases if phrase not in manifest.phrases for word in phrase.split())
        self.base.baseline.pronounce(new)  # refuses a word that has no sound
        return replace(manifest, phrases=phrases)

    def _erase(self, recording_ids: Iterable[str]) -> None:
        for key in recording_ids:
            self.audio_path(key).unlink(missing_ok=True)
            (self.folder / "cache" / key).unlink(missing_ok=True)  # where format 1 kept its features
            FeatureCache(self.folder / "features").erase(key)

    def _sweep(self) -> None:
        """Delete models that are no longer current, and what a failed change left. Never a recording."""
        manifest = self.manifest
        for path in [*self.folder.iterdir(), *self.folder.glob("recordings/.*")]:
            if (match := _DERIVED.fullmatch(path.name)) and match[1] not in (manifest.base, manifest.voice):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def check_place(folder: Path) -> None:
    """Refuse to make a profile among other files, since deleting it would delete them."""
    if folder.is_file():
        raise MsdasrError(f"{folder} is a file, and a profile is a folder. Choose another name.")
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    if FILE not in names and any(name not in (".lock", ".DS_Store") and not _DERIVED.fullmatch(name) for name in names):
        raise MsdasrError(f"{folder} holds other files and no profile. Choose a new or empty folder.")


def check_speech(samples: np.ndarray, name: str = "") -> None:
    if not has_speech(samples):
        raise AudioError("holds no speech. Check the microphone, and record it again.", name)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(folder / ".lock"):
        yield


def _audio_path(folder: Path, recording_id: str) -> Path:
    return folder / "recordings" / f"{recording_id}.wav"


def _load_models(spec: str | os.PathLike[str] | None) -> "ModelSet":
    from msdasr.models import load_models

    return load_models(spec if spec is None or isinstance(spec, str) else Path(spec))


def _with_base(folder: Path, manifest: Manifest, models: "ModelSet", spec: str | os.PathLike[str] | None) -> Manifest:
    from msdasr.models import DEFAULT

    key = secrets.token_hex(8)
    models.save(folder / f"base-{key}")
    return replace(manifest, base=key, model=Path(spec or DEFAULT).name.encode(errors="replace").decode())


def _takes(folder: Path, manifest: Manifest, models: "ModelSet", jobs: int | None) -> "list[Take]":
    from msdasr.parallel import workers
    from msdasr.recognition.enrollment import Take

    cache, front_ends = FeatureCache(folder / "features"), models.baseline.front_ends

    def take(item: Recording) -> Take:
        return Take(
            item.id, item.text, cache.clip(item.id, front_ends, lambda: read_audio(_audio_path(folder, item.id)))
        )

    # Without jobs the work stays on this thread, so a server's recognizer and its learning share one loaded encoder.
    with workers(jobs) if jobs else nullcontext(map) as mapper:
        return list(progress(mapper(take, manifest.recordings), "Analysing recordings", len(manifest.recordings)))


def _enroll(folder: Path, models: "ModelSet", takes: "Sequence[Take]") -> "Enrollment":
    from msdasr.severity.measures import measure_clip

    return models.enroll(takes, lambda: [measure_clip(read_audio(_audio_path(folder, take.id))) for take in takes])


def _with_voice(folder: Path, manifest: Manifest, models: "ModelSet", jobs: int | None = None) -> Manifest:
    enrollment, key = _enroll(folder, models, _takes(folder, manifest, models, jobs)), secrets.token_hex(8)
    enrollment.model.save(folder / f"voice-{key}.msdasr")
    return replace(
        manifest,
        voice=key,
        transform=enrollment.form,
        speech_seconds=round(float(enrollment.speech_seconds), 2),
        level=enrollment.level,
        suspects=dict(enrollment.suspects),
    )
