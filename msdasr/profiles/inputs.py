"""What callers may pass as audio, as phrases, as commands and as a model."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from msdasr.audio.samples import MAX_SECONDS, RATE, conform, read_audio
from msdasr.models import DEFAULT, load_models
from msdasr.profiles.commands import whole
from msdasr.severity.model_set import ModelSet
from msdasr.text.commands import Command, parse_commands, read_commands
from msdasr.text.paste import printable
from msdasr.text.phrases import Phrase, parse_list, read_list

type Place = str | os.PathLike[str]
type Audio = Place | bytes | ArrayLike
type Phrases = Place | Iterable[str | Phrase]
type Commands = Place | Mapping[str, Any] | Iterable[Command]

EVERYDAY = Path(__file__).with_name("everyday.txt")


def as_samples(audio: Audio, rate: float = RATE, max_seconds: float = MAX_SECONDS) -> np.ndarray:
    """A file, a file's bytes, or an array sampled at ``rate``."""
    if isinstance(audio, str | os.PathLike):
        return read_audio(Path(audio), max_seconds=max_seconds)
    if isinstance(audio, bytes | bytearray):
        return read_audio(bytes(audio), max_seconds=max_seconds)
    return conform(audio, rate, max_seconds=max_seconds)


def as_lines(phrases: Phrases) -> tuple[list[tuple[int, Phrase]], str]:
    """The numbered phrases of a word list, given its path or its lines, and what to call it."""
    if isinstance(phrases, str | os.PathLike):
        return read_list(Path(phrases)), os.fspath(phrases)
    return parse_list(phrases), "The phrase list"


def as_commands(commands: Commands) -> list[Command]:
    """From the path of a file in hassil's YAML, from what such a file loads as, or from a profile."""
    if isinstance(commands, str | os.PathLike):
        return read_commands(Path(commands))[0]
    return parse_commands(commands)[0] if isinstance(commands, Mapping) else list(map(whole, commands))


def as_models(model: Place | None) -> tuple[ModelSet, str]:
    """With their name."""
    models = load_models(model if model is None or isinstance(model, str) else Path(model))
    return models, printable(Path(model or DEFAULT).name)


def everyday() -> list[str]:
    return [phrase.text for _, phrase in read_list(EVERYDAY)]
