"""``profile.json`` as bytes, in a profile and in an export. Every earlier format is read through its migration."""

from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from msdasr.errors import MsdasrError
from msdasr.profiles.manifest import DEFAULT_WAIT, Id, Manifest, Recording, Wait
from msdasr.text.phrases import Phrase
from msdasr.text.readings import readings

FORMAT = 2
FILE = "profile.json"


class DamagedError(MsdasrError):
    """Not a manifest of any format."""


@dataclass
class _Header:
    format: Annotated[int, msgspec.Meta(ge=1)]


@dataclass
class _Recording1:
    id: Id
    text: str  # normalized
    name: str
    seconds: float


@dataclass
class _Manifest1:
    name: str
    base: Id
    voice: Id
    recordings: list[_Recording1]
    model: str = ""
    wait: Wait = DEFAULT_WAIT
    phrases: dict[str, str] = field(default_factory=dict)  # normalized: as typed
    transform: str = "none"
    speech_seconds: float = 0.0
    level: str = ""
    suspects: dict[str, str] = field(default_factory=dict)


def encode(manifest: Manifest) -> bytes:
    return msgspec.json.format(b'{"format":%d,%b' % (FORMAT, msgspec.json.encode(manifest)[1:]), indent=1)


def decode(data: bytes, where: str) -> Manifest:
    data = data.removeprefix(b"\xef\xbb\xbf")  # which an editor may have added
    try:
        if (version := msgspec.json.decode(data, type=_Header).format) > FORMAT:
            raise MsdasrError(
                f"{where} has format version {version}, and this release reads up to {FORMAT}. Upgrade msdasr."
            )
        if version == 1:
            return _from_1(msgspec.json.decode(data, type=_Manifest1))
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise DamagedError(f"{where} is damaged or is not a msdasr profile ({error}). Restore it.") from error


def _from_1(old: _Manifest1) -> Manifest:
    """Format 1 said nothing that was in brackets, so such a phrase goes on accepting the words that it had."""

    def phrase(text: str, key: str = "") -> Phrase:
        typed = old.phrases.get(text, text)
        return Phrase(typed, (typed, text) if "[" in typed and text not in readings(typed) else (), key)

    recordings = [(item, phrase(item.text)) for item in old.recordings]
    return Manifest(
        old.name,
        wait=old.wait,
        phrases=tuple(phrase(text, f"{place:016x}") for place, text in enumerate(old.phrases)),
        recordings=tuple(Recording(r.id, its.text, r.name, r.seconds, said=its.said) for r, its in recordings),
        model=old.model,
        base=old.base,
        voice=old.voice,
        transform=old.transform,
        speech_seconds=old.speech_seconds,
        level=old.level,
        suspects=old.suspects,
    )
