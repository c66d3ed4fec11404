"""Notes and progress. Both go through the ``msdasr`` logger, so a program that imports us stays quiet."""

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("msdasr")


def progress(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on standard error once the loop has run for a second, if the logger shows INFO."""
    from tqdm import tqdm

    return tqdm(
        items,
        desc=what,
        total=total,
        delay=1,
        leave=False,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        disable=not log.isEnabledFor(logging.INFO),
    )
