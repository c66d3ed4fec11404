"""The converted decoder, with its cache and memory, against Whisper's equations on a full window."""

import numpy as np
import pytest
from tiny_whisper import BANDS
from voices import said
from whisper_equations import decode, encode, random_adapter

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.whisper.adapter import Adapter
from msdasr.whisper.decoder import MAX_FRAMES, load_decoder
from msdasr.whisper.encoder import load_encoder
from msdasr.whisper.mel import log_mel


@pytest.fixture(scope="module")
def clip(whisper):
    """What the decoder hears with an adapter, and the oracle's log-probabilities after each of some tokens."""
    folder, weights = whisper
    adapter, merged = random_adapter(weights)
    # The memories are made without an adapter, so this one leaves the frames' keys and values alone.
    kept = [name for name in weights if name.startswith("encoder") or "_attn.k" in name or "_attn.v" in name]
    merged |= {name: weights[name] for name in kept}
    adapter = Adapter({k: v for k, v in adapter.arrays.items() if k[0] == "d" and ".k_" not in k and ".v_" not in k})
    word, decoder = said("water"), load_decoder(folder)
    full, tokens = encode(weights, log_mel(word, BANDS, 30 * RATE - len(word))), decoder.tokens

    def oracle(text):
        return decode(merged, full, tokens.prompt + text, tokens.end + 1)[len(tokens.prompt) - 1 :]

    return decoder.listen(load_encoder(folder, (1, 2))(word), adapter), tokens, oracle


def test_a_word_scores_the_sum_over_its_cases_and_endings(clip):
    heard, tokens, oracle = clip

    def probability(form):
        text = tokens.encode(form)
        rows = np.exp(oracle(text))
        return rows[range(len(text)), text].prod() * rows[-1, [*tokens.stops, tokens.end]].sum()

    words = ["water", "window", "waters", "zebra"]
    wanted = [np.log(probability(word) + probability(word.title())) for word in words]
    np.testing.assert_allclose(heard.score(words), wanted, atol=0.3)


def test_a_score_depends_on_neither_the_writing_nor_the_other_texts(clip):
    heard, texts = clip[0], ["I need my glasses please", "i NEED my glasses, please!", "Open the window"]
    first, second, third = heard.score(texts)
    assert first == second != third
    assert heard.score([*(f"call {n} <|endoftext|>" for n in range(40)), texts[2]])[-1] == pytest.approx(third, abs=0.3)
    assert len(heard.score([])) == 0
    assert np.isfinite(heard.score(["", "?", "水 " * 500])).all()


def test_the_search_gives_each_text_its_own_probability(clip):
    heard, tokens, oracle = clip

    class ThreeWords:
        def prefix(self, words):
            return 0.0

        def whole(self, words):
            return 0.0 if len(words) == 3 else -np.inf

    found = heard.search(guide=ThreeWords(), favoured=["call mum please"])
    plain = [(h, text) for h in found for text in [tokens.encode(h.text)] if len(text) == 3]
    assert plain
    for hypothesis, text in plain:
        assert hypothesis.log_probability == pytest.approx(oracle(text)[range(4), [*text, tokens.end]].sum(), abs=0.3)


def test_more_than_one_window_is_refused(whisper):
    with pytest.raises(MsdasrError, match="at most 30 s"):
        load_decoder(whisper[0]).listen(np.zeros((MAX_FRAMES + 1, 64)))
