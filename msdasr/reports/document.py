"""A report as plain parts, written both as Markdown and as a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from msdasr.reports.pages import render


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Points:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # columns of text; the rest are numbers


@dataclass(frozen=True)
class Plot:
    """Only the page shows it."""

    image: Markup


Part = Heading | Paragraph | Points | Table | Plot


def as_page(title: str, parts: Sequence[Part]) -> str:
    return render("reports/templates/document.html", title=title, parts=[(type(p).__name__, p) for p in parts])


def as_markdown(title: str, parts: Sequence[Part]) -> str:
    blocks = [f"# {_text(title)}"]
    for part in parts:
        match part:
            case Heading(text):
                blocks.append(f"## {_text(text)}")
            case Paragraph(text, warning):
                blocks.append(f"**{_text(text)}**" if warning else _text(text))
            case Points(items):
                blocks.append("\n".join(f"- {_text(item)}" for item in items))
            case Table(header, rows, labels):
                lines = [[*map(_text, row)] for row in (header, *rows)]
                lines.insert(1, ["---" if column < labels else "--:" for column in range(len(header))])
                blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join(blocks) + "\n"


def _text(text: str) -> str:
    return re.sub(r"([\\`*_|\[\]&]|<(?! ))", r"\\\1", " ".join(text.split()))
