import math

import numpy as np
import pytest
import scipy.stats

from msdasr.assessment.estimates import Estimate, Reading, change


def estimate(values, prompts=None, **options):
    return Estimate([Reading(v, 1, p) for v, p in zip(values, prompts or [""] * len(values), strict=True)], **options)


def test_intervals_are_students_and_wilsons():
    values = [3.0, 4.5, 4.0, 6.0]
    assert estimate(values).interval[1:] == pytest.approx(scipy.stats.ttest_1samp(values, 0).confidence_interval())
    wilson = scipy.stats.binomtest(12, 12).proportion_ci(method="wilson")
    assert estimate([100.0] * 12, share=True).interval == pytest.approx((100, 100 * wilson.low, 100), abs=0.01)
    assert math.isnan(estimate([3.0]).interval.low)


def test_a_rate_is_that_of_the_whole():
    assert Estimate([Reading(10 / 2, 2), Reading(2 / 4, 4)]).value == pytest.approx(12 / 6)


def test_shared_prompts_are_paired_and_others_left_out():
    before, now = [2.0, 4.0, 6.0], [1.5, 3.4, 5.5]
    difference, paired = change(estimate(before, "abc"), estimate([*now, 50.0], "abcd"))
    assert paired == 3 and difference.high < 0
    assert difference[1:] == pytest.approx(scipy.stats.ttest_rel(now, before).confidence_interval())


@pytest.mark.parametrize("prompts", [None, "abcde"])
def test_change_is_seldom_claimed_where_there_is_none_and_mostly_where_there_is(prompts):
    rng = np.random.default_rng(0)

    def claimed(shift):
        pairs = [[estimate(rng.normal(mean, size=5), prompts) for mean in (0, shift)] for _ in range(200)]
        return np.mean([not found.low <= 0 <= found.high for found, _ in (change(*pair) for pair in pairs)])

    assert claimed(0) < 0.09 and claimed(3) > 0.75
