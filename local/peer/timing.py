"""Interleaved runs and their medians."""

import resource
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

from msdasr.progress import log


def interleave(runs: int, sides: Mapping[str, Callable[[], object]]) -> dict[str, dict[str, Any]]:
    """Each side's wall and CPU seconds, those of its child processes included."""
    walls: dict[str, list[float]] = {name: [] for name in sides}
    cpus: dict[str, list[float]] = {name: [] for name in sides}
    for run in range(runs):
        for name, work in sides.items():
            wall, cpu = time.perf_counter(), _cpu()
            work()
            walls[name].append(time.perf_counter() - wall)
            cpus[name].append(_cpu() - cpu)
            if walls[name][-1] > 2:
                log.info(f"  run {run + 1} of {runs}, {name}: {walls[name][-1]:.1f} s")
    return {name: {"seconds": median(walls[name]), "cpu": median(cpus[name]), "runs": walls[name]} for name in sides}


def _cpu() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
