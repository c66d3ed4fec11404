"""An evaluation as Markdown that also reads well in a terminal."""

import re
from collections.abc import Sequence

from msdasr.assessment.accuracy import Accuracy
from msdasr.assessment.evaluation import Evaluation

MOST_FEATURES = 28
SIMULATED = "The speech is simulated. These figures test the software, and say nothing about patients."


def as_markdown(result: Evaluation, level: int = 1) -> str:
    """Controls that match the classifier come first. ``level`` is the depth of the top heading."""
    groups = list(result.speakers)
    sizes = ", ".join(f"{count} {group}" for group, count in result.speakers.items())
    kind = " (simulated speech)" if result.simulated else ""
    columns = result.approaches
    judged = {"automatic": result.automatic} | ({"perceptual": result.perceptual} if result.perceptual else {})
    sections = {
        "Table 1. Balanced accuracy in percent": _table(
            ["approach", *columns],
            [[name, *(column[name] for column in columns.values())] for name in next(iter(columns.values()))],
        ),
        "Table 2. Accuracy in percent": _table(
            ["speakers", *judged],
            list(zip(["balanced", groups[0], "patient", *groups[1:]], *map(_column, judged.values()), strict=True)),
        ),
        "Controls": _controls(result),
        "Confusion matrix, in speakers": _table(
            ["true group", *(f"as {group}" for group in groups)],
            [[group, *(f"{count:.1f}" for count in row.values())] for group, row in result.confusion.items()],
        ),
        "Features chosen, in percent of folds": _selection(result.selected),
    }
    return (
        "\n\n".join(
            [
                *(f"**Warning.** {warning}" for warning in result.warnings),
                f"{'#' * level} Balanced accuracy {result.automatic.balanced}%{kind}",
                _text(f"Speakers: {sizes}. Method: {result.validation}. Chance is {100 / len(groups):.1f}%."),
                *([SIMULATED] if result.simulated else []),
                *map(_text, result.notes),
                *(f"{'#' * (level + 1)} {title}{kind}\n\n{body}" for title, body in sections.items()),
            ]
        )
        + "\n"
    )


def _column(scores: Accuracy) -> list[object]:
    reference, *patients = scores.groups.values()
    return [scores.balanced, reference, scores.patient, *patients]


def _controls(result: Evaluation) -> str:
    rows = [[f"{name} alone", c.balanced or "not available", c.speakers] for name, c in result.controls.items()]
    parts = [_table(["input", "balanced accuracy", "speakers"], rows)]
    if not all(control.balanced for control in result.controls.values()):
        parts.append(
            "A control needs two speakers of each group: recordings with some silence in them, or the controls file "
            "that `assess features` writes beside its table. Without it, a difference in recording is not ruled out."
        )
    if test := result.permutation:
        parts.append(
            f"Permutation test: p = {test.p:.3g}. One repeat scores {test.observed:.1f}% with the true labels, and "
            f"{test.shuffled}% over {test.shuffles} shuffles of them."
        )
    return "\n\n".join(parts)


def _selection(selected: dict[str, dict[str, float]]) -> str:
    names = list(dict.fromkeys(name for rates in selected.values() for name in rates))
    names.sort(key=lambda name: -sum(rates.get(name, 0) for rates in selected.values()))
    rows = [[name, *(f"{rates.get(name, 0):.0f}" for rates in selected.values())] for name in names[:MOST_FEATURES]]
    more = len(names) - len(rows)
    return _table(["feature", *selected], rows) + (f"\n\n{more} more were chosen; --json lists all." if more else "")


def _table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    cells = [[_text(str(cell)) for cell in row] for row in [header, *rows]]
    first, *widths = (max(3, *map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    return "\n".join(f"| {' | '.join([name.ljust(first), *map(str.rjust, rest, widths)])} |" for name, *rest in cells)


def _text(typed: str) -> str:
    return re.sub(r"[\\|<*`\[]", r"\\\g<0>", " ".join(typed.split()))
