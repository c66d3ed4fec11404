from collections import defaultdict

import numpy as np
import pytest

from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.experiment.demo import synthesize_demo
from msdasr.experiment.demo_words import WORDS
from msdasr.experiment.splits import make_tasks
from msdasr.text import espeak
from msdasr.text.lexicon import load_lexicon, sound_alikes


@pytest.mark.parametrize(("language", "lexicon"), [("en", "cmudict"), ("ko", "espeak:ko")])
def test_the_demo_is_a_graded_corpus_with_both_tasks(tmp_path, language, lexicon):
    typical, corpus = synthesize_demo(tmp_path, language=language, size=0.1)
    clips = read_corpus(corpus, need=["text", "speaker", "severity"])
    assert {clip.columns["synthetic"] for clip in clips + read_corpus(typical)} == {"yes"}
    lengths = defaultdict(list)
    for clip in clips:
        lengths[clip.severity].append(len(load(clip)))
    assert np.mean(lengths["control"]) < np.mean(lengths["mild"]) < np.mean(lengths["severe"])
    tasks = make_tasks(corpus, clips)
    assert list(tasks.words) == list(tasks.commands) == ["M01", "M02", "S01", "S02"]
    assert sound_alikes(WORDS[language][1], load_lexicon(lexicon)) == []


def test_the_seed_alone_fixes_the_audio(tmp_path):
    def audio(name, seed):
        espeak.speak("whatever was said before " + name)
        synthesize_demo(tmp_path / name, seed=seed, size=0.05)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.wav"))]

    assert audio("first", 0) == audio("second", 0) != audio("third", 1)
