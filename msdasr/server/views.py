"""What the HTTP API takes and gives. Phrases appear as they were typed."""

from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from msdasr.profiles.manifest import Manifest, Recording
from msdasr.profiles.profile import Profile
from msdasr.profiles.review import Review


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewProfile(Given):
    name: str


class ProfileChanges(Given):
    name: str | None = None
    wait: float | None = None


class PhraseList(Given):
    phrases: list[str]


class Text(Given):
    text: str


class Named(BaseModel):
    id: str
    name: str


class PhraseView(BaseModel):
    text: str
    recordings: int


class RecordingView(BaseModel):
    id: str
    text: str
    seconds: float
    suspect: str | None  # why it looks wrong

    @classmethod
    def of(cls, item: Recording, manifest: Manifest) -> "RecordingView":
        text = manifest.phrases.get(item.text, item.text)
        return cls(id=item.id, text=text, seconds=item.seconds, suspect=manifest.suspects.get(item.id))


class ProfileView(Named):
    model: str
    wait: float
    speech_seconds: float
    phrases: list[PhraseView]
    recordings: list[RecordingView]

    @classmethod
    def of(cls, profile: Profile) -> "ProfileView":
        manifest = profile.manifest
        counts = Counter(item.text for item in manifest.recordings)
        return cls(
            id=profile.folder.name,
            name=manifest.name,
            model=manifest.model,
            wait=manifest.wait,
            speech_seconds=manifest.speech_seconds,
            phrases=[PhraseView(text=typed, recordings=counts[text]) for text, typed in manifest.phrases.items()],
            recordings=[RecordingView.of(item, manifest) for item in manifest.recordings],
        )


class Retake(BaseModel):
    text: str
    heard_as: str | None = None
    suspect: str | None = None


class ReviewView(BaseModel):
    same: list[list[str]]
    close: list[list[str]]
    retakes: list[Retake]

    @classmethod
    def of(cls, review: Review, manifest: Manifest) -> "ReviewView":
        def typed(text: str) -> str:
            return manifest.phrases.get(text, text)

        def groups(found: Iterable[Iterable[str]]) -> list[list[str]]:
            return [list(map(typed, group)) for group in found]

        latest = {item.text: item.id for item in manifest.recordings}  # a newer take answers a suspect one
        suspect = {item.text: why for item, why in review.suspects if latest.get(item.text) == item.id}
        retakes = [
            Retake(text=typed(text), heard_as=typed(review.mistaken.get(text, "")) or None, suspect=suspect.get(text))
            for text in dict.fromkeys([*suspect, *review.mistaken])
            if text in manifest.phrases
        ]
        return cls(same=groups(review.same), close=groups(review.close), retakes=retakes)
