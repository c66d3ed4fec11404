"""Changes to a profile's recordings. Each takes a manifest and gives the next."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from msdasr.audio.samples import RATE, AudioError
from msdasr.errors import MsdasrError
from msdasr.features.presence import holds_speech
from msdasr.profiles import changes, lines
from msdasr.profiles.changes import NotFoundError
from msdasr.profiles.folder import audio_id
from msdasr.profiles.manifest import Items, Manifest, Recording, now
from msdasr.text.paste import printable
from msdasr.text.phrases import Phrase, Reader, find_phrase

Said = tuple[str, np.ndarray] | tuple[str, np.ndarray, str]  # a text, its samples, and perhaps a name


def check_speech(samples: np.ndarray, name: str = "") -> None:
    if not holds_speech(samples):
        raise AudioError("holds no speech. Check the microphone, and record it again.", name)


def recording_of(phrase: Phrase, samples: np.ndarray, name: str = "") -> Recording:
    return Recording(audio_id(samples), phrase.text, printable(name), round(len(samples) / RATE, 2), now(), phrase.said)


def phrase_of(text: str, phrases: Sequence[Phrase], read: Reader) -> Phrase:
    """The one among these that has this text, or else a new one."""
    return find_phrase(phrases, text) or lines.checked(Phrase(text), read)


def find(recordings: Iterable[Recording], key: str) -> Recording:
    for item in recordings:
        if item.id == key:
            return item
    raise NotFoundError("There is no such recording. It may have been deleted.")


def anywhere(manifest: Manifest, key: str) -> Items:
    """That recording, in use or in the trash."""
    return Items(recordings=(find((*manifest.recordings, *changes.in_trash(manifest, None).recordings), key),))


def added(
    manifest: Manifest,
    clips: Iterable[Said],
    read: Reader,
    store: Callable[[Recording, np.ndarray], object],
    *,
    listed: bool,
    replaces: Collection[str],
    doubted: Mapping[str, str],
) -> tuple[Manifest, list[Recording]]:
    """``doubted`` gives, for a new recording, the old one that stays until it is confirmed."""
    held, new, made = {item.id: item for item in manifest.recordings}, dict[str, Phrase](), list[Recording]()
    for text, samples, *name in clips:
        phrase = manifest.by_text.get(text) or new.get(text) or find_phrase((*manifest.phrases, *new.values()), text)
        if phrase is None:
            phrase = lines.checked(Phrase(text), read)
            new[phrase.text] = phrase
        check_speech(samples, *name)
        item = recording_of(phrase, samples, *name)
        earlier = held.get(item.id, item)
        confirmed = earlier.confirmed and earlier.label == item.label
        made.append(replace(item, date=earlier.date, confirmed=confirmed, replaces=doubted.get(item.id, "")))
        store(made[-1], samples)
    put = Items(changes.identified(manifest, new.values()) if listed else (), tuple({r.id: r for r in made}.values()))
    old = (held.keys() & set(replaces)) - {key for item in made for key in (item.id, item.replaces)}
    return changes.changed(manifest, "replace" if old else "record", put=put, remove=old), made


def with_check(manifest: Manifest, item: Recording) -> Manifest:
    if any(other.id == item.id for other in manifest.teaching):
        raise MsdasrError("That audio already teaches the voice. Record the check anew.")
    return changes.changed(manifest, "record", put=Items(recordings=(item,)))


def relabelled(manifest: Manifest, key: str, text: str, read: Reader) -> Manifest:
    phrase = phrase_of(text, manifest.phrases, read)
    item = replace(find(manifest.recordings, key), shown=phrase.text, said=phrase.said, confirmed=False, replaces="")
    return changes.changed(manifest, "edit", put=Items(recordings=(item,)))


def confirmed(manifest: Manifest, key: str) -> Manifest:
    item = find(manifest.recordings, key)
    put, old = Items(recordings=(replace(item, confirmed=True, replaces=""),)), [item.replaces] if item.replaces else []
    return changes.changed(manifest, "replace" if old else "edit", put=put, remove=old)


def discarded(manifest: Manifest, keys: Collection[str]) -> Manifest:
    return changes.changed(manifest, "discard", remove=[item.id for item in manifest.recordings if item.id in keys])
