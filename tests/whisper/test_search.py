"""The beam search, on decoders whose probabilities are written out."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msdasr.whisper.search import LETTERS_A_SECOND, beam_search
from msdasr.whisper.tokens import Tokens


@pytest.fixture(scope="module")
def tokens(whisper):
    return Tokens(whisper[0])


def speaking(tokens, texts):
    """A decoder that gives each of ``texts`` its probability."""

    def following(prefixes):
        rows = np.full((len(prefixes), tokens.end + 1), 1e-30)
        for row, prefix in zip(rows, prefixes, strict=True):
            for text, probability in texts.items():
                path = (*tokens.encode(text), tokens.end)
                if path[: len(prefix)] == prefix:
                    row[path[len(prefix)]] += probability
        return np.log(rows / rows.sum(axis=1, keepdims=True))

    return following


def best(tokens, texts, seconds=5, **options):
    return beam_search(speaking(tokens, texts), tokens, seconds, **{"beam": 5, "margin": 20} | options)


@given(st.integers(0, 1000))
def test_a_wide_beam_finds_the_likeliest_texts_in_order(tokens, seed):
    texts = [" ".join(words) for n in range(4) for words in product(["yes", "no", "water"], repeat=n)]
    chances = dict(zip(texts, np.random.default_rng(seed).dirichlet(np.ones(len(texts))), strict=True))
    found = best(tokens, chances, beam=27)[:5]
    assert [h.text for h in found] == sorted(texts, key=chances.get, reverse=True)[:5]
    np.testing.assert_allclose([np.exp(h.log_probability) for h in found], [chances[h.text] for h in found])


def test_writings_of_one_text_count_once_and_each_word_has_its_probability(tokens):
    found = best(tokens, {"Call Mum, please.": 0.4, "Call mum please": 0.2, "Call my mum.": 0.3, "(no)": 0.1})
    assert [h.text for h in found] == ["Call Mum, please.", "Call my mum."]
    assert [word.text for word in found[0].words] == ["Call", "Mum,", "please."]
    np.testing.assert_allclose([word.probability for word in found[0].words], [0.9, 2 / 3, 1])


@pytest.mark.parametrize("unit", ["no", "call mum", "open the window,"])
def test_a_loop_is_never_given(tokens, unit):
    found = best(tokens, {" ".join([unit] * 12): 0.99, f"{unit} {unit} yes": 0.01}, seconds=20)
    assert found[0].text == f"{unit} {unit} yes"


def test_no_text_is_longer_than_the_clip_can_hold(tokens):
    texts = {"switch off the television please": 0.9, "yes": 0.1}
    assert best(tokens, texts, seconds=2)[0].text.startswith("switch")
    assert best(tokens, texts, seconds=1)[0].text == "yes"
    assert all(len(h.text) <= LETTERS_A_SECOND for h in best(tokens, texts, seconds=1, margin=np.inf))


def test_a_favoured_name_wins_a_close_call_but_only_whole(tokens):
    texts = {"call mum": 0.6, "call Zoë": 0.39, "call Ann": 1e-7}
    assert best(tokens, texts)[0].text == best(tokens, texts, favoured=["Ann", "Zo", "Zoë Ball"])[0].text == "call mum"
    assert best(tokens, {"call mum": 0.7, "call Zoë": 0.3}, favoured=["Zoë"])[0].text == "call Zoë"


def test_a_guide_steers_the_search_and_is_asked_in_order(tokens):
    asked = [()]

    class AllMustBeExplained:
        def prefix(self, words):
            assert words not in asked and words[:-1] in asked
            asked.append(words)
            return -50.0 * (words[0] == "no")

        def whole(self, words):
            assert words[:-1] in asked
            return -50.0 * (words[:1] == ("no",)) - 10.0 * abs(len(words) - 3)

    texts = {"window": 0.4, "no no water": 0.3, "no yes water": 0.25, "open the window": 0.05}
    [first, *_] = best(tokens, texts, beam=3, guide=AllMustBeExplained())
    assert (first.text, first.score) == ("open the window", pytest.approx(np.log(0.05)))


def test_in_one_sentence_any_full_stop_ends_the_text(tokens):
    found = best(tokens, {"Water.": 0.3, "Water! Yes.": 0.2, "Water": 0.1, "No": 0.4}, one_sentence=True)
    assert [(h.text, round(np.exp(h.log_probability), 6)) for h in found] == [("Water", 0.6), ("No", 0.4)]
