import io
import logging
import pickle
import socket
import struct
import sys
import threading
import wave

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from msdasr.audio import samples as audio
from msdasr.audio.samples import RATE, AudioError, conform, read_audio, stream_audio, write_wav
from msdasr.corpus.loading import load, load_each
from msdasr.corpus.records import Utterance


def sweep(rate=RATE, seconds=1.0):
    """A rising tone, known in closed form at any rate, that matches itself at one lag only."""
    t = np.arange(round(rate * seconds)) / rate
    return 0.5 * np.sin(2 * np.pi * (200 * t + 600 * t**2 / seconds)) * np.sin(np.pi * t / seconds)


def wav(samples, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, **{"format": "WAV"} | options)
    return file.getvalue()


def encoded(container, codec, rate, layout="mono", seconds=1.0):
    if container == "mp3":
        return wav(np.stack([sweep(rate, seconds)] * 2, axis=1), rate, format="MP3")
    file, channels = io.BytesIO(), 1 + (layout == "stereo")
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout)
        samples = np.tile(sweep(rate, seconds).astype(np.float32), (channels, 1))
        for start in range(0, samples.shape[1], 4096):
            frame = av.AudioFrame.from_ndarray(samples[:, start : start + 4096].copy(), format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, start
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()


def assert_close(samples, expected, tolerance):
    assert samples.dtype == np.float32
    assert -0.005 < (len(samples) - len(expected)) / RATE < 0.07  # lossy codecs trim or pad their last frame
    assert np.std(samples[: len(expected)] - expected[: len(samples)]) < tolerance * np.std(expected)


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000, 96000])
@pytest.mark.parametrize(
    "form", ["WAV PCM_16", "WAVEX PCM_24", "WAV FLOAT", "RF64 PCM_32", "FLAC PCM_16", "NIST PCM_16", "AIFF PCM_16"]
)
def test_lossless_forms_give_the_same_samples(form, rate):
    container, subtype = form.split()
    stereo = np.stack([1.5 * sweep(rate), 0.5 * sweep(rate)], axis=1)
    assert_close(read_audio(wav(stereo, rate, format=container, subtype=subtype)), sweep(), 0.002)


LOSSY = [
    ("webm", "libopus", 48000, "mono"),
    ("ogg", "libopus", 48000, "stereo"),
    ("mp3", "mp3", 44100, "stereo"),
    ("ipod", "aac", 44100, "mono"),
]


@pytest.mark.parametrize("form", LOSSY)
def test_lossy_forms_are_read_by_content(form, tmp_path):
    path = tmp_path / "TAKE é.WAV"
    path.write_bytes(encoded(*form))
    assert_close(read_audio(path), sweep(), 0.15)


def test_vorbis():
    assert_close(read_audio(wav(sweep(44100), 44100, format="OGG")), sweep(), 0.15)


def test_tags_in_another_encoding_do_not_matter():
    data = encoded(*LOSSY[1])
    tagged = b"ID3\3\0\0\0\0\0\x0f" + b"TIT2\0\0\0\5\0\0\3caf\xe9"
    assert len(read_audio(tagged + data)) == RATE


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_placeholder_length_and_extra_chunks(length):
    plain, size = wav(sweep()), struct.pack("<I", length)
    extra = b"JUNK\4\0\0\0\0\0\0\0" + b"LIST\4\0\0\0INFO"
    piped = b"RIFF" + size + plain[8:36] + extra + b"data" + size + plain[44:]
    np.testing.assert_array_equal(read_audio(piped), read_audio(plain))


def test_one_note_on_bandwidth(monkeypatch, caplog):
    monkeypatch.setattr(audio, "_bandwidth_note", threading.Lock())
    with caplog.at_level(logging.INFO):
        read_audio(wav(sweep(44100), 44100))
        assert not caplog.messages
        for _ in range(3):
            read_audio(wav(sweep(8000), 8000, subtype="ULAW"))
    assert len(caplog.messages) == 1 and "8 kHz" in caplog.text


def test_all_unusable_clips_come_with_reasons(tmp_path):
    cases = {
        "0 bytes": b"",
        "no samples": wav(np.zeros(0)),
        "too short": wav(np.ones(100) / 2),
        "not audio": b"shopping list\n" * 50,
        "not finite": wav(np.full(RATE, np.nan), subtype="FLOAT"),
        "sample rate of 1 Hz": wav(np.zeros(100), 1),
        "limit of 120 seconds": wav(np.zeros(121 * RATE), format="FLAC"),
        "missing": None,
    }
    for number, data in enumerate(cases.values()):
        if data is not None:
            (tmp_path / f"{number}.wav").write_bytes(data)
    clips = [Utterance(f"u{number}", tmp_path / f"{number}.wav") for number in range(len(cases))]
    for reason, (clip, error) in zip(cases, load_each(clips), strict=True):
        assert reason in error.reason and clip.id in str(pickle.loads(pickle.dumps(error)))


def test_playlists_open_no_other_file_or_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.wav").write_bytes(wav(sweep()))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        lists = {
            "a.ffconcat": "ffconcat version 1.0\nfile private.wav\n",
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(AudioError, match="not audio"):
                read_audio(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


SAMPLES = [wav(sweep()), wav(sweep(), format="FLAC"), *(encoded(*form) for form in LOSSY)]


@pytest.mark.parametrize("which", range(len(SAMPLES)))
@given(st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=4), st.floats(0, 1.5))
def test_damage_gives_finite_samples_or_a_reason(which, edits, share):
    data = bytearray(SAMPLES[which])
    for at, value in edits:
        data[at] = value
    try:
        samples = read_audio(bytes(data[: int(share * len(data))]))
    except AudioError:
        return
    assert np.abs(samples).max() <= 1


def test_segments(tmp_path):
    path = tmp_path / "a.wav"
    path.write_bytes(wav(sweep(seconds=12)))
    whole = read_audio(path)
    for start, end in [(0, 0.5), (1.25, 11.5), (11, 12.005), (11, None)]:
        expected = whole[int(start * RATE) : end and int(end * RATE)]
        np.testing.assert_array_equal(load(Utterance("u", path, start=start, end=end)), expected)
    for start, end in [(11, 15), (20, 21), (20, None)]:
        with pytest.raises(AudioError, match=r"far_one.*past the end"):
            load(Utterance("far_one", path, start=start, end=end))


@pytest.mark.parametrize("form", LOSSY)
def test_segments_of_compressed_files_start_within_two_milliseconds(form, tmp_path):
    path = tmp_path / "a"
    path.write_bytes(encoded(*form, seconds=5))
    part = load(Utterance("u", path, start=2.5, end=3.0))
    assert abs(len(part) - RATE // 2) <= 1
    assert abs(np.correlate(sweep(seconds=5)[2 * RATE :], part).argmax() - RATE // 2) <= 32


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_pipes(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(sweep()))
    assert_close(load(Utterance("u", tmp_path, command=f"cat '{tmp_path}/a.wav'")), sweep(), 0.001)
    with pytest.raises(AudioError, match=r"status 3.*oops"):
        load(Utterance("u", tmp_path, command="echo oops >&2; exit 3"))


def test_a_stream_joins_up_to_the_whole():
    data = wav(sweep(44100, 10), 44100)
    blocks = list(stream_audio(data, block_seconds=3))
    assert [len(block) for block in blocks] == [3 * RATE] * 3 + [RATE]
    assert_close(np.concatenate(blocks), sweep(seconds=10), 0.001)


def test_arrays_of_any_type_and_layout():
    x = sweep(48000)
    pcm = (x * 32768).astype(np.int16)
    for array in (x, pcm, pcm.tolist(), (x * 2**31).astype(np.int32), np.stack([x, x]), np.stack([pcm, pcm], 1)):
        assert_close(conform(array, 48000), sweep(), 0.001)
    assert_close(conform(np.rint(x * 128 + 128).astype(np.uint8), 48000), sweep(), 0.02)
    assert_close(conform(sweep() * 32768, RATE), sweep() / np.abs(sweep()).max(), 0.001)
    for bad in ([], [np.inf] * RATE, ["a"] * RATE, np.zeros((2, 2, RATE)), [[0, 1], [0]]):
        with pytest.raises(AudioError):
            conform(bad, RATE)


def test_written_wav_is_plain_pcm(tmp_path):
    write_wav(tmp_path / "new" / "a.wav", np.array([0, 0.5, -1, 2]))
    with wave.open(str(tmp_path / "new" / "a.wav")) as file:
        assert file.getframerate() == RATE
        assert struct.unpack("<4h", file.readframes(9)) == (0, 16384, -32768, 32767)
