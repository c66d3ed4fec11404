"""Commands with slots, and hassil's YAML files of them, as Home Assistant has in ``custom_sentences``."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from msdasr.errors import MsdasrError
from msdasr.problems import InputError, Problem, listing
from msdasr.progress import log
from msdasr.text.files import read_text
from msdasr.text.paste import printable
from msdasr.text.phrases import MAX_CHARACTERS

if TYPE_CHECKING:
    import yaml
    from hassil.expression import Expression
    from hassil.intents import SlotList

MAX_FILE_CHARACTERS = 1_000_000
MAX_TEMPLATE = 10 * MAX_CHARACTERS
MAX_DEPTH = 30  # of rules and lists that name others

_MAX_NODES = 300_000  # with each YAML alias written out
_WORDS = ("sentences", "values", "in", "skip_words")  # under these keys, on and 5 are words, whatever YAML thinks
_TEXT = "tag:yaml.org,2002:str"


@dataclass(frozen=True)
class Command:
    """One of hassil's data blocks, with its own copy of every list and rule that it names."""

    intent: str
    sentences: tuple[str, ...]  # templates
    lists: dict[str, dict[str, Any]] = field(default_factory=dict)
    expansion_rules: dict[str, str] = field(default_factory=dict)
    slots: dict[str, Any] = field(default_factory=dict)  # values that hold whatever is said
    requires_context: dict[str, Any] = field(default_factory=dict)
    excludes_context: dict[str, Any] = field(default_factory=dict)
    skip_words: tuple[str, ...] = ()
    id: str = ""  # in a profile


class UnheardError(MsdasrError):
    """A sentence that Home Assistant could match, but that gives no words to listen for."""


@dataclass
class _Intent:
    data: list[dict[str, Any]]


@dataclass
class _File:
    intents: dict[str, Any]
    lists: dict[str, dict[str, Any]] = field(default_factory=dict)
    expansion_rules: dict[str, str] = field(default_factory=dict)
    skip_words: tuple[str, ...] = ()


def read_commands(path: Path) -> tuple[list[Command], list[str]]:
    return parse_commands(read_text(path), str(path))


def parse_commands(source: str | Mapping[str, Any], name: str = "The commands") -> tuple[list[Command], list[str]]:
    """From YAML, or what it loads as. Also says why each sentence that cannot be heard was left out."""
    commands, left_out, where = [], [], name
    try:
        file = msgspec.convert(_loaded(source, name) if isinstance(source, str) else source, _File)
        for intent, given in file.intents.items():
            where = f"{name}, intent {printable(intent)[:60]}"
            for block in msgspec.convert(given, _Intent).data:
                command = msgspec.convert(block | {"intent": intent, "skip_words": file.skip_words, "id": ""}, Command)
                lists, rules = file.lists | command.lists, file.expansion_rules | command.expansion_rules
                command, faults = checked(replace(command, lists=lists, expansion_rules=rules))
                commands += [command] * bool(command.sentences)
                left_out += faults
    except msgspec.ValidationError as error:
        form = "Write intents: NAME: data: - sentences: - TEMPLATE, with each template in quotes."
        raise InputError(Problem(where, f"is not in hassil's form ({error}). {form}")) from error
    except InputError:
        raise
    except MsdasrError as error:
        raise InputError(Problem(where, str(error))) from error
    if not commands:
        raise InputError(*(Problem(name, fault) for fault in left_out or ["holds no sentences. Give an intent some."]))
    for fault in left_out:
        log.warning(f"{name}: left out {fault}")
    return commands, left_out


def checked(command: Command) -> tuple[Command, list[str]]:
    """With the sentences that can be heard, and only the lists and rules that those name. And why others cannot."""
    if not printable(command.intent):
        raise MsdasrError("A command needs the name of its intent.")
    kept, faults, names = [], [], _Names(command)
    for sentence in command.sentences:
        try:
            names.visit(template(sentence))
            kept.append(sentence)
        except UnheardError as error:
            faults.append(f"'{printable(sentence)[:80]}': {error}")
    lists = {name: own for name, own in command.lists.items() if f"{{{name}}}" in names.done}
    rules = {name: own for name, own in command.expansion_rules.items() if f"<{name}>" in names.done}
    command = replace(command, sentences=tuple(kept), lists=lists, expansion_rules=rules)
    try:
        return msgspec.json.decode(msgspec.json.encode(command), type=Command), faults  # as a profile gives it back
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise MsdasrError(f"A slot's value is not a text, a number or a list of them ({error}).") from error


@lru_cache(1 << 12)
def template(text: str) -> Expression:
    from hassil.parse_expression import parse_sentence
    from hassil.parser import ParseError

    if len(text) > MAX_TEMPLATE:
        raise MsdasrError(f"'{printable(text)[:60]}…' is over the limit of {MAX_TEMPLATE:,} characters. Use a list.")
    try:
        return parse_sentence(text).expression
    except (ParseError, AssertionError, RecursionError) as error:
        remedy = "Close each bracket, and leave none empty."
        raise MsdasrError(f"'{printable(text)[:80]}' is not a template. {remedy}") from error


def slot_list(command: Command, name: str) -> SlotList:
    """One that the command defines, or a range that is written in place of a name, as ``1..10``."""
    from hassil.expression import INLINE_RANGE_PATTERN
    from hassil.intents import Intents, WildcardSlotList
    from hassil.parser import ParseError

    given = command.lists.get(name)
    if given is None and (found := INLINE_RANGE_PATTERN.match(name)):
        given = {"range": {"from": found[1], "to": found[2], "step": found[3] or 1}}
    if given is None:
        known = f" These are: {listing(sorted(command.lists), 8)}." * bool(command.lists)
        remedy = "Define it under 'lists', even if Home Assistant fills it in by itself."
        raise UnheardError(f"the list {{{name}}} is not defined.{known} {remedy}")
    try:
        msgspec.convert(given.get("values", []), list[str | dict[str, Any]])
        parsed = Intents.from_dict({"language": "en", "intents": {}, "lists": {name: given}}).slot_lists[name]
    except (ParseError, AssertionError, AttributeError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:  # fmt: skip  # noqa: E501
        raise MsdasrError(
            f"The list {{{name}}} cannot be read ({printable(str(error))[:80]}). It needs 'values', each a template or"
            " an 'in' with its 'out', or a 'range' with 'from' no higher than 'to'."
        ) from error
    if isinstance(parsed, WildcardSlotList):
        raise UnheardError(f"{{{name}}} is a wildcard, which has no words to listen for. Give it 'values', or dictate.")
    return parsed


class _Names:
    """Follows what templates name, each name once."""

    def __init__(self, command: Command) -> None:
        self._command, self.done = command, set[str]()

    def visit(self, expression: Expression, within: tuple[str, ...] = ()) -> None:
        from hassil.expression import Group, ListReference, RuleReference

        if isinstance(expression, Group):
            for item in expression.items:
                self.visit(item, within)
        elif isinstance(expression, ListReference):
            self._follow(f"{{{expression.list_name}}}", within)
        elif isinstance(expression, RuleReference):
            self._follow(f"<{expression.rule_name}>", within)

    def _follow(self, name: str, within: tuple[str, ...]) -> None:
        if name in within:
            chain = " → ".join([*within[within.index(name) :], name])
            raise MsdasrError(f"{name} names itself ({chain}), so its sentences have no end. Write the repeats out.")
        if len(within) > MAX_DEPTH:
            raise MsdasrError(f"{within[0]} leads through more than the limit of {MAX_DEPTH} rules and lists.")
        if name not in self.done:
            for body in self._bodies(name):
                self.visit(body, (*within, name))
            self.done.add(name)

    def _bodies(self, name: str) -> list[Expression]:
        if name[0] == "{":
            return [value.text_in for value in getattr(slot_list(self._command, name[1:-1]), "values", ())]
        if name[1:-1] not in self._command.expansion_rules:
            raise UnheardError(f"the rule {name} is not defined. Define it under 'expansion_rules'.")
        return [template(self._command.expansion_rules[name[1:-1]])]


def _loaded(text: str, name: str) -> Any:
    import yaml

    if len(text) > MAX_FILE_CHARACTERS:
        raise InputError(Problem(name, f"is over the limit of {MAX_FILE_CHARACTERS:,} characters. Shorten it."))
    try:
        loader = yaml.SafeLoader(text.replace("\x1a", "").replace("\xa0", " "))
        if (root := loader.get_single_node()) is None:
            return {"intents": {}}
        if next(itertools.islice(_settled(root, name), _MAX_NODES, None), None):
            raise InputError(Problem(name, f"is over the limit of {_MAX_NODES:,} values. Use fewer aliases."))
        return loader.construct_document(root)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        remedy = "Put each template in quotes, and indent with spaces."
        where = f"{name}:{mark.line + 1}" if mark else name
        raise InputError(Problem(where, f"is not YAML ({printable(str(cause))[:100]}). {remedy}")) from error


def _settled(node: yaml.Node, name: str, words: bool = False) -> Iterator[yaml.Node]:
    """Every node, once it is settled whether that is text. A key that comes twice would hide its first value."""
    yield node
    if isinstance(node.value, str):
        node.tag = _TEXT if words or node.tag.endswith(":timestamp") else node.tag
    elif node.id == "sequence":
        for item in node.value:
            yield from _settled(item, name, words)
    else:
        seen = set[str]()
        for key, value in node.value:
            if isinstance(key.value, str) and not key.tag.endswith(":merge"):
                if key.value in seen:
                    message = f"'{printable(key.value)[:60]}' comes twice. Join the two, or rename one."
                    raise InputError(Problem(f"{name}:{key.start_mark.line + 1}", message))
                seen.add(key.value)
                key.tag = _TEXT
            yield from _settled(value, name, key.value in _WORDS)
