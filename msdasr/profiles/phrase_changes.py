"""Changing a profile's phrases. Each is named by its id or its text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from msdasr.errors import MsdasrError
from msdasr.profiles import changes, lines
from msdasr.profiles.lines import Line
from msdasr.profiles.manifest import Items, Manifest
from msdasr.text.phrases import Phrase, Reader, find_phrase


def find(manifest: Manifest, key: str) -> Phrase:
    if phrase := find_phrase(manifest.phrases, key):
        return phrase
    raise changes.NotFoundError("There is no such phrase. It may have been removed.")


def added(manifest: Manifest, examined: Sequence[Line]) -> tuple[Manifest, list[Line]]:
    """Also what became of each line, since another writer may have listed some after they were examined."""
    found = [replace(line, status="listed") if line.phrase.text in manifest.by_text else line for line in examined]
    new = changes.identified(manifest, (line.phrase for line in found if line.status == "new"))
    return changes.changed(manifest, "add", put=Items(new)), found


def edited(manifest: Manifest, key: str, text: str | None, said: Sequence[str] | None, read: Reader) -> Manifest:
    old = find(manifest, key)
    ways = old.said if said is None else (said,) if isinstance(said, str) else tuple(said)
    new = lines.checked(Phrase(old.text if text is None else text, ways, old.id), read)
    if manifest.by_text.get(new.text, old).id != old.id:
        raise MsdasrError(f"'{new.text}' is in the list already. Choose another text.")
    return changes.changed(manifest, "edit", put=Items((new,)))


def removed(manifest: Manifest, keys: Iterable[str]) -> Manifest:
    known = manifest.by_text | {phrase.id: phrase for phrase in manifest.phrases}
    found = (known.get(key) or find_phrase(manifest.phrases, key) for key in keys)
    return changes.changed(manifest, "remove", remove=[phrase.id for phrase in found if phrase])
