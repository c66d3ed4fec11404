"""From one reading for each recording to a value with its 95% interval, and to the change between two visits."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.stats

LEAST_PAIRS = 3
_Z = 1.96


class Reading(NamedTuple):
    """A rate weighs as its time, and a share as its count, so that the weighted mean is that of the whole."""

    value: float
    weight: float = 1.0
    prompt: str = ""


class Interval(NamedTuple):
    """The limits are NaN where the recordings are too few to give any."""

    value: float
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True)
class Estimate:
    readings: Sequence[Reading]
    thirds: Sequence[Reading] = ()  # of the same recordings, where those are too few to show their spread
    share: bool = False  # a percentage of things counted
    positive: bool = False  # it cannot be under 0
    least_error: float = 0.0  # of the method itself, as a part of the value

    @property
    def value(self) -> float:
        return _mean(self.readings)

    @property
    def weight(self) -> float:
        return sum(reading.weight for reading in self.readings)

    @property
    def interval(self) -> Interval:
        """Student's t over recordings. For a share it is no narrower than Wilson's, which is never of zero width."""
        margin = self._margin
        if not self.share:
            margin = float(np.fmax(margin, self.least_error * self.value)) if self.least_error else margin
            low = float(np.maximum(self.value - margin, 0 if self.positive else -np.inf))
            return Interval(self.value, low, self.value + margin)
        low, high = _wilson(self.value / 100, self.weight)
        margin = margin if len(self.readings) >= LEAST_PAIRS else 0  # the spread of two says next to nothing
        low, high = np.fmin(100 * low, self.value - margin), np.fmax(100 * high, self.value + margin)
        return Interval(self.value, max(0.0, float(low)), min(100.0, float(high)))

    @property
    def _margin(self) -> float:
        readings = self.thirds if len(self.thirds) > len(self.readings) else self.readings
        if len(readings) < 2:
            return math.nan
        values, weights = np.array([reading[:2] for reading in readings]).T
        residuals = weights * (values - _mean(readings)) / weights.sum()
        error = math.sqrt(residuals @ residuals * len(values) / (len(values) - 1))
        return error * float(scipy.stats.t.ppf(0.975, len(values) - 1))


def change(before: Estimate, now: Estimate) -> tuple[Interval, int]:
    """The difference, and the number of prompts that it is paired on.

    Where the visits share prompts, only those are compared, since other words alone would move most measures.
    Otherwise the two intervals combine as in Newcombe's method.
    """
    earlier, later = _by_prompt(before), _by_prompt(now)
    if len(shared := sorted(earlier.keys() & later.keys())) < LEAST_PAIRS:
        (old, old_low, old_high), (new, new_low, new_high) = before.interval, now.interval
        down, up = math.hypot(new - new_low, old_high - old), math.hypot(new_high - new, old - old_low)
        return Interval(new - old, new - old - down, new - old + up), 0
    pairs = [(earlier[prompt], later[prompt]) for prompt in shared]
    paired = Estimate([Reading(new.value - old.value, min(old.weight, new.weight)) for old, new in pairs])
    # A count that did not move in a few trials has not been shown to be steady.
    margin = max(paired._margin, 100 * _wilson(0, paired.weight)[1] if now.share else 0)
    return Interval(paired.value, paired.value - margin, paired.value + margin), len(shared)


def _by_prompt(estimate: Estimate) -> dict[str, Reading]:
    found = defaultdict(list)
    for reading in estimate.readings:
        found[reading.prompt].append(reading)
    return {prompt: Reading(_mean(own), sum(r.weight for r in own)) for prompt, own in found.items() if prompt}


def _mean(readings: Sequence[Reading]) -> float:
    return float(np.average([reading.value for reading in readings], weights=[reading.weight for reading in readings]))


def _wilson(share: float, count: float) -> tuple[float, float]:
    centre = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * math.sqrt(max(0, share * (1 - share)) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return centre - half, centre + half
