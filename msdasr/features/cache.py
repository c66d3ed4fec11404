"""The one cache of features. An entry's key is the content of its audio, and all that its front ends depend on."""

import json
import shutil
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from msdasr.corpus.records import Utterance
from msdasr.digests import file_digest, fingerprint
from msdasr.features.front_end import Clip, FrontEnd, analyse
from msdasr.features.stored import Stored, store
from msdasr.storage import atomic

type Made = tuple[dict[str, list[np.ndarray]], Any]  # named lists of arrays, and notes that JSON can hold


@dataclass(frozen=True)
class FeatureCache:
    """Any of it may be lost; the work is then done again."""

    folder: Path
    lasting: bool = True  # else it serves one run, and is spared reading the audio for its keys

    def key(self, utterances: Iterable[Utterance]) -> object:
        return [(utterance.id, self.lasting and audio_digest(utterance)) for utterance in utterances]

    def fetch(
        self, kind: str, audio: object, front_ends: Sequence[FrontEnd], make: Callable[[], Made]
    ) -> tuple[dict[str, Stored], Any]:
        """The entry for ``audio``, which stands for the samples' content. ``make`` runs unless it is there, whole."""
        key = f"{kind}-{fingerprint(audio, [front_end.identity for front_end in front_ends])}"
        index = self.folder / f"{key}.json"
        with suppress(OSError, ValueError):
            offsets, notes = json.loads(index.read_bytes())
            found = {name: Stored(self._file(key, name), np.array(at)) for name, at in offsets.items()}
            if all(len(stored()) == stored.offsets[-1] for stored in found.values()):
                return found, notes
        arrays, notes = make()
        found = {name: store(self._file(key, name), clips) for name, clips in arrays.items()}
        with atomic(index, durable=False) as scratch:
            scratch.write_text(json.dumps([{name: stored.offsets.tolist() for name, stored in found.items()}, notes]))
        return found, notes

    def prune(self, kind: str, keep: Iterable[Stored]) -> None:
        """Delete the entries of this kind that other audio or settings left."""
        keys = {stored.path.name.split(".")[0] for stored in keep}
        for path in self.folder.glob(f"{kind}-*"):
            if path.name.split(".")[0] not in keys:
                path.unlink(missing_ok=True)

    def clip(self, digest: str, front_ends: Sequence[FrontEnd], read: Callable[[], np.ndarray]) -> Clip:
        """One recording, by the digest of its audio. It is analysed even where the disk is full."""
        made: list[Clip] = []

        def make() -> Made:
            self.erase(digest)
            made.append(clip := analyse(front_ends, read()))
            return {name: [frames] for name, frames in clip.frames.items()}, (clip.start, _checksum(clip))

        try:
            stored, (start, checksum) = FeatureCache(self.folder / digest).fetch("clip", digest, front_ends, make)
            clip = made[0] if made else Clip({name: np.array(frames()) for name, frames in stored.items()}, start)
            if made or _checksum(clip) == checksum:
                return clip
            self.erase(digest)
        except OSError:
            pass
        return made[0] if made else analyse(front_ends, read())

    def erase(self, digest: str) -> None:
        """All that `clip` kept of that recording."""
        shutil.rmtree(self.folder / digest, ignore_errors=True)

    def _file(self, key: str, name: str) -> Path:
        return (self.folder / f"{key}.{name}.npy").absolute()


def audio_digest(utterance: Utterance) -> tuple[object, ...]:
    """Stands for the clip's samples. Where there is no content to go by, as with a pipe, its place does."""
    part = utterance.start, utterance.end, utterance.offset, utterance.channel
    with suppress(OSError):
        if not utterance.command and utterance.path.is_file() and utterance.path.stat().st_size:
            return file_digest(utterance.path), *part
    return str(utterance.path), utterance.command, *part


def _checksum(clip: Clip) -> list[int]:
    return [zlib.crc32(frames.tobytes()) for frames in clip.frames.values()]
