"""What the HTTP API says of one clip."""

from difflib import SequenceMatcher
from typing import Any

from pydantic import BaseModel

from msdasr.profiles.manifest import Manifest
from msdasr.recognition.result import Result
from msdasr.text.normalize import normalize


class AlternativeView(BaseModel):
    text: str
    confidence: float
    phrase: str | None
    intent: str | None
    slots: dict[str, Any]


class ResultView(BaseModel):
    text: str
    status: str
    confidence: float | None
    phrase: str | None
    intent: str | None
    slots: dict[str, Any]
    alternatives: list[AlternativeView]

    @classmethod
    def of(cls, result: Result, manifest: Manifest) -> ResultView:
        return cls(
            text=result.text,
            status=result.status,
            confidence=result.confidence,
            phrase=manifest.phrase_id(result.text),
            intent=result.intent,
            slots=result.slots,
            alternatives=[
                AlternativeView(**vars(other), phrase=manifest.phrase_id(other.text)) for other in result.alternatives
            ],
        )


class WordView(BaseModel):
    text: str
    doubtful: bool
    alternatives: list[str]  # what the other sentences have in its place


class DictationView(BaseModel):
    status: str
    text: str
    confidence: float | None
    alternatives: list[str]  # other sentences
    words: list[WordView]

    @classmethod
    def of(cls, result: Result, alternatives: int) -> DictationView:
        words = [WordView(text=word.text, doubtful=word.doubtful, alternatives=[]) for word in result.words]
        own, others = [normalize(word.text) for word in words], [other.text for other in result.alternatives[1:]]
        for other in map(str.split, others):
            for kind, first, last, start, end in SequenceMatcher(None, own, list(map(normalize, other))).get_opcodes():
                if kind == "replace" and last - first in (1, end - start):
                    choices = [" ".join(other[start:end])] if last - first == 1 else other[start:end]
                    for word, choice in zip(words[first:last], choices, strict=True):
                        word.alternatives += [choice] * (choice not in word.alternatives)
        return cls(
            status=result.status,
            text=result.text,
            confidence=result.confidence,
            alternatives=others[:alternatives],
            words=words,
        )
