from msdasr.corpus.read import read_corpus
from msdasr.profiles.inputs import EVERYDAY
from msdasr.profiles.prompts import SENTENCES, choose_prompts, teaching_prompts
from msdasr.text.lexicon import Lexicon
from msdasr.text.normalize import normalize
from msdasr.text.phrases import Phrase, Reader, read_phrases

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


def test_sentences_are_chosen_for_the_sounds_that_the_model_gets_wrong():
    def count(phone, wrong):
        errors = dict.fromkeys(ENGLISH.phones, 0.2) | {wrong: 0.9}
        prompts = teaching_prompts([], Reader(ENGLISH), 3, [], errors)
        words = ENGLISH.lookup(normalize(" ".join(prompt.text for prompt in prompts)).split())
        return sum(ways[0].count(phone) for ways in words.values())

    assert count("SH", "SH") > count("SH", "TH") and count("TH", "TH") > count("TH", "SH")


def test_past_ten_takes_sentences_alternate_with_unrecorded_phrases():
    phrases = [Phrase(text, id=text) for text in read_phrases(EVERYDAY)]
    prompts = teaching_prompts(phrases, Reader(ENGLISH), 14, [], {})
    assert [bool(prompt.id) for prompt in prompts] == [True] * 10 + [False, True] * 2


def test_no_sentence_shares_four_words_in_a_row_with_torgo(real_data):
    def runs(texts):
        return {tuple(words[at : at + 4]) for words in map(str.split, texts) for at in range(len(words) - 3)}

    assert not runs(read_phrases(SENTENCES)) & runs(clip.text for clip in read_corpus(real_data / "torgo"))
