"""What the HTTP API takes and gives. Phrases appear as they were typed."""

from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, Field

from msdasr.errors import MsdasrError
from msdasr.profiles.lines import Line, Status
from msdasr.profiles.manifest import Change, Kind, Manifest, Recording
from msdasr.profiles.profile import Profile
from msdasr.profiles.review import Review
from msdasr.profiles.trials import Progress
from msdasr.server.command_parts import Part, parts_of
from msdasr.server.served import Served
from msdasr.server.tuner import TuningState
from msdasr.text.lexicon import Lexicon
from msdasr.text.phrases import Phrase, Reader

_SWITCHING = "To try it, start 'msdasr serve' with --model and that name, then rebuild this profile."
_BASE_DAMAGED = "The profile's copy of its model is damaged. The recordings are safe: rebuild the profile."
DICTATION_NEEDS = (
    "Saying anything needs the model 'encoder', which downloads 970 MB once."
    " Start 'msdasr serve' without --model, then rebuild this profile."
)


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewProfile(Given):
    name: str


class ProfileChanges(Given):
    name: str | None = None
    wait: float | None = None
    pronunciations: dict[str, list[str]] | None = None
    tune: bool | None = None
    eagerness: str | None = None
    wake: str | None = None
    only_my_voice: bool | None = None


class NewPhrase(Given):
    text: str
    said: list[str] = []


class PhraseList(Given):
    phrases: list[str | NewPhrase]


class PhraseChanges(Given):
    text: str | None = None
    said: list[str] | None = None


class Paste(Given):
    text: str
    column: int | None = Field(None, ge=0)


class Ids(Given):
    ids: list[str]


class Label(Given):
    phrase: str | None = None
    text: str | None = None


class Text(Given):
    text: str = Field(max_length=5000)


class Named(BaseModel):
    id: str
    name: str
    created: str | None
    phrases: int
    commands: int
    recordings: int

    @classmethod
    def of(cls, key: str, manifest: Manifest) -> Named:
        counts = {
            "phrases": len(manifest.phrases),
            "commands": len(manifest.commands),
            "recordings": len(manifest.teaching),
        }
        return cls(id=key, name=manifest.name, created=manifest.created or None, **counts)


class PhraseView(BaseModel):
    id: str
    text: str
    said: tuple[str, ...]
    readings: tuple[str, ...]  # what it is listened for by
    recordings: int


class CommandView(BaseModel):
    id: str
    intent: str
    sentences: tuple[str, ...]  # hassil's templates
    parts: list[Part] | None  # if it is no more than a row of them


class LineView(BaseModel):
    line: int
    text: str
    said: tuple[str, ...]
    readings: tuple[str, ...]
    status: Status
    same_as: list[str]

    @classmethod
    def of(cls, line: Line, read: Reader, same_as: Iterable[str] = ()) -> LineView:
        phrase = line.phrase
        return cls(
            line=line.number,
            text=phrase.text,
            said=phrase.said,
            readings=() if line.fault else read(phrase),
            status=line.status,
            same_as=list(same_as),
        )


class Preview(BaseModel):
    columns: list[list[str]]
    lines: list[LineView]


class ChangeView(BaseModel):
    id: str
    kind: Kind
    date: str
    phrases_added: list[str]
    phrases_removed: list[str]
    commands_added: list[str]  # their intents
    commands_removed: list[str]
    recordings_added: list[str]
    recordings_removed: list[str]
    edited: list[str]

    @classmethod
    def of(cls, change: Change) -> ChangeView:
        added, edited = change.added, change.after.less(change.added)
        return cls(
            id=change.id,
            kind=change.kind,
            date=change.date,
            phrases_added=[phrase.text for phrase in added.phrases],
            phrases_removed=[phrase.text for phrase in change.removed.phrases],
            commands_added=[command.intent for command in added.commands],
            commands_removed=[command.intent for command in change.removed.commands],
            recordings_added=[item.shown for item in added.recordings],
            recordings_removed=[item.shown for item in change.removed.recordings],
            edited=[
                *(phrase.text for phrase in edited.phrases),
                *(item.shown for item in edited.recordings),
                *(command.intent for command in edited.commands),
            ],
        )


class RecordingView(BaseModel):
    id: str
    text: str
    phrase: str | None
    seconds: float
    date: str | None
    suspect: str | None  # why it looks wrong
    withheld: bool  # it teaches nothing until it is confirmed
    damaged: str | None

    @classmethod
    def of(cls, item: Recording, manifest: Manifest, profile: Profile) -> RecordingView:
        return cls(
            id=item.id,
            text=item.shown,
            phrase=manifest.phrase_id(item.shown),
            seconds=item.seconds,
            date=item.date or None,
            suspect=manifest.suspects.get(item.id),
            withheld=item.id in manifest.withheld,
            damaged=profile.files.damage(item),
        )


class NewRecording(RecordingView):
    change: ChangeView | None


class ProfileView(BaseModel):
    id: str
    name: str
    created: str | None
    revision: int
    model: str
    wait: float
    speech_seconds: float
    learning: bool
    can_dictate: bool
    dictation_needs: str | None
    tune: bool  # whether the server tunes it by itself
    tuning: TuningState
    eagerness: str
    wake: str
    only_my_voice: bool
    notes: list[str]
    pronunciations: dict[str, tuple[str, ...]]
    phrases: list[PhraseView]
    commands: list[CommandView]
    recording_count: int
    recordings: list[RecordingView]
    trash: list[ChangeView]
    change: ChangeView | None  # what this request did
    left_out: list[LineView]

    @classmethod
    def of(
        cls, served: Served, change: Change | None = None, left_out: Iterable[Line] = (), *, latest: int | None = None
    ) -> ProfileView:
        profile = served.profile
        learning, manifest, notes = not profile.voice.is_learned, profile.manifest, profile.notes
        try:
            read, can_dictate, tuning = profile.reader, served.can_dictate, served.tuner.state
        except MsdasrError:  # it must still open, to be rebuilt or exported
            notes, learning = [*notes, _BASE_DAMAGED], False
            read, can_dictate, tuning = Reader(Lexicon.english()), False, TuningState("off", 0.0, _BASE_DAMAGED)
        counts, count = Counter(item.shown for item in manifest.teaching), len(manifest.teaching)
        listed = manifest.teaching[0 if latest is None else max(count - latest, 0) :]
        return cls(
            id=profile.folder.name,
            name=manifest.name,
            created=manifest.created or None,
            revision=manifest.revision,
            model=manifest.model,
            wait=manifest.wait,
            speech_seconds=manifest.speech_seconds,
            learning=learning and count > 0,
            can_dictate=can_dictate,
            dictation_needs=None if can_dictate else DICTATION_NEEDS,
            tune=manifest.tunes_itself,
            tuning=tuning,
            eagerness=manifest.eagerness,
            wake=manifest.wake,
            only_my_voice=manifest.only_my_voice,
            notes=notes,
            pronunciations=manifest.pronunciations,
            phrases=[
                PhraseView(id=p.id, text=p.text, said=p.said, readings=read(p), recordings=counts[p.text])
                for p in manifest.phrases
            ],
            commands=[
                CommandView(id=c.id, intent=c.intent, sentences=c.sentences, parts=parts_of(c))
                for c in manifest.commands
            ],
            recording_count=count,
            recordings=[RecordingView.of(item, manifest, profile) for item in listed],
            trash=[ChangeView.of(entry) for entry in reversed(manifest.trash)],
            change=ChangeView.of(change) if change else None,
            left_out=[LineView.of(line, read) for line in left_out],
        )


class Prompt(BaseModel):
    text: str
    say: str
    phrase: str | None

    @classmethod
    def of(cls, phrase: Phrase) -> Prompt:
        return cls(text=phrase.text, say=(*phrase.said, phrase.text)[0], phrase=phrase.id or None)


class Retake(BaseModel):
    phrase: str
    text: str
    heard_as: str | None
    suspect: str | None


class ReviewView(BaseModel):
    same: list[tuple[str, ...]]
    close: list[tuple[str, ...]]
    retakes: list[Retake]
    progress: Progress
    advice: str

    @classmethod
    def of(cls, review: Review, manifest: Manifest) -> ReviewView:
        latest = {item.shown: item.id for item in manifest.teaching}  # a newer take answers a suspect one
        suspect = {item.shown: why for item, why in review.suspects if latest.get(item.shown) == item.id}
        retakes = [
            Retake(phrase=key, text=text, heard_as=review.trials.mistaken.get(text), suspect=suspect.get(text))
            for text in dict.fromkeys([*suspect, *review.trials.mistaken])
            if (key := manifest.phrase_id(text))
        ]
        advice = review.advice and f"{review.advice} {_SWITCHING}"
        return cls(
            same=review.same, close=review.close, retakes=retakes, progress=review.trials.progress, advice=advice
        )
