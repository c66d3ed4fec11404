"""Words to phones: from CMUdict, eSpeak NG or a user's file, with a guess for any word that is missing."""

import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from msdasr.errors import MsdasrError
from msdasr.problems import listing
from msdasr.progress import log
from msdasr.text import espeak
from msdasr.text.lexicon_file import Phones, cmudict_pronunciations, read_lexicon
from msdasr.text.normalize import normalize, spell_number
from msdasr.text.phones import ARPABET, nearest, to_arpabet
from msdasr.text.spelling import SpellingRules

Pronunciations = tuple[Phones, ...]

_MAX_VARIANTS = 16  # of a compound or a phrase, whose parts' variants multiply


@dataclass(frozen=True)
class Lexicon:
    source: str  # "cmudict", "espeak:<language>" or "file"
    entries: Mapping[str, Pronunciations] = field(default_factory=dict, repr=False, hash=False)
    allowed: tuple[str, ...] = ()  # if any, the only phones that a result may use
    own: Mapping[str, Pronunciations] = field(default_factory=dict, repr=False, hash=False)  # before all others
    names_guesses: bool = True
    _guesses: dict[str, Pronunciations] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def english(cls) -> Lexicon:
        return cls("cmudict")

    @classmethod
    def read(cls, path: Path) -> Lexicon:
        return cls("file", read_lexicon(Path(path)))

    @classmethod
    def espeak(cls, language: str) -> Lexicon:
        espeak.phonemes("", language)  # refuses an unknown language now
        return cls(f"espeak:{language}")

    @cached_property
    def phones(self) -> tuple[str, ...]:
        """The sorted inventory. Empty for eSpeak NG, whose phones show only in the words that it is given."""
        return self.allowed or tuple(sorted(self._own_phones))

    def restricted(self, phones: Iterable[str]) -> Lexicon:
        """This lexicon, with the nearest of ``phones`` in place of any other phone."""
        return replace(self, allowed=tuple(sorted(set(phones))))

    def for_dictation(self, spellings: Mapping[str, Sequence[str]]) -> Lexicon:
        """With these words sounding like their spellings, and silent about guesses, of which a search makes many."""
        own = {}
        for word, ways in spellings.items():
            parts = [normalize(way).split() for way in ways]
            known = self.lookup(itertools.chain(*parts))
            own[normalize(word)] = tuple(phones for its in parts for phones in _joined([known[part] for part in its]))
        return replace(self, own=own, names_guesses=False, _guesses={})

    @cached_property
    def quiet(self) -> Lexicon:
        """Silent about its guesses, for words that the user did not give or is told of elsewhere."""
        return replace(self, names_guesses=False, _guesses={})

    def lookup(self, words: Iterable[str]) -> dict[str, Pronunciations]:
        """The pronunciations of normalized words. One note names those that are guessed for the first time."""
        found, guessed = {}, []
        for word in dict.fromkeys(words):
            found[word] = self._listed(word) or self._guesses.get(word, ())
            if not found[word] and (guess := self._guess(word)):
                found[word] = self._guesses[word] = guess
                guessed.append(word)
        if missing := [word for word, variants in found.items() if not variants]:
            raise MsdasrError(
                f"No pronunciation could be found or guessed for: {', '.join(missing)}."
                " Spell them as they sound, or add them to the lexicon."
            )
        if self.allowed:
            used = {phone for variants in found.values() for phones in variants for phone in phones}
            stand_in = {phone: nearest(phone, self.allowed) for phone in used}
            for word, variants in found.items():
                found[word] = tuple(dict.fromkeys(tuple(stand_in[phone] for phone in phones) for phones in variants))
        if guessed and self.names_guesses:
            shown = listing([f"{word} ({' '.join(found[word][0])})" for word in guessed])
            log.info(f"Not in the lexicon, so pronounced by their spelling: {shown}.")
        return found

    def can_say(self, word: str) -> bool:
        """English rules would give only the names of another script's letters."""
        if self._listed(word) or word in self._guesses:
            return True
        foreign = any(c.isalpha() and not unicodedata.name(c, "").startswith("LATIN") for c in word)
        return not (self.is_english and foreign) and bool(self._guess(word))

    def to_json(self) -> dict[str, Any]:
        entries = {word: [" ".join(phones) for phones in variants] for word, variants in self.entries.items()}
        return {"source": self.source, "entries": entries, "allowed": list(self.allowed)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Lexicon:
        entries = {word: tuple(tuple(v.split()) for v in variants) for word, variants in data["entries"].items()}
        return cls(data["source"], entries, tuple(data["allowed"]))

    @cached_property
    def _own_phones(self) -> frozenset[str]:
        if self.source == "cmudict":
            return frozenset(ARPABET)
        return frozenset(phone for variants in self.entries.values() for phones in variants for phone in phones)

    @cached_property
    def is_english(self) -> bool:
        used = {phone for word, variants in self.entries.items() if word[0] != "<" for phone in variants[0]}
        return self.source == "cmudict" or (bool(used) and used <= ARPABET.keys())

    @cached_property
    def _rules(self) -> SpellingRules:
        return SpellingRules(self.entries)

    def _listed(self, word: str) -> Pronunciations:
        if word in self.own:
            return self.own[word]
        if self.source == "cmudict":
            return cmudict_pronunciations(word)
        if self.source == "file":
            return self.entries.get(word, ())
        phones = espeak.phonemes(word, self.source.removeprefix("espeak:"))
        return (phones,) if phones else ()

    def _guess(self, word: str) -> Pronunciations:
        parts = [part for part in word.split("-") if part]
        if self.is_english:
            parts = [spelled for part in parts for spelled in spell_number(part)]
        if parts != [word]:
            return _joined([self._listed(part) or self._guess(part) for part in parts]) if parts else ()
        if self.is_english:
            plain = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
            spoken = cmudict_pronunciations(plain) or (to_arpabet(espeak.phonemes(word, "en-us")),)
            return tuple(tuple(nearest(phone, self._own_phones) for phone in phones) for phones in spoken if phones)
        phones = self._rules.guess(word) if self.entries else ()
        return (phones,) if phones else ()


def load_lexicon(spec: str) -> Lexicon:
    """The lexicon that a setting names: ``cmudict``, ``espeak:<language>``, or a path."""
    if spec == "cmudict":
        return Lexicon.english()
    if spec.startswith("espeak:"):
        return Lexicon.espeak(spec.removeprefix("espeak:"))
    if not Path(spec).exists():
        raise MsdasrError(f"There is no lexicon at {spec}. Give a file, 'cmudict', or a language as in 'espeak:ko'.")
    return Lexicon.read(Path(spec))


def sound_alikes(phrases: Iterable[str] | Mapping[str, Sequence[str]], lexicon: Lexicon) -> list[tuple[str, ...]]:
    """The groups of phrases that share a pronunciation, which no recognizer can tell apart. A mapping gives each
    phrase's readings."""
    if not isinstance(phrases, Mapping):
        phrases = {phrase: [normalize(phrase)] for phrase in phrases}
    known = lexicon.lookup(word for ways in phrases.values() for way in ways for word in way.split())
    by_sound = defaultdict(list)
    for phrase, ways in phrases.items():
        for phones in dict.fromkeys(p for way in ways for p in _joined([known[word] for word in way.split()])):
            by_sound[phones].append(phrase)
    return list(dict.fromkeys(tuple(group) for group in by_sound.values() if len(group) > 1))


def _joined(parts: list[Pronunciations]) -> Pronunciations:
    choices = itertools.islice(itertools.product(*parts), _MAX_VARIANTS)
    return tuple({sum(choice, ()): None for choice in choices})
