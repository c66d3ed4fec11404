from msdasr.profiles.inputs import EVERYDAY
from msdasr.profiles.prompts import choose_prompts
from msdasr.text.lexicon import Lexicon
from msdasr.text.phrases import read_phrases

ENGLISH = Lexicon.english()


def test_new_sounds_come_before_repeated_ones():
    assert choose_prompts(["cats", "tacks", "moon"], ENGLISH, 2) == ["cats", "moon"]
    assert choose_prompts(["stacks", "moon"], ENGLISH, 1, recorded=["cats", "tacks"]) == ["moon"]


def test_no_phrase_comes_again_before_each_has_come():
    assert choose_prompts(["television", "oh"], ENGLISH, 5, recorded=["television"]) == ["oh", "television"]
    assert choose_prompts([], ENGLISH, 5) == []


def test_ten_everyday_prompts_hold_most_of_the_sounds_of_english():
    def phones(phrases):
        return {phone for ways in ENGLISH.lookup(" ".join(phrases).split()).values() for phone in ways[0]}

    phrases = read_phrases(EVERYDAY)
    assert len(phones(choose_prompts(phrases, ENGLISH, 10))) >= 32 > len(phones(phrases[:10]))
