from dataclasses import replace

import numpy as np
import pytest
from small_speech import WORDS, say, small_speech

from msdasr import Recognizer
from msdasr.audio.augment import stretch
from msdasr.audio.samples import write_wav
from msdasr.cli import main
from msdasr.corpus.kaldi_dir import write_kaldi_dir
from msdasr.corpus.read import read_corpus
from msdasr.corpus.records import Utterance
from msdasr.recognition.enrollment import Take, enroll
from msdasr.recognition.model import Model
from msdasr.scoring.wer import score
from msdasr.settings import read_settings
from msdasr.training.choice import suited_conf
from msdasr.training.typical import train


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    return small_speech(tmp_path_factory.getbasetemp()).folder


@pytest.fixture(scope="module")
def model(speech, tmp_path_factory):
    """As `train` makes it from sentences, with no settings named."""
    path = tmp_path_factory.mktemp("sat") / "model"
    assert main(["train", str(speech / "train"), "-o", str(path)]) == 0
    return path


def test_a_new_voice_has_fewer_errors_once_its_other_clips_are_heard(speech, model, tmp_path, capsys):
    rng, said = np.random.default_rng(0), {}
    for number in range(20):
        said[key := f"new-{number:02d}"] = " ".join(rng.choice(WORDS, 4))
        write_wav(tmp_path / f"{key}.wav", say(said[key], rng, "f2"))
    write_kaldi_dir(
        [Utterance(key, tmp_path / f"{key}.wav", text, "new") for key, text in said.items()], tmp_path / "d"
    )

    def heard(*options):
        call = ["recognize", str(tmp_path / "d"), "--model", str(model), "--loop", str(speech / "words.txt")]
        assert main([*call, *options]) == 0
        return dict(line.partition(" ")[::2] for line in capsys.readouterr().out.splitlines())

    together, alone, recognizer = heard(), heard("--alone"), Recognizer(model, loop=WORDS)
    assert score(said, together).total.errors < 0.6 * score(said, alone).total.errors
    own = recognizer.for_speaker(sorted(tmp_path.glob("*.wav")))
    for its, texts in (own, together), (recognizer, alone):
        assert {key: its.recognize(tmp_path / f"{key}.wav").text for key in said} == texts


def test_sat_needs_speakers_and_ends_with_enrollment(speech, model, tmp_path):
    nameless = [replace(clip, speaker="") for clip in read_corpus(speech / "train")]
    assert train(nameless, read_settings("fluent"), map, tmp_path).hmm.canonical is None
    loaded = Model.load(model)
    take = Take("1", "water", loaded.analyse(say("water", np.random.default_rng(0))))
    assert loaded.hmm.canonical and enroll(loaded, [take]).model.hmm.canonical is None


def test_the_default_suits_words_and_slow_or_fluent_sentences(speech, tmp_path):
    sentences, rng = [clip for clip in read_corpus(speech / "train") if len(clip.words) > 2], np.random.default_rng(0)
    samples = say(sentences[0].text, rng)
    write_wav(tmp_path / "slow.wav", stretch(samples, np.array([0, len(samples)]), np.array([2.5])))
    corpora = sentences, read_corpus(speech / "words"), [replace(sentences[0], path=tmp_path / "slow.wav")]
    assert [*map(suited_conf, corpora)] == ["conf/fluent", "conf/mfcc", "conf/mfcc"]
