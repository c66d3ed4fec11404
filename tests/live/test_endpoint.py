import tracemalloc

import numpy as np
import pytest
from voices import dry, room

from msdasr.audio.activity import levels, sound_span
from msdasr.audio.augment import stretch
from msdasr.audio.samples import RATE, read_audio
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.live.endpoint import MAX_SECONDS, Endpointer, utterances


def scene(seconds, *starts, gain=1.0):
    """Room noise, with a word of about half a second at each start."""
    samples, word = room(seconds), dry("water")
    for start in starts:
        samples[int(start * RATE) :][: len(word)] += gain * word
    return samples


def spans(samples, wait=2.5, block=RATE):
    blocks = (samples[start : start + block] for start in range(0, len(samples), block))
    return [(found.start, found.end) for found in utterances(blocks, wait)]


def test_the_wait_decides_which_pauses_end_a_phrase():
    samples = scene(14, 1, 3.5, 10)
    assert np.allclose(spans(samples), [(0.6, 4.4), (9.6, 10.9)], atol=0.2)
    assert len(spans(samples, wait=1)) == 3
    assert len(spans(samples, wait=8)) == 1


@pytest.mark.parametrize("block", [131, 160, 100 * RATE])
def test_the_size_of_the_blocks_changes_nothing(block):
    samples = scene(9, 1, 6)
    assert spans(samples, block=block) == spans(samples)


def test_segments_hold_the_streams_own_samples():
    samples = scene(20, 15)
    (found,) = utterances([samples], 1)
    assert np.array_equal(found.samples, samples[round(found.start * RATE) : round(found.end * RATE)])


@pytest.mark.parametrize(
    "samples", [scene(4, 0), scene(4, 3.3), scene(4, 1, gain=0.05), 1e-2 * scene(4, 1), np.pad(dry("water"), RATE)]
)
def test_speech_is_found_at_either_end_and_at_any_level(samples):
    assert len(spans(samples)) == 1


def test_noise_clicks_and_a_fan_that_starts_are_no_speech():
    clicks = room(6)
    clicks[RATE::RATE] = 0.9
    for samples in (clicks, np.zeros(RATE), np.pad(room(5), (RATE, 0)), np.concatenate([room(5), 10 * room(30)])):
        assert spans(samples) == []


def test_speech_without_a_pause_is_cut_at_the_limit_and_none_is_lost():
    found = spans(scene(100, *np.arange(0, 99, 1.0)))
    assert len(found) > 1 and all(end - start <= MAX_SECONDS for start, end in found)
    assert sum(end - start for start, end in found) > 98


def test_stopping_by_hand_can_keep_what_seemed_quiet():
    endpointer = Endpointer(2)
    endpointer.feed(room(2))
    assert endpointer.finish() == []
    assert endpointer.finish(keep_quiet=True)[0].end == pytest.approx(2)


def test_memory_does_not_grow_while_nothing_is_said():
    block = room(10)
    tracemalloc.start()
    assert not list(utterances((block for _ in range(18)), 2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 18 * block.nbytes / 3


def test_real_dysarthric_speech_is_kept_whole(real_data):
    for path in sorted((real_data / "torgo" / "M02").glob("*.opus"))[:60]:
        samples = read_audio(path)
        level = levels(samples)
        voice = np.flatnonzero(level > level.max() - 12) / 100
        assert any(start <= voice[0] and voice[-1] <= end for start, end in spans(samples)), path.name


@pytest.mark.parametrize("seed", range(5))
def test_a_knock_does_not_end_an_utterance_before_the_word(seed):
    samples = scene(10, 5)
    samples[RATE:][: RATE * 15 // 100] += room(0.15, seed, 0.1) * np.exp(-np.linspace(0, seed, RATE * 15 // 100))
    assert np.allclose(spans(samples), [(4.6, 5.9)], atol=0.2)


def test_talk_across_the_room_does_not_keep_an_utterance_open(real_data):
    talk = np.concatenate([*map(read_audio, sorted((real_data / "librispeech").rglob("*.opus"))[-4:])])[: 24 * RATE]
    word = read_audio(real_data / "torgo" / "M03" / sorted((real_data / "torgo" / "M03").glob("*.opus"))[3].name)
    word = word[slice(*sound_span(word, margin=0.1))]
    samples = talk * (word.std() / talk.std() * 0.1)
    for start in 4, 11, 18:
        samples[start * RATE :][: len(word)] += word
    found = np.array(spans(samples))
    for start in 4, 11, 18:
        assert np.abs(found - (start - 0.3, start + len(word) / RATE + 0.3)).max(axis=1).min() < 0.4


@pytest.mark.parametrize("speaker", ["M02", "M05"])
def test_slow_sentences_that_fill_the_detectors_view_stay_whole(real_data, speaker):
    clips = [c for c in read_corpus(real_data / "torgo") if c.speaker == speaker and len(c.words) > 6][:4]
    for clip in clips:
        samples = load(clip)[: -RATE // 5]  # some end in a click
        samples = np.pad(stretch(samples, np.array([0, len(samples)]), np.array([2.0])), 3 * RATE)
        samples += room(len(samples) / RATE, level=samples.std() / 100)[: len(samples)]
        level = np.convolve(levels(samples), np.full(10, 0.1), "same")[10:-10]
        loud = (np.flatnonzero(level > level.max() - 12) + 10) / 100
        found = spans(samples, wait=3.5)
        assert any(start <= loud[0] and loud[-1] <= end for start, end in found), clip.id
