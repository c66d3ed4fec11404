"""Word lists: one word or phrase a line."""

from pathlib import Path

from msdasr.problems import InputError, Problem
from msdasr.text.files import MAX_LINES, numbered_lines, read_text
from msdasr.text.normalize import normalize

MAX_PHRASES = 50_000
MAX_CHARACTERS = 500  # in one phrase


def read_phrases(path: Path) -> list[str]:
    return parse_phrases(read_text(Path(path), max_lines=MAX_LINES), name=str(path))


def parse_phrases(text: str, *, name: str = "word list") -> list[str]:
    """The distinct normalized phrases, in the order given. A line that starts with ``# `` is a comment."""
    phrases: dict[str, None] = {}
    for number, line in numbered_lines(text):
        if line.startswith("# "):
            continue
        if len(line) > MAX_CHARACTERS:
            message = f"is over the limit of {MAX_CHARACTERS} characters. Put one word or phrase on each line."
            raise InputError(Problem(f"{name}:{number}", message))
        if phrase := normalize(line):
            phrases[phrase] = None
        if len(phrases) > MAX_PHRASES:
            raise InputError(Problem(name, f"is over the limit of {MAX_PHRASES:,} phrases. Shorten it."))
    if not phrases:
        raise InputError(Problem(name, "holds no words. Put one word or phrase on each line."))
    return list(phrases)
