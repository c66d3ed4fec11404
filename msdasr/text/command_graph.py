"""Commands as one automaton over words, whose size is the sum of their lists where their sentences are the product."""

import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from msdasr.errors import MsdasrError
from msdasr.text.command_arcs import Arc, Choice, Closes, Compiler, Opens, too_large
from msdasr.text.commands import Command
from msdasr.text.lexicon import Lexicon, sound_alikes
from msdasr.text.paste import printable
from msdasr.text.phrases import Phrase, Reader

MAX_WORDS = 250_000  # in all ways to say all arcs
WAYS_A_STATE = 8000  # past this, each entry of a long list keeps only its most usual readings


class Step(NamedTuple):
    """One way to say an arc."""

    arc: Arc
    words: tuple[str, ...]


@dataclass(frozen=True)
class Sentence:
    """One path, from the start to the end of a template."""

    text: str  # as written, with numbers in digits
    reading: str
    intent: str
    slots: dict[str, Any] = field(hash=False)
    template: int
    choices: frozenset[Choice | Closes]  # those that change what it means

    def means(self, other: Sentence) -> bool:
        """Whether the two differ only in words that change nothing, so that they are no rivals."""
        if (self.intent, self.slots) != (other.intent, other.slots):
            return False
        shorter, longer = sorted((self.reading.split(), other.reading.split()), key=len)
        rest = iter(longer)
        return (self.template, self.choices) == (other.template, other.choices) or all(w in rest for w in shorter)


class CommandGraph:
    """State 0 is the start. Each template ends in a state of its own. The only cycles are the loops of skip words."""

    def __init__(self, commands: Sequence[Command], read: Reader) -> None:
        compiler = Compiler()
        self.finals = {compiler.sentence(command, text): command for command in commands for text in command.sentences}
        leaving, self.steps, size = defaultdict(list), list[Step](), 0
        for arc in compiler.arcs:
            leaving[arc.source].append(arc)
        self._leaving = defaultdict[int, list[Step]](list)
        for state, arcs in leaving.items():
            for arc in arcs:
                for way in _ways(arc, read)[: max(2, WAYS_A_STATE // len(arcs))]:
                    self._leaving[state].append(Step(arc, tuple(way.split())))
                    if (size := size + way.count(" ") + 1) > MAX_WORDS:
                        raise too_large(f"{MAX_WORDS:,} words")
            self.steps += self._leaving[state]

    def sentence(self, steps: Sequence[Step]) -> Sentence:
        command, text, opened = self.finals[steps[-1].arc.target], "", []
        slots, choices = dict[str, Any](), set[Choice | Closes]()
        for step in steps:
            for part in (*step.arc.parts, " "):
                if isinstance(part, str):
                    text += part
                elif isinstance(part, Opens):
                    opened.append(len(text))
                else:
                    choices.add(part)
                    if isinstance(part, Closes):
                        said = printable(text[opened.pop() :])
                        slots |= {part.slot: said if part.value is None else part.value} if part.slot else {}
        text = re.sub(r" (?=[,.?!](?!\w))", "", printable(text))
        reading = " ".join(word for step in steps for word in step.words)
        return Sentence(text, reading, command.intent, command.slots | slots, steps[-1].arc.target, frozenset(choices))

    def completed(self, steps: Iterable[Step], avoided: Collection[Choice | Closes] = ()) -> list[Step]:
        """What a speaker's steps come to, without each attempt that was begun again, and taken on to an end."""
        kept: list[Step] = []
        for step in steps:
            while kept and kept[-1].arc.target != step.arc.source:
                kept.pop()
            kept.append(step)
        while (state := kept[-1].arc.target if kept else 0) not in self.finals:
            onward = self._onward(state)
            kept.append(next((s for s in onward if not any(part in avoided for part in s.arc.parts)), onward[0]))
        return kept

    def parse(self, reading: str) -> Sentence | None:
        """The sentence that is said so. Of several, it is the one of the earliest template."""
        words, found = tuple(reading.split()), []
        paths: list[tuple[int, int, tuple[Step, ...]]] = [(0, 0, ())]
        seen = {(0, 0)}
        for state, at, steps in paths:
            if at == len(words) and state in self.finals:
                found.append((state, steps))
            for first in {(), words[at : at + 1]}:
                for step in self._by_first_word.get((state, first), ()):
                    place = step.arc.target, at + len(step.words)
                    if place not in seen and words[at : place[1]] == step.words:
                        seen.add(place)
                        paths.append((*place, (*steps, step)))
        return self.sentence(min(found, key=lambda end: end[0])[1]) if found and words else None

    def same_sounding(self, lexicon: Lexicon) -> list[tuple[str, ...]]:
        """Groups of a list's texts that sound the same, and yet give their slot different values."""
        groups = []
        for steps in self._leaving.values():
            ways, values = defaultdict(list), {}
            for arc, words in steps:
                if words and (closes := [p for p in arc.parts if isinstance(p, Closes) and isinstance(p.value, str)]):
                    ways[arc.text].append(" ".join(words))
                    values[arc.text] = closes[0]
            groups += [group for group in sound_alikes(ways, lexicon) if len({values[text] for text in group}) > 1]
        return list(dict.fromkeys(groups))

    def sample(self, rng: random.Random) -> Sentence:
        steps = [rng.choice(self._onward(0))]
        while (state := steps[-1].arc.target) not in self.finals:
            steps.append(rng.choice(self._onward(state)))
        return self.sentence(steps)

    @cached_property
    def size(self) -> int:
        """How many sentences it holds, without skip words. One that can be made in two ways counts twice."""
        counts = defaultdict[int, int](int, {0: 1})
        for arc in sorted({id(step.arc): step.arc for step in self.steps}.values(), key=lambda arc: arc.source):
            counts[arc.target] += counts[arc.source] * (arc.source != arc.target)
        return sum(counts[state] for state in self.finals)

    def _onward(self, state: int) -> list[Step]:
        return [step for step in self._leaving[state] if step.arc.target != state]

    @cached_property
    def _by_first_word(self) -> dict[tuple[int, tuple[str, ...]], list[Step]]:
        found = defaultdict(list)
        for step in self.steps:
            found[step.arc.source, step.words[:1]].append(step)
        return found


def _ways(arc: Arc, read: Reader) -> tuple[str, ...]:
    """Punctuation is not said. A sign that stands for a word, such as an emoji, needs a way to say it."""
    phrase = Phrase(printable(re.sub(r"[\[\]]", " ", arc.text)))
    ways = read(phrase)
    if not ways and all(c.isascii() or unicodedata.category(c)[0] == "P" for c in phrase.text):
        return ("",) * (arc.source != arc.target)
    if not read.can_say(phrase):
        remedy = "Spell it as it sounds; in a list, as an 'in' with this as its 'out'."
        raise MsdasrError(f"'{phrase.text[:60]}' holds no words that can be pronounced. {remedy}")
    return ways
