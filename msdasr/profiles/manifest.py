"""``profile.json``: all that a profile holds, by name. Replacing this one file is what commits a change."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any

from msdasr.errors import MsdasrError

FORMAT = 1
FILE = "profile.json"
DEFAULT_WAIT, MIN_WAIT, MAX_WAIT = 2.5, 0.3, 15.0
MAX_NAME = 100

_ID = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Recording:
    id: str  # a digest of the samples, so the same audio is never held twice
    text: str  # normalized
    name: str  # what its user knows it by, such as the file that it came from
    seconds: float


@dataclass(frozen=True)
class Manifest:
    name: str
    model: str = ""  # the name of the model that the profile was built on
    base: str = ""  # the id of the profile's own copy of that model
    voice: str = ""  # the id of the enrolled model
    wait: float = DEFAULT_WAIT  # seconds of quiet that end a phrase
    phrases: dict[str, str] = field(default_factory=dict)  # normalized: as typed
    recordings: tuple[Recording, ...] = ()
    transform: str = "none"
    speech_seconds: float = 0.0
    level: str = ""  # of severity, where a classifier chose the initial model
    suspects: dict[str, str] = field(default_factory=dict)  # a recording's id: why it looks wrong

    def to_text(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, indent=1)

    @classmethod
    def parse(cls, data: bytes, where: str) -> "Manifest":
        try:
            fields: dict[str, Any] = json.loads(data)
            if (version := fields.pop("format")) > FORMAT:
                raise MsdasrError(
                    f"{where} has format version {version}, and this release reads up to {FORMAT}. Upgrade msdasr."
                )
            fields["recordings"] = tuple(Recording(**item) for item in fields["recordings"])
            manifest = cls(**fields)
            ids = [manifest.base, manifest.voice, *(item.id for item in manifest.recordings)]
            texts = [manifest.name, *manifest.phrases.values()]
            texts += [text for item in manifest.recordings for text in (item.text, item.name)]
            if not all(map(_ID.fullmatch, ids)) or not MIN_WAIT <= manifest.wait <= MAX_WAIT:
                raise ValueError("an id or a number is out of range")  # ids become file names
            "".join(texts).encode()
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise MsdasrError(f"{where} is damaged or is not a msdasr profile ({error}). Restore it.") from error
        return manifest


def checked_wait(seconds: float) -> float:
    if not MIN_WAIT <= seconds <= MAX_WAIT:
        raise MsdasrError(f"The wait cannot be {seconds:g} seconds. Choose from {MIN_WAIT:g} to {MAX_WAIT:g}.")
    return float(seconds)


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", name):
        raise MsdasrError(f"A profile's name needs 1 to {MAX_NAME} printable characters.")
    return name
