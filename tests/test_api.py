import io
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile
import soxr
from voices import PHRASES, dry, enrolled, room, said, wav

import msdasr
from msdasr import MsdasrError, Profile, Recognizer

PHRASE = "I need my glasses, please"


@pytest.fixture(scope="module")
def recognizer(tmp_path_factory):
    return Recognizer(profile=enrolled(tmp_path_factory.mktemp("api") / "ann").folder)


def by_soundfile(samples, rate, channels=1, **form):
    file = io.BytesIO()
    soundfile.write(file, np.tile(soxr.resample(samples, 16000, rate)[:, None], channels), rate, **form)
    return file.getvalue()


def by_ffmpeg(samples, container, codec):
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(soxr.resample(samples, 16000, 48000)[None], format="flt", layout="mono")
        frame.sample_rate = 48000
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


FORMS = {
    "24-bit stereo": lambda x: by_soundfile(x, 44100, 2, format="WAVEX", subtype="PCM_24"),
    "float": lambda x: by_soundfile(x, 96000, format="WAV", subtype="FLOAT"),
    "flac": lambda x: by_soundfile(x, 48000, format="FLAC"),
    "mp3": lambda x: by_soundfile(x, 44100, format="MP3"),
    "telephone": lambda x: by_soundfile(x, 8000, format="WAV"),
    "m4a": lambda x: by_ffmpeg(x, "ipod", "aac"),
    "webm": lambda x: by_ffmpeg(x, "webm", "libopus"),
    "one channel inverted": lambda x: np.stack([x, -x]),
    "30 dB quieter": lambda x: x * 10**-1.5,
    "digital zeros": lambda x: np.pad(x, 32000),
    "integers": lambda x: (x * 32767).astype(np.int16),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_phrase_gives_it_as_typed(recognizer, form):
    result = recognizer.recognize(FORMS[form](said(PHRASE, 2)))
    assert (result.text, result.status, result.alternatives[0].text) == (PHRASE, "recognized", PHRASE)


def test_paths_and_arrays_at_any_rate_agree(recognizer, tmp_path):
    (tmp_path / "a b é.WAV").write_bytes(wav(said("Call Mum!", 3)))
    assert recognizer.recognize(str(tmp_path / "a b é.WAV")).text == "Call Mum!"
    assert recognizer.recognize(soxr.resample(said("Call Mum!", 3), 16000, 48000), rate=48000).text == "Call Mum!"


def test_slow_speech_with_long_pauses(recognizer):
    words = [part for word in ("O", "Open", "the", "window") for part in (dry(word, 80), np.zeros(32000, np.float32))]
    samples = np.concatenate(words)
    assert recognizer.recognize(samples + room(len(samples) / 16000)).text == "Open the window"


@pytest.mark.parametrize("samples", [np.zeros(16000), room(1)])
def test_silence_is_no_word(recognizer, samples):
    assert recognizer.recognize(samples) == msdasr.Result("", "no speech")


def test_a_recognizer_follows_its_profile(tmp_path):
    profile = enrolled(tmp_path / "ann")
    recognizer = Recognizer(profile=tmp_path / "ann")
    profile.add_phrases(["Where is Zorblat's room 42?"])
    profile.remove_phrases(PHRASES)
    assert recognizer.recognize(said("Where is Zorblat's room 42?")).text == "Where is Zorblat's room 42?"
    before = recognizer.model
    profile.learn("Good morning", said("Good morning", 5))
    assert recognizer.model is not before


def test_phrases_that_sound_alike_are_named(caplog):
    Recognizer("mfcc", phrases=["Two", "yes", "too"])
    assert "Two = too" in caplog.text


def test_a_loop_hears_a_sign_by_its_readings():
    assert Recognizer("mfcc", loop=["/", "water"]).recognize(said("slash")).text == "/"


def test_wrong_calls_are_explained(recognizer, tmp_path):
    for options, message in [
        ({"model": "mfcc", "profile": recognizer.profile}, "not both"),
        ({"model": "mfcc", "phrases": PHRASES, "loop": PHRASES}, "only one"),
        ({"model": "mfcc", "loop": PHRASES, "reject": True}, "no confidence"),
        ({"model": "mfcc", "phrases": []}, "no words"),
        ({"model": "mfc"}, "Did you mean 'mfcc'"),
        ({"profile": tmp_path}, "no profile"),
        ({"profile": Profile.create(tmp_path / "new", model="mfcc")}, "no phrases"),
    ]:
        with pytest.raises(MsdasrError, match=message):
            Recognizer(**options)


def test_help_and_import_load_no_numerical_library():
    code = "import atexit, sys, msdasr.cli; atexit.register(lambda: print(*sys.modules)); msdasr.cli.main(['--help'])"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "msdasr.cli.serve" in printed
    assert not {"numpy", "fastapi"} & set(printed)
