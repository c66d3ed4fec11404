from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from small_speech import WORDS, say, small_speech

from msdasr.cli import main
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.errors import MsdasrError
from msdasr.recognition.sequences import SequenceDecoder
from msdasr.scoring.wer import score
from msdasr.text.arpa import read_arpa
from msdasr.text.kneser_ney import estimate


@pytest.fixture
def speech(tmp_path_factory):
    return small_speech(tmp_path_factory.getbasetemp())


def hears(decoder, text):
    return decoder.decode(decoder.model.analyse(say(text, np.random.default_rng(0)))).text


def test_a_loop_and_an_estimated_model_recognize_new_sentences(speech, tmp_path):
    assert main(["lm", str(speech.folder / "train"), "-o", str(tmp_path / "lm.gz")]) == 0
    utterances = read_corpus(speech.folder / "sentences")
    clips, said = [speech.model.analyse(load(u)) for u in utterances], {u.id: u.text for u in utterances}
    for decoder in (
        SequenceDecoder.from_loop(speech.model, WORDS),
        SequenceDecoder.from_arpa(speech.model, tmp_path / "lm.gz"),
    ):
        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(decoder.decode, clips))
        assert results == [decoder.decode(clip) for clip in clips]
        assert score(said, {key: result.text for key, result in zip(said, results, strict=True)}).total.wer < 10


def test_the_history_decides_between_words_that_sound_the_same(speech):
    decoder = SequenceDecoder.from_ngrams(speech.model, estimate([["open", "flour"], ["yellow", "flower"]] * 5))
    assert [hears(decoder, text) for text in ("open flower", "yellow flour")] == ["open flour", "yellow flower"]


def test_capitals_marks_and_joined_words(speech):
    sentences = [["KITCHEN_TABLE", "<UNK>", "WATER"], ["[NOISE]", "HELP", "."]]
    assert (
        hears(SequenceDecoder.from_ngrams(speech.model, estimate(sentences)), "kitchen table help")
        == "kitchen table help"
    )
    with pytest.raises(MsdasrError, match="only marks"):
        SequenceDecoder.from_ngrams(speech.model, estimate([["<unk>"]]))


@pytest.mark.parametrize("length", [100, 16000])
def test_silence_has_no_words(speech, length):
    clip = speech.model.analyse(np.zeros(length, np.float32))
    assert SequenceDecoder.from_loop(speech.model, WORDS).decode(clip).status == "no speech"


def test_lm_counts_text_adds_words_and_leaves_out_test_sentences(speech, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("Hello, there!\n\nWater.\n")
    (tmp_path / "more.txt").write_text("good night\n")
    options = ["-o", "lm", "--order", "2", "--exclude", str(speech.folder / "words")]
    assert main(["lm", "--text", "text.txt", "--words", "more.txt", *options]) == 0
    model = read_arpa(tmp_path / "lm")
    assert model.words == ("<s>", "</s>", "good", "hello", "night", "there")
    assert [len(table.grams) for table in model.tables] == [6, 3]
    assert main(["lm", str(speech.folder / "words"), *options]) == 1
    assert "no sentence to count" in capsys.readouterr().err
