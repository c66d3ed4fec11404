"""A command as a row of parts, which is how the page makes one without templates."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from msdasr.errors import MsdasrError
from msdasr.text.commands import Command
from msdasr.text.paste import printable

_SYNTAX = re.compile(r"[\\()\[\]{}<>|;]")
_PART = re.compile(r"\{(\w+)\}|\[((?:\\.|[^\\\]])*)\]|((?:\\.|[^\\\[{])+)")


class Part(BaseModel):
    """Words that are always said, words that may be, one of ``choices``, or a number from ``low`` to ``high``."""

    model_config = ConfigDict(extra="forbid")

    kind: Literal["words", "optional", "choice", "number"]
    words: str = ""
    name: str = ""  # of the slot
    choices: list[str] = []
    low: int = 0
    high: int = 0
    step: int = 1
    halves: bool = False


def command_of(parts: Sequence[Part], intent: str = "") -> Command:
    """Without an ``intent``, it is named by its words. What the user typed is never read as a template."""
    if all(part.kind == "optional" for part in parts):
        raise MsdasrError("A command needs something that is always said. Add words, a choice or a number.")
    pieces, lists = [], dict[str, dict[str, Any]]()
    for part in parts:
        if part.kind in ("choice", "number"):
            stem = "_".join(re.findall(r"\w+", part.name)) or part.kind
            name = next(n for n in (stem, *(f"{stem}_{at + 2}" for at in range(len(lists)))) if n not in lists)
            lists[name] = _list(part)
            pieces.append(f"{{{name}}}")
        elif words := _escaped(printable(part.words)):
            pieces.append(words if part.kind == "words" else f"[{words}]")
        else:
            raise MsdasrError("A part of the command has no words. Type some, or remove it.")
    named = "".join(word.title() for part in parts if part.kind == "words" for word in re.findall(r"\w+", part.words))
    return Command(printable(intent) or named or "Command", (" ".join(pieces),), lists)


def parts_of(command: Command) -> list[Part] | None:
    """None if the parts would not give the very same command again."""
    parts = []
    try:
        for name, optional, words in _PART.findall(command.sentences[0]):
            if name and (numbers := command.lists[name].get("range")):
                low, high, step, halves = numbers["from"], numbers["to"], numbers.get("step", 1), "fractions" in numbers
                parts.append(Part(kind="number", name=name, low=low, high=high, step=step, halves=halves))
            elif name:
                choices = [v if isinstance(v, str) else v["out"] for v in command.lists[name]["values"]]
                parts.append(Part(kind="choice", name=name, choices=choices))
            elif text := re.sub(r"\\(.)", r"\1", optional or words).strip():
                parts.append(Part(kind="optional" if optional else "words", words=text))
        return parts if command_of(parts, command.intent) == replace(command, id="") else None
    except KeyError, ValueError, MsdasrError:
        return None


def _list(part: Part) -> dict[str, Any]:
    if part.kind == "choice":
        if not (choices := list(dict.fromkeys(filter(None, map(printable, part.choices))))):
            raise MsdasrError("A choice needs some words to choose from. Put one on each line.")
        return {"values": [{"in": f"({_escaped(c)})", "out": c} if _SYNTAX.search(c) else c for c in choices]}
    if part.low > part.high or part.step < 1:
        raise MsdasrError("A number goes from a lower one to a higher one, in steps of 1 or more.")
    extra = ({"step": part.step} if part.step > 1 else {}) | ({"fractions": "halves"} if part.halves else {})
    return {"range": {"from": part.low, "to": part.high, **extra}}


def _escaped(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)
