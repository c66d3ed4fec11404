"""Beam search over Whisper's tokens, in which another scorer can take part."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from msdasr.whisper.tokens import Tokens, sentence_case, spoken

Prefix = tuple[int, ...]

LETTERS_A_SECOND, TOKENS_A_SECOND = 25, 7  # more than the quickest talker says
FAVOURED_SHARE, FAVOUR = 0.75, 3.0  # a token of a favoured phrase gets this share of its cost back, up to so many nats
_LOOP = re.compile(r"( \S+)\1{4}$|( \S+(?: \S+)+)\2{2}$|([a-z]+?-?)\3{5}$")


class Guide(Protocol):
    """Another scorer. Each score is a total, already weighted, and is asked for once. Words are as written."""

    def prefix(self, words: tuple[str, ...]) -> float:
        """That the clip begins with these words. Their own prefixes were asked for before."""

    def whole(self, words: tuple[str, ...]) -> float:
        """That the clip is these words and no more."""


class Word(NamedTuple):
    text: str
    probability: float


@dataclass(frozen=True)
class Hypothesis:
    text: str
    words: tuple[Word, ...]
    log_probability: float  # the decoder's alone
    score: float  # with the guide's, and the favour


@dataclass(frozen=True)
class _Path:
    tokens: Prefix = ()
    log_probability: float = 0.0
    certainties: tuple[float, ...] = ()  # each token's probability, in either case
    guided: float = 0.0
    earned: float = 0.0  # by favoured phrases that are whole
    matches: tuple[tuple[Prefix, float], ...] = ()  # those that are under way, and what each has gained

    @property
    def score(self) -> float:
        return self.log_probability + self.guided + self.earned + max((gain for _, gain in self.matches), default=0)


class _Unguided:
    def prefix(self, words: tuple[str, ...]) -> float:
        return 0.0

    whole = prefix


def beam_search(
    following: Callable[[Sequence[Prefix]], Sequence[np.ndarray]],
    tokens: Tokens,
    seconds: float,
    *,
    beam: int,
    favoured: Sequence[str] = (),
    guide: Guide | None = None,
    margin: float = np.inf,
    one_sentence: bool = False,
) -> list[Hypothesis]:
    """``following`` gives the next token's log-probabilities. Paths ``margin`` nats under the best are dropped.

    Texts that differ only in case and punctuation count as one, so that they do not fill the beam.
    With ``one_sentence``, a full stop ends a text and is left out, which spares the steps after it.
    """
    steps = _Steps(tokens, favoured, guide or _Unguided(), one_sentence)
    live, ended = [_Path()], dict[str, _Path]()
    reached: dict[tuple[str, bool], float] = {}
    for length in range(2 + int(TOKENS_A_SECOND * seconds), -1, -1):
        candidates: list[_Path] = []
        for path, row in zip(live, following([path.tokens for path in live]), strict=True):
            whole, key = steps.end(path, row), spoken(tokens.decode(path.tokens)).lower()
            if key not in ended or whole.score > ended[key].score:
                ended[key] = whole
            candidates += steps.extend(path, row, 2 * beam) if length else ()
        best = sorted((path.score for path in ended.values()), reverse=True)
        floor = max([best[0] - margin, *best[beam - 1 : beam]])
        live = []
        for path in sorted(candidates, key=lambda path: -path.score):
            if len(live) == beam or path.score <= (max(floor, live[0].score - margin) if live else floor):
                break
            text = tokens.decode(path.tokens)
            key, closed = spoken(text).lower(), not text[-1:].isalnum()
            fits = len(key) <= LETTERS_A_SECOND * seconds and not _LOOP.search(f" {key}")
            spelling = path.matches and not tokens.dictated[path.tokens[-1]]  # a favoured name, byte by byte
            if fits and (spelling or (key and path.score > reached.get((key, closed), -np.inf))):
                reached[key, closed] = path.score
                live.append(path)
        if not live:
            break
    ranked = sorted(ended.values(), key=lambda path: -path.score)
    return [steps.hypothesis(path) for path in ranked[:beam] if path.score >= ranked[0].score - margin]


class _Steps:
    def __init__(self, tokens: Tokens, favoured: Sequence[str], guide: Guide, one_sentence: bool) -> None:
        self._ends = [tokens.end, *(tokens.stops if one_sentence else ())]
        self._tokens, self._prefix, self._whole = tokens, cache(guide.prefix), cache(guide.whole)
        forms = {form for text in map(spoken, favoured) for form in (text, sentence_case(text)) if form}
        self._phrases = set(map(tokens.encode, forms))
        self._next: dict[Prefix, set[int]] = {}
        for phrase in self._phrases:
            for i, token in enumerate(phrase):
                self._next.setdefault(phrase[:i], set()).add(token)

    def extend(self, path: _Path, row: np.ndarray, count: int) -> Iterator[_Path]:
        allowed = np.where(self._tokens.dictated, row, -np.inf)
        allowed[self._ends] = -np.inf
        likely = set(np.argpartition(allowed, -count)[-count:].tolist())
        matches = (*path.matches, ((), 0.0))
        wanted = {token for match, _ in matches for token in self._next.get(match, ())}
        wanted = set(sorted(wanted, key=lambda token: -row[token])[:count])
        words, banked = self._words(path.tokens), self._banked(path)
        for token in sorted(wanted | {token for token in likely if allowed[token] > -np.inf}):
            gain = min(FAVOUR, -FAVOURED_SHARE * float(row[token]))
            new_word = self._tokens.starts_word(token)
            if not (new_word or words):
                continue
            base = banked if new_word or token in (*self._tokens.stops, self._tokens.comma) else path.earned
            yield _Path(
                (*path.tokens, token),
                path.log_probability + float(row[token]),
                (*path.certainties, float(np.exp(row[list({token, self._tokens.other_case(token)})]).sum())),
                self._prefix(words) if new_word and words else path.guided,
                base,
                tuple(
                    ((*match, token), gained + gain - (base - path.earned if match else 0))
                    for match, gained in matches
                    if token in self._next.get(match, ())
                ),
            )

    def end(self, path: _Path, row: np.ndarray) -> _Path:
        return replace(
            path,
            log_probability=path.log_probability + float(np.logaddexp.reduce(row[self._ends])),
            guided=self._whole(self._words(path.tokens)),
            earned=self._banked(path),
            matches=(),
        )

    def hypothesis(self, path: _Path) -> Hypothesis:
        probabilities: list[float] = []
        for token, certainty in zip(path.tokens, path.certainties, strict=True):
            if self._tokens.starts_word(token):
                probabilities.append(certainty)
            elif spoken(self._tokens.decode((token,))):
                probabilities[-1] *= certainty
        words = tuple(map(Word, self._words(path.tokens), probabilities, strict=False))
        return Hypothesis(self._tokens.decode(path.tokens), words, path.log_probability, path.score)

    def _words(self, tokens: Prefix) -> tuple[str, ...]:
        return tuple(self._tokens.decode(tokens).split())

    def _banked(self, path: _Path) -> float:
        """What the path has earned if a word ends here."""
        return path.earned + max((gain for match, gain in path.matches if match in self._phrases), default=0)
