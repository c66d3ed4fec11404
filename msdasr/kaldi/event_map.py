"""Kaldi's ``tree``: a map from the phones of a context window and a pdf class to a pdf."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msdasr.errors import MsdasrError
from msdasr.hmm.tree import CENTRE
from msdasr.kaldi.binary import Reader, Writer, reading

PDF_CLASS = -1  # the other keys are the LEFT, CENTRE and RIGHT of our own tree


class SplitMap(NamedTuple):
    key: int
    values: frozenset[int]
    yes: EventMap
    no: EventMap


class TableMap(NamedTuple):
    key: int
    entries: tuple[EventMap, ...]  # by value


type EventMap = SplitMap | TableMap | int | None  # a leaf is its pdf


def leaves(node: EventMap) -> Iterator[int]:
    if isinstance(node, int):
        yield node
    elif node is not None:
        for child in (node.yes, node.no) if isinstance(node, SplitMap) else node.entries:
            yield from leaves(child)


def write_tree(path: Path, root: EventMap) -> None:
    out = Writer()
    out.put("ContextDependency", 3, CENTRE, "ToPdf")
    _write(out, root)
    out.put("EndContextDependency")
    out.save(path)


def read_tree(path: Path) -> EventMap:
    """Monophone and biphone trees get the keys of a triphone tree."""
    with reading(path, "decision tree", "copy-tree") as source:
        source.expect("ContextDependency")
        width, centre = source.integer(), source.integer()
        if centre > 1 or width - centre > 2:
            raise MsdasrError(f"{path} looks at {width} phones. Give a tree with at most one on each side.")
        source.expect("ToPdf")
        root = _read(source, {PDF_CLASS: PDF_CLASS} | {key: key - centre + CENTRE for key in range(width)})
        source.expect("EndContextDependency")
        return root


def _write(out: Writer, node: EventMap) -> None:
    if isinstance(node, SplitMap):
        out.put("SE", node.key, sorted(node.values), "{")
        _write(out, node.yes)
        _write(out, node.no)
        out.put("}")
    elif isinstance(node, TableMap):
        out.put("TE", node.key)
        out.unsigned(len(node.entries))
        out.put("(")
        for entry in node.entries:
            _write(out, entry)
        out.put(")")
    else:
        out.put(*(["NULL"] if node is None else ["CE", node]))


def _read(source: Reader, keys: dict[int, int]) -> EventMap:
    kind = source.token()
    node: EventMap = None
    if kind == "CE":
        node = source.integer()
    elif kind == "SE":
        key, values = keys[source.integer()], frozenset(source.integers())
        source.expect("{")
        node = SplitMap(key, values, _read(source, keys), _read(source, keys))
        source.expect("}")
    elif kind == "TE":
        key, size = keys[source.integer()], source.integer()
        source.expect("(")
        node = TableMap(key, tuple(_read(source, keys) for _ in range(size)))
        source.expect(")")
    elif kind != "NULL":
        raise ValueError(f"{kind!r} is no kind of node")
    return node
