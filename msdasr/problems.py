"""What is wrong with a user's input, gathered so that one pass reports all of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from msdasr.errors import MsdasrError

SHOWN = 20


@dataclass(frozen=True)
class Problem:
    where: str  # a file, or file:line
    message: str  # the cause, then the remedy

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


class InputError(MsdasrError):
    """One or more problems in a user's files."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:SHOWN]]
        if len(self.problems) > SHOWN:
            lines.append(f"and {len(self.problems) - SHOWN} more.")
        return lines[0] if len(lines) == 1 else "\n  ".join([f"{len(self.problems)} problems:", *lines])


def listing(names: Sequence[str], limit: int = SHOWN) -> str:
    """Names for a message, cut short where there are many."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
