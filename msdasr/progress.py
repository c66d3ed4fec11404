"""Notes and progress. Both go through the ``msdasr`` logger, so a program that imports us stays quiet."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

log = logging.getLogger("msdasr")


def progress[T](items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on standard error once the loop has run for a second, if the logger shows INFO."""
    return _bar(items, what, total)


@contextmanager
def ticks(what: str, total: int) -> Iterator[Callable[[], None]]:
    """The same bar, moved on by calling what this yields."""
    with _bar(None, what, total) as bar:
        yield bar.update


@contextmanager
def share_done(what: str) -> Iterator[Callable[[float], None]]:
    """The same bar, set by calling what this yields with a share from 0 to 1."""
    with _bar(None, what, 100) as bar:
        yield lambda share: bar.update(int(100 * share) - bar.n)


def _bar[T](items: Iterable[T] | None, what: str, total: int | None) -> Any:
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
