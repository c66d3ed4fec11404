"""Where work runs: on this machine's threads, or on a Dask cluster, behind one ordered ``map``."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController, threadpool_limits

from msdasr.errors import MsdasrError

_worker = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_for_one_task() -> int:
    """How many threads a task may start: one inside a worker, since the other workers fill the other cores."""
    return 1 if hasattr(_worker, "limits") else cores()


def small_products() -> AbstractContextManager[object]:
    """Keep matrix products to one thread, where they are too small to gain from more. A worker's already are."""
    return nullcontext() if hasattr(_worker, "limits") else _libraries().limit(limits=1)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class Workers:
    """Maps a function over its arguments, in order, with only a few results waiting at any time."""

    def __init__(self, submit: Callable[..., Any], ahead: int) -> None:
        self._submit, self._ahead = submit, ahead

    def __call__[T](self, function: Callable[..., T], /, *arguments: Iterable[Any]) -> Iterator[T]:
        waiting: deque[Any] = deque()
        try:
            for values in zip(*arguments, strict=True):
                waiting.append(self._submit(function, *values))
                if len(waiting) > self._ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            for future in waiting:
                future.cancel()


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """``jobs`` threads (default: one a core), or the cluster at ``scheduler``.

    Matrix products keep to one thread each. That is faster beside our own threads, and it keeps their rounding,
    and so every result, the same at any number of jobs.
    """
    with threadpool_limits(1):
        if scheduler is None:
            jobs = jobs or cores()
            with ThreadPoolExecutor(jobs) as pool:
                yield Workers(lambda *call: pool.submit(_on_one_thread, *call), 2 * jobs)
            return
        try:
            from distributed import Client
        except ImportError as error:
            raise MsdasrError("--scheduler needs Dask. Install this package with its 'cluster' extra.") from error
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(1)
            threads = sum(client.nthreads().values())
            yield Workers(lambda *call: client.submit(_on_one_thread, *call, pure=False), 3 * threads)


def _on_one_thread[T](function: Callable[..., T], *values: Any) -> T:
    if not hasattr(_worker, "limits"):
        _worker.limits = threadpool_limits(1)
    return function(*values)
