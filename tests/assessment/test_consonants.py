import json

import pytest
from voices import said

from msdasr.assessment.consonants import NOTHING, Consonant, confusions, transcribe
from msdasr.assessment.reference import TYPICAL as STORED
from msdasr.assessment.reference import identity, typical
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.models import load_models

TYPICAL = {("T", "T"): 700, ("T", "D"): 300, ("S", "S"): 995, ("S", "SH"): 5, ("K", "K"): 100}


@pytest.fixture(scope="module")
def model():
    return load_models("mfcc").baseline


def test_a_confusion_is_shown_only_where_it_beats_the_recognizers_own():
    def tries(prompted, heard, times):
        return [Consonant(prompted, heard, "sit")] * times + [Consonant(prompted, prompted, "tis")] * (10 - times)

    own = [*tries("T", "D", 4), *tries("S", "SH", 4), *tries("K", NOTHING, 1), *tries("Z", "S", 9)]
    assert confusions(own, TYPICAL) == [("S", "SH", 4, 10, "sit")]


def test_every_prompted_consonant_and_vowel_is_accounted_for_in_order(model):
    samples = said("switch off the television")
    consonants, vowels = transcribe(model, ["switch", "off", "the", "television"], model.analyse(samples))
    assert " ".join(consonant.prompted for consonant in consonants) == "S W CH F DH T L V ZH N"
    assert len(vowels) == 7 and 0.4 < vowels[0].start < vowels[-1].end < len(samples) / 16000 - 0.4


@pytest.mark.parametrize(("word", "pair", "error"), [("yes", "yet", ("T", "S")), ("no", "so", ("S", "N"))])
def test_a_real_word_under_a_minimal_pairs_text_shows_that_substitution(real_data, model, word, pair, error):
    words = [clip for clip in read_corpus(real_data / "speech-commands") if clip.text == word][:20]
    clips = [clip for clip in (model.analyse(load(word)) for word in words) if clip.has_speech]
    true, planted = ([c for clip in clips for c in transcribe(model, [text], clip)[0]] for text in (word, pair))
    assert sum(consonant.right for consonant in true) > 0.8 * len(true)
    assert confusions(planted, {(error[0], error[0]): 100})[0][:2] == error


def test_the_typical_figures_are_those_of_the_shipped_models(model):
    for key, stored in json.loads(STORED.read_bytes())["recognizers"].items():
        assert identity(load_models(stored["name"]).baseline) == key, "run local/build_typical.py"
    assert typical(model).consonants["S", "S"] > 50 and not typical(None).consonants
