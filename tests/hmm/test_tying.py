import itertools
import os
import subprocess
import sys

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from msdasr.hmm.discriminant import lda, scatter
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Shard
from msdasr.hmm.stats import class_stats
from msdasr.hmm.topology import STATES, PhoneSet, contexts
from msdasr.hmm.tying import grow_tree


def test_the_tree_finds_a_planted_context_effect():
    """Phones c and d sound alike, and the first state of a changes after either."""
    rng, phones = np.random.default_rng(0), PhoneSet(tuple("abcd"))
    a, b, c, d = (phones.encode([name])[0] for name in "abcd")
    sounds = {0: 0, a: 5, b: 10, c: 20, d: 21}
    triphones = np.array(
        [(x, y * STATES + s, z) for x, y, z in itertools.product(sounds, repeat=3) for s in range(STATES)]
    )
    changed = (triphones[:, 1] == a * STATES) & np.isin(triphones[:, 0], [c, d])
    means = np.array([sounds[unit // STATES] for unit in triphones[:, 1]]) + 3 * changed
    classes = np.repeat(np.arange(len(triphones)), 30)
    stats = class_stats(means[classes, None] + rng.normal(size=(len(classes), 2)), classes, len(triphones))
    tree = grow_tree(triphones, stats, len(phones), 5 * STATES + 1, np.full(2, 0.01))
    pdfs = tree.pdfs(*triphones.T)
    assert tree.num_pdfs == 5 * STATES + 1
    assert len(set(pdfs[changed])) == 1
    assert pdfs[changed][0] not in pdfs[~changed]


def test_context_crosses_words_but_not_clips():
    units = np.array([3, 4, 5, 5, 6, 7, 8, 9, 10, 11])
    left, right = contexts(units, np.array([0, 7, 10]))
    assert left.tolist() == [0, 0, 0, 0, 1, 1, 1, 0, 0, 0]
    assert right.tolist() == [2, 2, 2, 2, 0, 0, 0, 0, 0, 0]


def test_lda_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    classes = rng.integers(5, size=3000)
    frames = ((rng.normal(0, 2, (5, 6))[classes] + rng.normal(size=(3000, 6))) @ rng.normal(size=(6, 6))).astype("f")
    stats = scatter(5, 0, np.inf, Shard.of(np.split(frames, 100), []), Alignment(classes, classes + STATES))
    matrix, offset = lda(stats, 3, shrinkage=0.0)
    ours = frames @ matrix + offset
    theirs = LinearDiscriminantAnalysis(n_components=3).fit(frames, classes).transform(frames)
    assert all(abs(np.corrcoef(x, y)[0, 1]) > 0.999 for x, y in zip(ours.T, theirs.T, strict=True))
    np.testing.assert_allclose(stats.through(matrix, offset).products, ours.T @ ours, rtol=1e-3, atol=0.5)


def test_a_split_gains_the_same_when_just_compiled_and_from_the_cache(tmp_path):
    """Or the first model after an install could never be repeated."""
    program = """
import numpy as np
from msdasr.hmm.tying import _best_question
rng = np.random.default_rng(0)
for _ in range(20):
    frames, answers, asked = rng.normal(size=(200, 50, 39)), rng.integers(4, size=(200, 3)), rng.random((20, 8)) < 0.5
    moments = np.hstack([np.full((200, 1), 50.0), frames.sum(axis=1), (frames**2).sum(axis=1)])
    print(_best_question(moments, answers, np.arange(200), asked, 10, np.full(39, 0.01)))
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, cached = (subprocess.check_output([sys.executable, "-c", program], env=env, text=True) for _ in range(2))
    assert compiled == cached and len(set(cached.splitlines())) == 20
