"""All that a profile holds, by name. These types are format 2 of ``profile.json``: changing one needs a migration."""

import re
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta

from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.recognition.eagerness import EAGERNESS, TUNED_CAUTION
from msdasr.text.commands import Command
from msdasr.text.phrases import Phrase
from msdasr.text.readings import plain

DEFAULT_WAIT, MIN_WAIT, MAX_WAIT = 2.5, 0.3, 15.0
MAX_NAME = 100
MAX_RECORDINGS = 20_000

Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]  # it becomes part of a file's name
OptionalId = Annotated[str, Meta(pattern=r"\A([0-9a-f]{16})?\Z")]
Wait = Annotated[float, Meta(ge=MIN_WAIT, le=MAX_WAIT)]
Kind = Literal["add", "remove", "edit", "record", "replace", "discard", "undo"]


@dataclass(frozen=True)
class Recording:
    id: Id  # a digest of the samples, so the same audio is never held twice
    shown: str  # its text as typed; it belongs to the phrase that has this text
    name: str  # what its user knows it by, such as the file that it came from
    seconds: float
    date: str = ""  # ISO 8601; format 1 kept none
    said: tuple[str, ...] = ()  # as a phrase's
    task: str = ""  # of a speech check, which teaches nothing
    confirmed: bool = False  # its user has said that it is right, so it is never withheld
    replaces: OptionalId = ""  # a take that stays until this doubted one is confirmed

    @property
    def text(self) -> str:
        """In lower case, without punctuation."""
        return plain(self.shown)

    @property
    def label(self) -> str:
        """Changes whenever the words that it teaches may have."""
        return " | ".join(map(plain, self.said or (self.shown,)))


@dataclass(frozen=True)
class Items:
    phrases: tuple[Phrase, ...] = ()
    recordings: tuple[Recording, ...] = ()
    commands: tuple[Command, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.phrases or self.recordings or self.commands)

    @property
    def ids(self) -> list[str]:
        return [*(p.id for p in self.phrases), *(r.id for r in self.recordings), *(c.id for c in self.commands)]

    def less(self, others: Items) -> Items:
        ids = set(others.ids)
        return Items(
            tuple(p for p in self.phrases if p.id not in ids),
            tuple(r for r in self.recordings if r.id not in ids),
            tuple(c for c in self.commands if c.id not in ids),
        )


@dataclass(frozen=True)
class Change:
    """One step that can be undone. What is both before and after it was edited."""

    id: Id
    kind: Kind
    date: str
    before: Items
    after: Items

    @property
    def added(self) -> Items:
        return self.after.less(self.before)

    @cached_property
    def removed(self) -> Items:
        return self.before.less(self.after)


@dataclass(frozen=True)
class Tuning:
    """A tuned adapter, and what it was made from."""

    adapter: Id
    date: str
    labels: dict[str, str]  # by recording's id
    held_out: tuple[str, ...]  # those of them that only checked it

    def fits(self, manifest: Manifest) -> bool:
        """Whether all of those recordings still teach what they did."""
        return self.labels == {item.id: item.label for item in manifest.teaching if item.id in self.labels}


@dataclass(frozen=True)
class Manifest:
    name: str
    created: str = ""
    revision: int = 0  # rises with each change
    wait: Wait = DEFAULT_WAIT  # seconds of quiet that end a phrase
    choices: dict[str, bool | float | str] = field(default_factory=dict)  # its user's other settings
    pronunciations: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a word: spellings that sound like it
    phrases: tuple[Phrase, ...] = ()
    recordings: tuple[Recording, ...] = ()
    changes: tuple[Change, ...] = ()  # oldest first
    commands: tuple[Command, ...] = ()
    # The rest is derived, and is left out of an export.
    model: str = ""  # the name of the model that the profile was built on
    base: OptionalId = ""  # the profile's own copy of that model
    voice: OptionalId = ""  # the enrolled model that the recordings call for; its file is absent until it is learned
    transform: str = "none"
    speech_seconds: float = 0.0
    level: str = ""  # of severity, where a classifier chose the initial model
    suspects: dict[str, str] = field(default_factory=dict)  # a recording's id: why it looks wrong
    withheld: tuple[str, ...] = ()  # those of them that teach nothing until they are confirmed
    caution: float = 0.0  # log-odds by which this speaker's threshold differs from the model's
    tuning: Tuning | None = None
    tuning_tried: tuple[str, ...] = ()  # the recordings of the last run, whether or not its result was taken

    @property
    def items(self) -> Items:
        return Items(self.phrases, self.recordings, self.commands)

    @cached_property
    def teaching(self) -> tuple[Recording, ...]:
        """The recordings that are not speech checks."""
        return tuple(item for item in self.recordings if not item.task)

    @cached_property
    def by_text(self) -> dict[str, Phrase]:
        return {phrase.text: phrase for phrase in self.phrases}

    def phrase_id(self, text: str) -> str | None:
        return self.by_text[text].id if text in self.by_text else None

    @cached_property
    def adapter(self) -> str:
        """The id of the tuned adapter that is in use. One that learned from a recording in the trash is not."""
        return self.tuning.adapter if self.tuning and self.tuning.fits(self) else ""

    @property
    def tuning_caution(self) -> float:
        return TUNED_CAUTION * bool(self.adapter)

    @property
    def whole_caution(self) -> float:
        return self.caution + self.tuning_caution

    @property
    def tunes_itself(self) -> bool:
        return bool(self.choices.get("tune", True))

    @property
    def eagerness(self) -> str:
        return chosen if (chosen := str(self.choices.get("eagerness"))) in EAGERNESS else "usual"

    @property
    def wake(self) -> str:
        """The phrase that wakes the page when it listens hands-free."""
        return str(self.choices.get("wake", ""))

    @property
    def only_my_voice(self) -> bool:
        """When hands-free."""
        return bool(self.choices.get("only_my_voice", True))

    @property
    def trash(self) -> list[Change]:
        return [change for change in self.changes if change.removed]

    @cached_property
    def audio(self) -> frozenset[str]:
        """The ids of all recordings, with those in the trash."""
        trashed = (item for change in self.changes for item in change.removed.recordings)
        return frozenset(item.id for item in (*self.recordings, *trashed))


def new_id() -> str:
    return secrets.token_hex(8)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def checked_wait(seconds: float) -> float:
    if not MIN_WAIT <= seconds <= MAX_WAIT:
        raise MsdasrError(f"The wait cannot be {seconds:g} seconds. Choose from {MIN_WAIT:g} to {MAX_WAIT:g}.")
    return float(seconds)


def checked_eagerness(name: str) -> str:
    if name not in EAGERNESS:
        raise UnknownChoiceError("eagerness", name, EAGERNESS)
    return name


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", name):
        raise MsdasrError(f"A profile's name needs 1 to {MAX_NAME} printable characters.")
    return name
