"""A phrase, and word lists, which have one on each line."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from msdasr.problems import InputError, Problem
from msdasr.text.files import MAX_LINES, read_text
from msdasr.text.lexicon import Lexicon
from msdasr.text.normalize import normalize
from msdasr.text.paste import columns, printable
from msdasr.text.readings import MAX_READINGS, plain, readings

MAX_PHRASES = 50_000
MAX_CHARACTERS = 500  # in one phrase, or one way to say it


@dataclass(frozen=True)
class Phrase:
    text: str  # what is shown, as it was typed
    said: tuple[str, ...] = ()  # its user's ways to say it; without any, it is said as it is written
    id: str = ""  # in a profile; it outlasts changes to the other two

    def tidy(self) -> Phrase:
        said = dict.fromkeys(filter(None, map(_tidy, [self.said] if isinstance(self.said, str) else self.said)))
        return Phrase(_tidy(self.text), tuple(said), self.id)

    @property
    def too_long(self) -> bool:
        return len(self.said) > MAX_READINGS or max(map(len, (self.text, *self.said))) > MAX_CHARACTERS


@dataclass(frozen=True)
class Reader:
    """Says phrases in a lexicon's language, and with one person's pronunciations of words such as names."""

    lexicon: Lexicon
    pronunciations: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a word: spellings that sound like it

    def __call__(self, phrase: Phrase) -> tuple[str, ...]:
        if not (phrase.said or self.pronunciations):
            return readings(phrase.text, self.lexicon.is_english)
        ways = [way for text in phrase.said or (phrase.text,) for way in readings(text, self.lexicon.is_english)]
        if self.pronunciations:
            ways = [way for spelled in ways for way in itertools.islice(self._pronounced(spelled), MAX_READINGS)]
        return tuple(dict.fromkeys(ways))

    def _pronounced(self, reading: str) -> Iterator[str]:
        choices = (map(normalize, self._by_word.get(word, [word])) for word in reading.split())
        return map(" ".join, itertools.product(*choices))

    @cached_property
    def _by_word(self) -> dict[str, Sequence[str]]:
        return {normalize(word): spellings for word, spellings in self.pronunciations.items()}

    def can_say(self, phrase: Phrase) -> bool:
        ways = [self(Phrase(text)) for text in phrase.said] or [self(phrase)]
        words = " ".join(itertools.chain(*ways)).split()
        return bool(phrase.text) and all(ways) and all(map(self._can_say, words))

    @cached_property
    def _can_say(self) -> Callable[[str], bool]:
        return cache(self.lexicon.can_say)


class Vocabulary:
    """A list as a decoder takes it. Of phrases that read alike, such as "No more" and "No, more", the first stands for
    all, since a tie would have each of them rejected."""

    def __init__(self, phrases: Iterable[Phrase], read: Reader) -> None:
        own = {phrase: read(phrase) for phrase in phrases}
        self.all_readings = {phrase.text: ways for phrase, ways in own.items()}
        self.readings: dict[str, list[str]] = {}  # by shown text; no reading is in two
        self.twins: dict[str, list[str]] = {}  # the phrases that one stands for
        owners, stands_for = dict[str, str](), dict[str, str]()
        for phrase, ways in own.items():
            free = [way for way in ways if way not in owners]
            if ways and ways[0] in owners and not (phrase.said and free):
                self.twins.setdefault(owners[ways[0]], []).append(phrase.text)
                stands_for[phrase.text] = owners[ways[0]]
            elif free:
                owners[free[0]] = stands_for[phrase.text] = phrase.text
        for phrase, ways in own.items():
            for way in ways:
                owners.setdefault(way, stands_for[phrase.text])
        for way, text in owners.items():
            self.readings.setdefault(text, []).append(way)


def find_phrase(phrases: Sequence[Phrase], key: str) -> Phrase | None:
    """By id or text. Bare words, as a file's name gives them, also find a phrase that has capitals and punctuation,
    or that is said so. "No, more" does not find "No more"."""
    text = _tidy(key)
    if exact := next((phrase for phrase in phrases if text in (phrase.id, phrase.text)), None):
        return exact
    if not text or (bare := text.lower().replace("’", "'")) != normalize(text):
        return None
    written = (phrase for phrase in phrases if plain(phrase.text) == bare)
    return next(itertools.chain(written, (phrase for phrase in phrases if bare in map(plain, phrase.said))), None)


def read_list(path: Path) -> list[tuple[int, Phrase]]:
    """A word list's phrases, with their line numbers. A line that starts with ``# `` is a comment."""
    text = read_text(Path(path), max_lines=MAX_LINES).replace("\x1a", "")
    return parse_list([re.sub(r"(?:^|(?<=[\r\n]))[ \t\ufeff]*# [^\r\n]*", "", text)], str(path))


def parse_list(items: Iterable[str | Phrase], name: str = "The phrase list") -> list[tuple[int, Phrase]]:
    """A string may hold several lines."""
    found, before = [], 0
    for item in items:
        if isinstance(item, Phrase):
            found.append((before := before + 1, item.tidy()))
            continue
        cells, *others = columns(item) or [[]]
        if others:
            message = "has more than one column. Give only the column that holds the phrases."
            raise InputError(Problem(f"{name}:{before + others[0][0][0]}", message))
        found += [(before + number, phrase) for number, phrase in parse_cells(cells, name)]
        before += item.count("\n") + 1
    _check_count((phrase.text for _, phrase in found), name)
    return found


def parse_cells(cells: Sequence[tuple[int, str]], name: str = "The paste") -> list[tuple[int, Phrase]]:
    """Each `` | `` is followed by a way to say the phrase."""
    _check_count((cell for _, cell in cells), name)
    return [(number, Phrase(text, tuple(said)).tidy()) for number, cell in cells for text, *said in [cell.split(" | ")]]


def read_phrases(path: Path) -> list[str]:
    """A word list as distinct normalized texts, for where a result is scored and not shown."""
    lines = read_list(path)
    for number, phrase in lines:
        if phrase.too_long:
            message = f"is over the limit of {MAX_CHARACTERS} characters. Put one word or phrase on each line."
            raise InputError(Problem(f"{path}:{number}", message))
    if not (texts := list(dict.fromkeys(filter(None, (normalize(phrase.text) for _, phrase in lines))))):
        raise InputError(Problem(str(path), "holds no words. Put one word or phrase on each line."))
    return texts


def _check_count(texts: Iterable[str], name: str) -> None:
    if len(set(texts)) > MAX_PHRASES:
        raise InputError(Problem(name, f"is over the limit of {MAX_PHRASES:,} phrases. Shorten it."))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", printable(text))
