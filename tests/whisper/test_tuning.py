"""Tuning, on a small random model."""

import numpy as np
import pytest
from tiny_whisper import BANDS
from voices import said
from whisper_equations import random_adapter

from msdasr.errors import MsdasrError
from msdasr.whisper import tuning, variation
from msdasr.whisper.decoder import TokenTree, load_decoder
from msdasr.whisper.encoder import load_encoder
from msdasr.whisper.mel import log_mel, to_input, to_power
from msdasr.whisper.rows import Example, Vocabulary, pack

TAKES = [(said(text, take), text) for text in ("yes", "water") for take in range(4)]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(tuning, "RATE", 0.01)


def listen(folder, samples, adapter):
    return load_decoder(folder).listen(load_encoder(folder, (2,))(samples, adapter), adapter)


def test_packed_examples_have_the_losses_that_each_has_in_use(whisper):
    from msdasr.whisper.descent import example_losses

    (folder, weights), decoder = whisper, load_decoder(whisper[0])
    tokens, adapter, texts = decoder.tokens, random_adapter(weights)[0], ["water", "open the window", "no"]
    wanted = []
    for text in texts:
        written = tokens.encode(text)
        tree = TokenTree(decoder, listen(folder, said(text), adapter)._values)
        rows = np.exp(tree([written[:length] for length in range(len(written) + 1)]))
        cases = [row[[token, tokens.other_case(token)]].sum() for row, token in zip(rows, written, strict=False)]
        wanted.append(-np.log([*cases, rows[-1, tokens.end]]).sum())
    [row] = pack([Example(log_mel(said(text), BANDS), tokens.encode(text)) for text in texts], [384], tokens)
    network = tuning.load_network(folder, adapter, 1)
    np.testing.assert_allclose(example_losses(network, {}, [row], Vocabulary(tokens.end + 1, -1)), wanted, atol=0.3)


def test_tuning_teaches_the_takes_whatever_their_order(whisper):
    shares = []
    tuned = tuning.tune(whisper[0], None, TAKES, progress=shares.append)
    assert tuned.accepted
    assert tuned.loss_after < tuned.loss_before - 0.5
    assert shares == sorted(shares)
    assert shares[-1] == 1
    before, after = (listen(whisper[0], said("water", 9), a).score(["water"])[0] for a in (None, tuned.adapter))
    assert after > before + 1
    again = tuning.tune(whisper[0], None, TAKES[::-1])
    assert again.adapter.digest == tuned.adapter.digest
    assert sorted(len(TAKES) - 1 - place for place in again.held_out) == list(tuned.held_out)


def test_a_result_that_is_worse_leaves_the_start(whisper, monkeypatch):
    monkeypatch.setattr(tuning, "RATE", -0.01)
    start = random_adapter(whisper[1], rank=1)[0]
    tuned = tuning.tune(whisper[0], start, TAKES)
    assert (tuned.accepted, tuned.adapter) == (False, start)
    assert tuned.loss_after > tuned.loss_before


def test_tuning_stops_when_it_is_cancelled(whisper):
    shares = []
    with pytest.raises(tuning.Cancelled):
        tuning.tune(whisper[0], None, TAKES, progress=shares.append, cancelled=lambda: len(shares) > 2)
    assert shares[-1] < 0.5


def test_takes_that_are_too_long_or_have_no_words_do_not_count(whisper):
    with pytest.raises(MsdasrError, match=r"at least 5 takes .* there are 4"):
        tuning.tune(whisper[0], None, [*TAKES[:4], (said("no"), "?!"), (np.tile(said("no"), 40), "no")])


@pytest.mark.parametrize("below_db", [8, 22])
def test_talk_lies_as_far_below_the_take_as_asked(below_db):
    steady = np.full((BANDS, 120), 1e-8)
    steady[:, :50] = 1
    talk = variation.run_together([to_input(steady), to_input(steady[:, ::-1])])
    mixed = to_power(variation.with_talk(to_input(steady), talk, below_db, np.random.default_rng(0)))
    share = 10 ** (-below_db / 10)
    np.testing.assert_allclose(mixed[:, 50:110], share / (1 + share), rtol=1e-4)
    np.testing.assert_allclose(mixed[:, 110:], 1e-8, rtol=1e-4)
