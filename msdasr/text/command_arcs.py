"""From hassil's expressions to arcs. A template may branch inside a word, as in ``light[s]``, so text waits at the end
of each branch until a space shows that its word is whole."""

import itertools
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from msdasr.errors import MsdasrError
from msdasr.text.commands import Command, slot_list, template
from msdasr.text.readings import readings

if TYPE_CHECKING:
    from hassil.expression import Expression, ListReference

MAX_ARCS = 50_000
MAX_RANGE = 10_001  # numbers
MAX_PERMUTED = 6

_MAX_WORK = 20 * MAX_ARCS
_SPACE = re.compile(r"(?<![0-9])\s+")  # a number is read with what follows it, as in 5 mg and 7 pm


@dataclass(frozen=True)
class Opens:
    """A slot's words begin."""


@dataclass(frozen=True)
class Closes:
    slot: str  # empty for a capture, which is no slot
    key: str  # stands for the value
    value: Any = field(compare=False)  # None for the words that were said


@dataclass(frozen=True)
class Choice:
    """One branch of an alternative, other than inside brackets or a list's value."""

    number: int


Part = str | Opens | Closes | Choice


class Arc(NamedTuple):
    source: int
    target: int  # no lower than the source
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return _text(self.parts)


_Ends = list[tuple[int, tuple[Part, ...]]]  # each a state, and what waits there


class Compiler:
    def __init__(self) -> None:
        self.arcs: list[Arc] = []
        self._states, self._work = itertools.count(1), 0
        self._starts: dict[tuple[str, ...], int] = {}
        self._choices: dict[int, tuple[Choice, Expression]] = {}
        self._joined: dict[tuple[int, tuple[Part, ...]], int] = {}
        self._in_list = self._optional = 0
        self._command = Command("", ())

    def sentence(self, command: Command, text: str) -> int:
        """Add one template, and return the state in which it ends."""
        self._command, self._joined = command, {}
        if command.skip_words not in self._starts:
            self._starts[command.skip_words] = self._state([(0, ())])
        start = self._starts[command.skip_words]
        try:
            return self._state(self._spaced(self._follow(template(text), [(start, ())])), skips=False)
        except RecursionError as error:
            raise MsdasrError("A template has too many brackets inside each other. Write it more simply.") from error

    def _follow(self, expression: Expression, ends: _Ends) -> _Ends:
        from hassil import expression as kinds

        self._work += 1 + len(ends)
        if self._work > _MAX_WORK or len(self.arcs) + len(ends) > MAX_ARCS:
            raise too_large(f"{MAX_ARCS:,} entries")
        if isinstance(expression, kinds.TextChunk):
            return self._words(expression.text, ends)
        if isinstance(expression, kinds.RuleReference):
            return self._follow(template(self._command.expansion_rules[expression.rule_name]), ends)
        if isinstance(expression, kinds.ListReference):
            return self._list(expression, ends)
        assert isinstance(expression, kinds.Group)
        if isinstance(expression, kinds.Permutation):
            return self._permutation(expression.items, ends)
        if isinstance(expression, kinds.Alternative):
            self._optional += expression.is_optional
            branches = [self._chosen(item, self._follow(item, ends)) for item in expression.items]
            self._optional -= expression.is_optional
            return self._merged(itertools.chain(*branches))
        for is_text, items in itertools.groupby(expression.items, lambda item: isinstance(item, kinds.TextChunk)):
            for item in [kinds.TextChunk("".join(chunk.text for chunk in items))] if is_text else items:  # type: ignore[attr-defined]
                ends = self._follow(item, ends)
        return ends

    def _words(self, text: str, ends: _Ends) -> _Ends:
        """A list's value stays one arc, so that the values share their first sounds."""
        body = text.strip()
        words = [body] if self._in_list else _SPACE.split(body)
        for at, word in enumerate(filter(None, words)):
            ends = _then(self._spaced(ends) if at or text[0].isspace() else ends, word)
        return self._spaced(ends) if text[-1:].isspace() else ends

    def _chosen(self, branch: Expression, ends: _Ends) -> _Ends:
        if self._optional or self._in_list:
            return ends
        return _then(ends, self._choices.setdefault(id(branch), (Choice(len(self._choices)), branch))[0])

    def _permutation(self, items: list[Expression], ends: _Ends) -> _Ends:
        """A state for each set of items that has been said, and not for each order."""
        if len(items) > MAX_PERMUTED:
            raise MsdasrError(f"A permutation has {len(items)} parts, and the limit is {MAX_PERMUTED}. Fix some.")
        after = [self._spaced(ends)]
        for said in range(1, 1 << len(items)):
            last = [(item, after[said ^ (1 << at)]) for at, item in enumerate(items) if said >> at & 1]
            after.append(self._spaced([end for item, before in last for end in self._follow(item, before)]))
        return after[-1]

    def _list(self, reference: ListReference, ends: _Ends) -> _Ends:
        slot, before, after = "" if reference.is_capture else reference.slot_name, _then(ends, Opens()), []
        self._in_list += 1
        for said, value in _values(self._command, reference.list_name):
            key = str(id(said)) if value is None else json.dumps(value)
            after += _then(self._follow(said, before), Closes(slot, key, value))
            if len(after) > MAX_ARCS:
                raise too_large(f"{MAX_ARCS:,} entries")
        self._in_list -= 1
        return self._merged(after)

    def _merged(self, ends: Iterable[tuple[int, tuple[Part, ...]]]) -> _Ends:
        """The ends at which no word is under way become one."""
        ends = list(dict.fromkeys(ends))
        return [end for end in ends if _text(end[1])] + self._spaced([end for end in ends if not _text(end[1])])

    def _spaced(self, ends: _Ends) -> _Ends:
        """A space ends each word. Ends that an optional part has joined before are not laid down again."""
        ends = list(dict.fromkeys((self._joined[end], ()) if end in self._joined else end for end in ends))
        if not ends or (len(ends) == 1 and not _text(ends[0][1])):
            return ends
        if len(words := [end for end in ends if _text(end[1]) and end[0] == ends[0][0]]) > 1 and not self._in_list:
            self._joined |= dict.fromkeys(words, state := self._state(words))
            ends = [(state, ()), *(end for end in ends if end not in self._joined)]
        return ends if len(ends) == 1 and not ends[0][1] else [(self._state(ends), ())]

    def _state(self, ends: _Ends, skips: bool = True) -> int:
        state = next(self._states)
        self.arcs += [Arc(source, state, parts) for source, parts in ends]
        if skips and not self._in_list:
            self.arcs += [Arc(state, state, (words,)) for words in self._command.skip_words]
        return state


def too_large(limit: str) -> MsdasrError:
    return MsdasrError(
        f"The commands are over the limit of {limit}, where a list counts each time that a sentence names it."
        " Shorten the lists and ranges, or join sentences, as in '(turn|switch) on {name}'."
    )


def _values(command: Command, name: str) -> list[tuple[Expression, Any]]:
    """How each is written, and what it gives its slot."""
    from hassil.expression import TextChunk
    from hassil.intents import RangeSlotList, TextSlotList
    from hassil.util import check_excluded_context, check_required_context

    found = slot_list(command, name)
    if isinstance(found, RangeSlotList):
        numbers = [round(number, 1) for number in itertools.islice(found.get_numbers(), MAX_RANGE + 1)]
        if len(numbers) > MAX_RANGE:
            raise MsdasrError(f"The range {{{name}}} is over the limit of {MAX_RANGE:,} numbers. Give it a 'step'.")
        factor = 1 if found.multiplier is None else found.multiplier
        return [(TextChunk(str(n) if found.digits else readings(str(n))[0]), n * factor) for n in numbers]
    assert isinstance(found, TextSlotList)
    values = [
        (value.text_in, value.value_out)
        for value in found.values
        if getattr(value.text_in, "text", "a template").strip()
        and check_required_context(command.requires_context, value.context, allow_missing_keys=True)
        and check_excluded_context(command.excludes_context, value.context)
    ]
    if not values:
        raise MsdasrError(f"The list {{{name}}} has no value that {command.intent} can take. Give it one.")
    return values


def _then(ends: _Ends, part: Part) -> _Ends:
    return [(state, (*parts, part)) for state, parts in ends]


def _text(parts: Iterable[Part]) -> str:
    return "".join(part for part in parts if isinstance(part, str))
