"""What a server logs. Its log may be kept where others can read it, so it never holds a user's words."""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from msdasr.progress import log

notices = log.getChild("server")  # for messages that hold nothing of a profile
notices.setLevel(logging.INFO)


@contextmanager
def without_words() -> Iterator[None]:
    """The package's notes name words, and so may an exception's message. Only where it was raised is logged."""

    def withhold(record: logging.LogRecord) -> bool:
        if record.exc_info and record.exc_info[1]:
            record.msg, record.args, record.exc_info = _where(record.exc_info[1]), (), None
        return True

    loggers = [logging.getLogger(name) for name in ("uvicorn.error", "asyncio")]
    level, hook = log.level, threading.excepthook
    log.setLevel(logging.CRITICAL)
    threading.excepthook = lambda fault: print(_where(fault.exc_value or Exception()), file=sys.stderr)
    for logger in loggers:
        logger.addFilter(withhold)
    try:
        yield
    finally:
        log.setLevel(level)
        threading.excepthook = hook
        for logger in loggers:
            logger.removeFilter(withhold)


def _where(error: BaseException) -> str:
    calls = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{calls}{type(error).__name__}"
