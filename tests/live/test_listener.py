"""On a synthetic voice."""

import json

import numpy as np
import pytest
from voices import PHRASES, dry, enrolled, room, said, wav

from msdasr import MsdasrError, Recognizer
from msdasr.audio.samples import RATE
from msdasr.cli import main
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.recognition.eagerness import EAGERNESS

WAKE = "Hello computer"


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    made = enrolled(tmp_path_factory.mktemp("listener") / "profile")
    made.learn(WAKE, said(WAKE), listed=False)
    return made


def scene(*parts):
    """Texts, and the seconds between them."""
    samples = np.concatenate([0.8 * dry(p, 140) if isinstance(p, str) else np.zeros(int(p * RATE), "f") for p in parts])
    return samples + room(len(samples) / RATE)


def texts(profile, samples, **options):
    listener = Recognizer(profile=profile, reject=True).listener(**options)
    return [heard.result.text for heard in listener.hear([samples])]


@pytest.mark.parametrize("gap", [0.1, 1, 6])
def test_only_what_follows_the_wake_phrase_is_recognized(profile, gap):
    samples = scene(1, PHRASES[4], 4, WAKE, gap, PHRASES[3], 4, PHRASES[0], 4)
    assert texts(profile, samples, wake=WAKE) == [PHRASES[3]]
    assert {PHRASES[4], PHRASES[0]} <= set(texts(profile, samples))


def test_it_goes_back_to_sleep(profile):
    assert texts(profile, scene(1, WAKE, 12, PHRASES[3], 3), wake=WAKE) == []


def test_a_refusal_needs_no_second_wake_and_a_second_wake_does_no_harm(profile):
    assert texts(profile, scene(1, WAKE, 1, "yellow banana", 3, PHRASES[3], 3), wake=WAKE) == ["", PHRASES[3]]
    assert texts(profile, scene(1, WAKE, 3, WAKE, 1, PHRASES[3], 3), wake=WAKE) == [PHRASES[3]]


def test_a_phrase_that_leaves_no_doubt_is_answered_before_the_wait(tmp_path):
    profile = enrolled(tmp_path / "profile")
    samples = scene(1, "good morning", 0.9)

    def at_once(*phrases):
        listener = Recognizer(profile=profile, phrases=[*PHRASES, *phrases], reject=True).listener()
        return [heard.result.text for heard in listener.feed(samples)]

    assert at_once() == ["Good morning"]
    assert at_once("Good morning to you") == at_once("Good mourning to you") == []


def test_a_long_pause_within_a_phrase_does_not_cut_it(profile):
    assert texts(profile, scene(1, "I need", 1.8, "my glasses please", 3)) == [PHRASES[3]]


def test_the_command_line_wakes_too(profile, tmp_path, capsys):
    (tmp_path / "room.wav").write_bytes(wav(scene(1, PHRASES[4], 4, WAKE, 1, PHRASES[3], 3)))
    arguments = ["recognize", str(tmp_path / "room.wav"), "--profile", str(profile.folder), "--wake", WAKE]
    assert main([*arguments, "--split", "--json"]) == 0
    (row,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert row["text"] == PHRASES[3] and 6 < row["start"] < 9
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert main([*arguments[:-1], "👍", "--split"]) == 1


def test_only_my_voice_keeps_most_strangers_out(profile, real_data):
    recognizer = Recognizer(profile=profile, only_my_voice=True)
    assert [recognizer.recognize(said(text, 3)).text for text in PHRASES] == PHRASES
    strangers = [clip for clip in read_corpus(real_data / "speech-commands") if clip.speaker < "1" and clip.text][:20]
    assert sum(recognizer.recognize(load(clip)).status == "another voice" for clip in strangers) >= 14


def test_only_my_voice_needs_recordings():
    with pytest.raises(MsdasrError, match="5 recordings"):
        Recognizer("mfcc", only_my_voice=True)


def test_eagerness_moves_the_threshold_alone(profile):
    clips = [
        said(text, 3) + room(len(said(text, 3)) / RATE, 9, level) for text in PHRASES for level in (0.01, 0.05, 0.1)
    ]
    results = [[*map(Recognizer(profile=profile, reject=True, eagerness=name).recognize, clips)] for name in EAGERNESS]
    accepted = [sum(bool(result.text) for result in its) for its in results]
    assert accepted == sorted(accepted) and accepted[0] < accepted[-1]
    assert len({tuple(result.confidence for result in its) for its in results}) == 1
    with pytest.raises(MsdasrError, match="very-eager"):
        profile.configure(eagerness="keen")
