"""Letter-to-sound rules learned from a lexicon, for the words that it lacks."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

Phones = tuple[str, ...]

MAX_EXAMPLES = 4000
_MAX_PHONES = 3  # that one letter can stand for
_PASSES = 3
_WINDOWS = ((3, 3), (2, 3), (2, 2), (1, 2), (1, 1), (0, 1), (1, 0), (0, 0))  # letters before and after, widest first


class SpellingRules:
    """Aligns each letter with its phones, then reads a new word's letters by the widest context that was seen."""

    def __init__(self, entries: Mapping[str, Sequence[Phones]]) -> None:
        words = sorted(word for word in entries if not word.startswith("<"))
        chosen = words[:: math.ceil(len(words) / MAX_EXAMPLES) or 1]
        chosen += {letter: word for word in words for letter in _letters(word)}.values()  # rare letters too
        examples = [(_letters(word), entries[word][0]) for word in dict.fromkeys(chosen)]

        counts: dict[str, Counter[Phones]] = defaultdict(Counter)
        for letters, phones in examples:  # first guess: a letter sounds like the phones at about its place
            for index, letter in enumerate(letters):
                counts[letter][(phones[int((index + 0.5) * len(phones) / len(letters))],)] += 1
        for _ in range(_PASSES):
            costs = {
                letter: {sound: math.log(total / count) for sound, count in sounds.items()}
                for letter, sounds in counts.items()
                for total in [sounds.total()]
            }
            aligned = [(letters, _align(letters, phones, costs)) for letters, phones in examples]
            counts = defaultdict(Counter)
            for letters, sounds in aligned:
                for letter, sound in zip(letters, sounds, strict=False):
                    counts[letter][sound] += 1

        self._rules: dict[tuple[int, str], Counter[Phones]] = defaultdict(Counter)
        for letters, sounds in aligned:
            for index, sound in enumerate(sounds):
                for context in _contexts(letters, index):
                    self._rules[context][sound] += 1

    def guess(self, word: str) -> Phones:
        """Empty if the word has a letter or digit that the lexicon never uses."""
        letters, phones = _letters(word), list[str]()
        for index, letter in enumerate(letters):
            if seen := next((self._rules[c] for c in _contexts(letters, index) if c in self._rules), None):
                phones += seen.most_common(1)[0][0]
            elif letter.isalnum():
                return ()
        return tuple(phones)


def _letters(word: str) -> str:
    return unicodedata.normalize("NFD", word)  # accents and the parts of a Hangul syllable become letters


def _contexts(letters: str, index: int) -> list[tuple[int, str]]:
    padded = f"   {letters}   "
    return [(before, padded[index + 3 - before : index + 4 + after]) for before, after in _WINDOWS]


def _align(letters: str, phones: Phones, costs: Mapping[str, Mapping[Phones, float]]) -> tuple[Phones, ...]:
    """The cheapest share of the phones for each letter; empty if there are too many phones."""
    paths: dict[int, tuple[float, tuple[Phones, ...]]] = {0: (0.0, ())}
    for letter in letters:
        known, longer = costs.get(letter, {}), dict[int, tuple[float, tuple[Phones, ...]]]()
        for used, (cost, sounds) in paths.items():
            for end in range(used, min(used + _MAX_PHONES, len(phones)) + 1):
                sound = phones[used:end]
                total = cost + known.get(sound, 3.0 + 4.0 * len(sound))
                if end not in longer or total < longer[end][0]:
                    longer[end] = total, (*sounds, sound)
        paths = longer
    return paths.get(len(phones), (0.0, ()))[1]
