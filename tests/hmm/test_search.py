from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy.special import logsumexp
from scipy.stats import norm
from toy_graphs import DIM, PHONES, pdfs_of, phone_paths, random_graph, random_model

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.grammars import phrase_list, transcript
from msdasr.hmm.graph import GraphBuilder, expand
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import Emissions, search
from msdasr.hmm.topology import STATES
from msdasr.hmm.tree import Tree


def brute_force(model, graph, frames):
    """The best (score, labels, pdf of each frame) into each final state, best first."""
    gmms, count = model.gmms, len(frames)
    parts = norm.logpdf(frames[:, None], gmms.means, np.sqrt(gmms.variances)).sum(axis=2) + np.log(gmms.weights)
    scores, best = logsumexp(parts.reshape(count, -1, 2), axis=2), {}
    for phones, labels, weight, state in phone_paths(graph, count // STATES):
        pdfs = np.array(pdfs_of(model.tree, phones), int)
        for cuts in combinations(range(1, count), len(pdfs) - 1) if phones else ():
            lengths, loops = np.diff([0, *cuts, count]), model.self_loops[pdfs]
            path = np.repeat(pdfs, lengths)
            moves = np.sum((lengths - 1) * np.log(loops) + np.log(1 - loops))
            found = weight + moves + scores[np.arange(count), path].sum(), labels, path.tolist()
            best[state] = max(found, best.get(state, found))
    return sorted(best.values(), reverse=True)


@pytest.mark.parametrize("seed", range(15))
def test_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    model, graph, frames = random_model(rng), random_graph(rng), rng.normal(size=(10, DIM))
    expected = brute_force(model, graph, frames)
    plain, traced = (search(model, expand(graph, model.tree), frames, trace_states=trace) for trace in (False, True))
    assert expected
    assert plain.scores == pytest.approx([score for score, _, _ in expected], abs=2e-3)
    for rank, (_, labels, pdfs) in enumerate(expected):
        assert tuple(plain.labels(rank)[0]) == tuple(traced.labels(rank)[0]) == labels
        assert traced.alignment(rank).pdfs.tolist() == pdfs


def test_agrees_with_hmmlearn_over_a_long_clip():
    """A loop of three phones. hmmlearn has no final states, so it gets one more state and one frame that ends there."""
    rng, tree, phones = np.random.default_rng(0), Tree.monophone(len(PHONES)), (0, 1, 5)
    size, chance = tree.num_pdfs, 1 / (len(phones) + 1)
    means, variances, loops = (
        rng.normal(size=(size, DIM)),
        rng.uniform(0.5, 2, (size, DIM)),
        rng.uniform(0.3, 0.8, size),
    )
    builder = GraphBuilder()
    for phone in phones:
        builder.arc(0, phone, to=0, weight=np.log(chance))
    model = AcousticModel(PHONES, tree, Gmms.single(means, variances), loops)
    frames = rng.normal(size=(5000, DIM))
    ours = search(model, expand(builder.build([0]), tree), frames, trace_states=True)

    oracle, far = GaussianHMM(size + 1), np.full((1, DIM), 100.0)
    oracle.means_, oracle.covars_ = np.vstack([means, far]), np.vstack([variances, np.ones(DIM)])
    oracle.startprob_ = np.where(np.arange(size + 1) % STATES == 0, chance, 0.0)
    oracle.transmat_ = np.diag([*loops, 1.0])
    for state, loop in enumerate(loops):
        oracle.transmat_[state] += (1 - loop) * (
            np.eye(size + 1)[state + 1] if (state + 1) % STATES else oracle.startprob_
        )
    score, states = oracle.decode(np.vstack([frames, far]))
    assert ours.alignment().pdfs.tolist() == states[:-1].tolist()
    assert ours.scores[0] == pytest.approx(score - np.log(chance) - DIM * norm.logpdf(0), abs=0.05)


@pytest.fixture(scope="module")
def said():
    """A model, a graph of 200 phrases, and clips that are drawn from the states of the first five."""
    rng = np.random.default_rng(0)
    model = random_model(rng)
    words = list({PHONES.encode(rng.choice(PHONES.names, 10)): None for _ in range(200)})
    clips = [np.repeat(model.gmms.means[2 * np.array(pdfs_of(model.tree, word))], 4, axis=0) for word in words[:5]]
    return model, expand(phrase_list([[(word,)] for word in words]), model.tree), clips


@pytest.mark.parametrize("limit", [{"beam": 12.0}, {"beam": 1000.0, "max_active": 60}])
def test_pruning_drops_poor_paths_and_keeps_the_best(said, limit):
    model, graph, clips = said
    for clip in clips:
        whole, pruned = search(model, graph, clip), search(model, graph, clip, **limit)
        assert len(pruned) < len(whole) / 2
        assert pruned.last_labels()[0] == whole.last_labels()[0]
        assert pruned.scores[0] == pytest.approx(whole.scores[0], abs=1e-3)


def test_threads_and_earlier_clips_change_nothing(said):
    model, graph, clips = said

    def scores(clip):
        return search(model, graph, clip, beam=30.0).scores.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scores, clips * 8)) == [scores(clip) for clip in clips[::-1]][::-1] * 8


@pytest.mark.parametrize("copies", [1, 10])
def test_searches_that_share_emissions_score_as_alone(said, copies):
    """Ten copies have more blocks of frames than are kept."""
    model, graph, clips = said
    clip = np.tile(clips[0], (copies, 1))
    shared = Emissions.of(model, clip)
    for beam in 12.0, 1000.0, 30.0:
        alone = search(model, graph, clip, beam=beam).scores.tolist()
        assert alone
        assert search(model, graph, clip, beam=beam, emissions=shared).scores.tolist() == alone


def test_a_cycle_without_a_phone_is_an_error_and_no_hang(said):
    builder = GraphBuilder()
    builder.arc(0, to=0)
    graph = expand(builder.build([builder.arc(0, 1)]), said[0].tree)
    with pytest.raises(ValueError, match="cycle"):
        search(said[0], graph, said[2][0])


def test_a_clip_that_no_path_in_the_beam_fits_is_tried_again(said):
    model = said[0]
    graph = expand(transcript([(PHONES.encode("abab"),)]), model.tree)
    silence = np.repeat(model.gmms.means[:1], 40, axis=0)
    assert set(search(model, graph, silence, beam=0.01, trace_states=True).alignment().units // STATES) >= {1, 7, 3, 6}


@pytest.mark.parametrize("length", [29, 30, 45])
def test_a_bounded_search_finds_a_phrase_that_ends_in_time_without_trying_all(said, length):
    """Silence fits these frames best, and each phrase takes 30."""
    model, graph, _ = said
    silence = np.repeat(model.gmms.means[:1], length, axis=0)
    whole, bounded = search(model, graph, silence), search(model, graph, silence, beam=2.0, max_active=20)
    assert len(whole) > 150 if length >= 30 else not len(whole)
    assert bool(len(bounded)) == (length >= 30)
    assert len(bounded) <= 20
    best = dict(zip(whole.last_labels(), whole.scores, strict=True))
    assert all(score <= best[label] + 1e-3 for label, score in zip(bounded.last_labels(), bounded.scores, strict=True))


def test_an_unfinished_path_is_kept_where_none_ends(said):
    model, words = said[0], [(PHONES.encode(word),) for word in ("abab", "bb", "abababab")]
    graph = expand(transcript(words), model.tree)
    pdfs = np.array(pdfs_of(model.tree, words[0][0] + words[1][0]))
    frames = np.repeat(model.gmms.means[2 * pdfs], 2, axis=0)  # too few for the last word
    assert not len(search(model, graph, frames))
    assert search(model, graph, frames, unfinished=True).labels()[0][:2].tolist() == [0, 1]
    whole = search(*said[:2], said[2][0])
    assert search(*said[:2], said[2][0], unfinished=True).scores.tolist() == whole.scores.tolist()


@pytest.mark.parametrize("length", [0, 11])
def test_a_clip_that_is_too_short_has_no_path(said, length):
    graph = expand(transcript([(PHONES.encode("abab"),)]), said[0].tree)
    paths = search(said[0], graph, np.zeros((length, DIM)), beam=10.0, trace_states=True)
    assert not len(paths)
    assert paths.alignment().pdfs.tolist() == [-1] * length
