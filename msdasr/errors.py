"""The errors that a user can cause and mend. The doors catch them in one place and show the message alone."""

import difflib
from collections.abc import Iterable


class MsdasrError(Exception):
    """Input that cannot be used. The message names the cause and a next step."""


class UnknownChoiceError(MsdasrError):
    """A name that is not among the valid ones."""

    def __init__(self, what: str, given: str, valid: Iterable[str]) -> None:
        choices = sorted(valid)
        nearest = difflib.get_close_matches(given, choices, n=1, cutoff=0.4)
        hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
        super().__init__(f"Unknown {what} '{given}'.{hint} Valid: {', '.join(choices)}.")
