from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msdasr.hmm.prefixes import extend


@given(st.integers(0, 1000), st.integers(1, 3), st.integers(1, 7))
def test_a_longer_prefix_scores_the_best_of_all_segmentations(seed, states, frames):
    rng = np.random.default_rng(seed)
    emissions, silence, ends = rng.normal(size=(frames, 4)), rng.normal(size=frames), rng.normal(size=frames + 1)
    pdfs = rng.integers(4, size=states)
    for end, score in enumerate(extend(ends, emissions, pdfs, silence)):
        ways = [
            ends[cuts[0]]
            + sum(emissions[a:b, pdf].sum() for pdf, (a, b) in zip(pdfs, pairwise(cuts), strict=True))
            + silence[cuts[-1] : end].sum()
            for cuts in combinations(range(end + 1), states + 1)
        ]
        assert score == pytest.approx(max(ways, default=-np.inf))
