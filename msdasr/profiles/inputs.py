"""What callers may pass as audio and as phrases."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from msdasr.audio.samples import RATE, conform, read_audio
from msdasr.errors import MsdasrError
from msdasr.text.files import numbered_lines, read_text
from msdasr.text.normalize import normalize
from msdasr.text.phrases import parse_phrases

Audio: TypeAlias = str | os.PathLike[str] | bytes | ArrayLike
Phrases: TypeAlias = str | os.PathLike[str] | Iterable[str]

EVERYDAY = Path(__file__).with_name("everyday.txt")


def as_samples(audio: Audio, rate: float = RATE) -> np.ndarray:
    """A file, a file's bytes, or an array sampled at ``rate``."""
    if isinstance(audio, str | os.PathLike):
        return read_audio(Path(audio))
    if isinstance(audio, bytes | bytearray):
        return read_audio(bytes(audio))
    return conform(audio, rate)


def as_phrases(phrases: Phrases) -> dict[str, str]:
    """Each normalized phrase with its first spelling as typed, from the path of a word list or from its lines."""
    if isinstance(phrases, str | os.PathLike):
        name, text = os.fspath(phrases), read_text(Path(phrases))
    else:
        name, text = "The phrase list", "\n".join(phrases)
    typed = {normalize(line): line for _, line in reversed(numbered_lines(text)) if not line.startswith("# ")}
    return {phrase: _printable(typed[phrase]) for phrase in parse_phrases(text, name=name)}


def as_phrase(text: str) -> tuple[str, str]:
    """One phrase, normalized and as typed."""
    if not normalize(text):
        raise MsdasrError(f"{text[:80]!r} holds no words. Type what was said.")
    return next(iter(as_phrases([" ".join(text.split()).removeprefix("# ")]).items()))


def _printable(line: str) -> str:
    """Without control characters, which would act on a terminal, and lone surrogates, which no file can hold."""
    return " ".join(
        "".join(" " if c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" else c for c in line).split()
    )
