"""A profile as one zip file of its phrases, settings and recordings. It holds no model, so it suits any."""

import os
import shutil
import zipfile
import zlib
from pathlib import Path
from typing import IO

from msdasr.audio.samples import MAX_SECONDS, RATE, AudioError, read_audio
from msdasr.errors import MsdasrError
from msdasr.profiles.manifest import FILE, Manifest, Recording
from msdasr.profiles.profile import MAX_RECORDINGS, Profile, Spoken

MAX_BYTES = 1 << 30  # packed or unpacked
_MAX_MANIFEST_BYTES = 64 << 20
_MAX_RECORDING_BYTES = int(2 * RATE * MAX_SECONDS) + 1024


def write_archive(profile: Profile, file: IO[bytes]) -> None:
    with profile.locked() as manifest, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(FILE, manifest.to_text())
        for item in manifest.recordings:
            archive.writestr(_member(item), profile.audio_path(item.id).read_bytes())


def read_archive(file: IO[bytes], folder: Path, model: str | os.PathLike[str] | None) -> Profile:
    """Nothing is unpacked under a name that the archive gives, and a failure leaves no profile behind."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = Manifest.parse(_read(archive, FILE, _MAX_MANIFEST_BYTES), f"The archive's {FILE}")
            size = sum(archive.getinfo(_member(item)).file_size for item in manifest.recordings)
            if size > MAX_BYTES or len(manifest.recordings) > MAX_RECORDINGS:
                raise MsdasrError(f"The archive is over the limit of 1 GB or {MAX_RECORDINGS:,} recordings.")
            profile = Profile.create(folder, model=model, name=manifest.name)
            try:
                profile.configure(wait=manifest.wait)
                if manifest.phrases:
                    profile.add_phrases(manifest.phrases.values())
                listed = profile.manifest.phrases
                profile.learn_all(_take(archive, item) for item in manifest.recordings)
                profile.remove_phrases(phrase for phrase in profile.manifest.phrases if phrase not in listed)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise MsdasrError(f"That is not an exported profile, or it is damaged ({error}). Export it again.") from error
    return profile


def _member(item: Recording) -> str:
    return f"recordings/{item.id}.wav"


def _take(archive: zipfile.ZipFile, item: Recording) -> Spoken:
    try:
        return Spoken(item.text, read_audio(_read(archive, _member(item), _MAX_RECORDING_BYTES)), item.name)
    except AudioError as error:
        raise AudioError(error.reason, f"The archive's {_member(item)}") from error


def _read(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > limit or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{name} is too large, or is packed in an unknown way")
    with archive.open(entry) as member:
        return member.read(limit)
