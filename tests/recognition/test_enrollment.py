from dataclasses import replace

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from small_speech import WORDS, small_speech, with_hmm
from voices import room, said

from msdasr.audio.augment import stretch
from msdasr.audio.samples import RATE, read_audio
from msdasr.cli import main
from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import transcript
from msdasr.hmm.shards import align_clip
from msdasr.hmm.topology import STATES
from msdasr.models import load_models
from msdasr.profiles.profile import Profile
from msdasr.recognition.enrollment import Take, enroll
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.settings import read_settings


@pytest.fixture(scope="module")
def model():
    return load_models("mfcc").baseline


def takes(model, spoken, texts=None, take=0):
    return [
        Take(str(i), text, model.analyse(said(word, take)))
        for i, (word, text) in enumerate(zip(spoken, texts or spoken, strict=True))
    ]


def errors(model, words):
    decoder = PhraseDecoder(model, WORDS)
    return sum(decoder.decode(model.analyse(said(word, take))).text != word for word in words for take in (1, 2))


def test_one_word_or_fifty_copies_of_it_give_a_simpler_transform(model):
    one = enroll(model, takes(model, ["water"]))
    fifty = enroll(model, [replace(take, id=str(i)) for i, take in enumerate(takes(model, ["water"]) * 50)])
    assert one.form == fifty.form != "full"
    np.testing.assert_array_equal(one.model.hmm.acoustic.gmms.means, fifty.model.hmm.acoustic.gmms.means)
    assert enroll(model, takes(model, WORDS[:10])).form == "full"


@pytest.fixture(scope="module")
def many(model, tmp_path_factory):
    """More takes than are ranked together, with five of a phrase that needs templates, and the voice that they give."""
    some = takes(model, WORDS) + [
        Take(f"odd{take}", "physiotherapy", model.analyse(said("banana split", take))) for take in range(5)
    ]
    return some, saved(enroll(model, some), tmp_path_factory.mktemp("many"))


def saved(enrollment, folder):
    assert len(enrollment.model.scorer("templates").templates) >= 3
    enrollment.model.save(folder / "voice")
    return (folder / "voice").read_bytes(), enrollment.suspects


@settings(max_examples=5)
@given(st.permutations(range(len(WORDS) + 5)))
def test_the_order_of_the_takes_does_not_matter(model, many, tmp_path_factory, order):
    some, voice = many
    assert saved(enroll(model, [some[i] for i in order]), tmp_path_factory.mktemp("order")) == voice


def test_a_phrase_is_heard_by_any_of_its_readings_and_they_do_not_compete(model):
    clip, others = model.analyse(said("window")), {word: [word] for word in WORDS[:5]}
    one, two = (
        PhraseDecoder(model, others | {"key": its}).decode(clip) for its in (["window"], ["table", "windo", "window"])
    )
    assert one.text == two.text == "key"
    assert two.confidence == pytest.approx(one.confidence, abs=0.05)
    assert [other.text for other in two.alternatives].count("key") == 1


@pytest.fixture(scope="module")
def matched(tmp_path_factory):
    """A model of such synthetic voices, so that a test of enrollment has a wide margin."""
    return small_speech(tmp_path_factory.getbasetemp()).model


def test_shuffled_transcripts_are_named_and_do_no_harm(matched):
    model = matched
    spoken, others = WORDS[:10], WORDS[10:]
    assert not enroll(model, takes(model, spoken)).suspects
    shuffled = enroll(model, takes(model, spoken, [*spoken[3:], *spoken[:3]]))
    assert len(shuffled.suspects) >= 5
    assert errors(shuffled.model, others) <= errors(model, others)


def test_a_phrase_that_sounds_nothing_like_its_spelling_works_once_recorded(model, tmp_path):
    spoken = [*WORDS[:9], "banana split"]
    enroll(model, takes(model, spoken, [*WORDS[:9], "physiotherapy"])).model.save(tmp_path / "voice")
    voice, again = load_models(tmp_path / "voice").baseline, model.analyse(said("banana split", 2))
    phrases = [*WORDS, "physiotherapy", "banana spoon", "banana splits"]
    assert PhraseDecoder(voice, phrases).decode(again, reject=True).text == "physiotherapy"
    assert PhraseDecoder(replace(voice, scorers=voice.scorers[:1]), phrases).decode(again).text != "physiotherapy"


def test_a_known_change_of_the_means_is_recovered_through_the_command_line(tmp_path_factory, tmp_path):
    """The model is moved by an affine map instead of the speaker, so the truth is where it came from."""
    speech, rng = small_speech(tmp_path_factory.getbasetemp()), np.random.default_rng(0)
    true, spoken = (
        speech.model.hmm.acoustic,
        ~speech.model.hmm.acoustic.silent_pdfs[speech.model.hmm.acoustic.gmms.owners],
    )
    spread, dim = np.sqrt(true.gmms.variances.mean(axis=0)), true.gmms.dim
    moved = (
        true.gmms.means / spread @ (np.eye(dim) + rng.normal(0, 0.06, (dim, dim))) + rng.normal(0, 0.4, dim)
    ) * spread
    gmms = replace(true.gmms, means=np.where(spoken[:, None], moved, true.gmms.means))
    policy = replace(read_settings("paper").speaker, leaves=1, tau=np.inf)
    with_hmm(speech.model, policy=policy, acoustic=replace(true, gmms=gmms)).save(tmp_path / "moved")
    assert (
        main(["adapt", str(speech.folder / "train"), "-o", str(tmp_path / "p"), "--model", str(tmp_path / "moved")])
        == 0
    )
    before, after = (
        np.mean(((g.means - true.gmms.means) / spread)[spoken] ** 2)
        for g in (gmms, Profile(tmp_path / "p").model.hmm.acoustic.gmms)
    )
    assert after < before / 20


def slow(samples):
    return stretch(samples, np.array([0, len(samples)]), np.array([3.0]))


def test_slow_words_with_long_pauses_and_a_repeated_syllable_align(model):
    pieces = [slow(said(text)[RATE // 2 : -RATE // 2]) for text in ("wa", "water", "music", "doctor")]
    gaps = [room(seconds) for seconds in (0.5, 0.5, 2, 2)]
    samples = np.concatenate([part for pair in zip(gaps, pieces, strict=True) for part in pair])
    ends = np.cumsum([len(gap) + len(piece) for gap, piece in zip(gaps, pieces, strict=True)]) / 160
    clip = model.analyse(samples)
    words = model.spell_out(["water music doctor"])["water music doctor"]
    units = align_clip(
        model.hmm.acoustic, transcript(words, model.hmm.disfluency), model.hmm.projected(clip), 100
    ).units
    for word, piece, end in zip(words, pieces[1:], ends[1:], strict=True):
        last_phone = np.flatnonzero(np.isin(units // STATES, [way[-1] for way in word])) + clip.start * 100
        assert ((last_phone > end - len(piece) / 160) & (last_phone < end)).any()
    assert units[int(ends[1] + 100 - clip.start * 100)] < STATES


def test_a_word_said_twice_is_not_taken_for_a_longer_phrase(model):
    clip, phrases = (
        model.analyse(np.concatenate([said("water"), said("water", 1)])),
        ["water", "water walker", "doctor"],
    )
    voice = enroll(model, takes(model, WORDS[:10])).model
    fluent = with_hmm(voice, decoding=replace(voice.hmm.decoding, restart_cost=np.inf))
    assert [PhraseDecoder(m, phrases).decode(clip).text for m in (voice, fluent)] == ["water", "water walker"]


def test_alternatives_are_ranked_and_other_words_are_rejected(model):
    decoder = PhraseDecoder(enroll(model, takes(model, WORDS[:10])).model, WORDS[:10])
    result = decoder.decode(model.analyse(said("music", 1)), reject=True)
    chances = [other.confidence for other in result.alternatives]
    assert (result.text, len(chances)) == ("music", 5)
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) <= 1
    assert sum(bool(decoder.decode(model.analyse(said(word)), reject=True).text) for word in WORDS[10:]) <= 2


def test_the_channel_correction_brings_two_microphones_together(model):
    voice, word = enroll(model, takes(model, WORDS[:10])).model, said("kitchen window")
    clips = [voice.hmm.front_end.frames(samples) for samples in (word, lfilter([1, 0.6], [1, -0.6], word).astype("f"))]
    speech = clips[0][:, 0] > 0
    corrected = [voice.hmm.corrected(Clip({voice.hmm.front_end.name: frames})) for frames in clips]
    before, after = (np.linalg.norm((a - b)[speech].mean(axis=0)) for a, b in (clips, corrected))
    assert after < 0.9 * before


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [("a.wav", "pcm_s24le", 96000, "stereo"), ("a.wav", "pcm_f32le", 44100, "mono"),
     ("a.flac", "flac", 48000, "stereo"), ("a.mp3", "mp3", 44100, "stereo"), ("a.ogg", "libopus", 48000, "mono"),
     ("a.m4a", "aac", 44100, "stereo"), ("a.wav", "pcm_mulaw", 8000, "mono")],
)  # fmt: skip
def test_every_format_gives_the_same_word(model, tmp_path, name, codec, rate, layout):
    decoder = PhraseDecoder(enroll(model, takes(model, WORDS[:10])).model, WORDS)
    frame = av.AudioFrame.from_ndarray(said("yellow", 1)[None].astype("f"), format="flt", layout="mono")
    frame.sample_rate = RATE
    with av.open(str(tmp_path / name), "w") as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        file.mux([*stream.encode(frame), *stream.encode(None)])
    assert decoder.decode(model.analyse(read_audio(tmp_path / name))).text == "yellow"
