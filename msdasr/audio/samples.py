"""Audio in any common form, as float32 mono at 16 kHz. Formats are told by content, never by name."""

import io
import itertools
import math
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from msdasr.errors import MsdasrError
from msdasr.progress import log
from msdasr.storage import atomic

RATE = 16000
MIN_SECONDS = 0.05  # three frames, the least that one phone takes
MAX_SECONDS = 120.0
MIN_RATE, MAX_RATE = 4000, 384_000
MAX_CHANNELS = 64
MAX_OVERSHOOT = 0.5  # seconds by which a segment may end past its recording, as in Kaldi

_BLOCK = 1 << 17  # samples decoded at a time
_OPPOSED = 0.3  # the negative correlation past which a channel counts as inverted
_SNDFILE_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"fLaC", b"NIST", b"FORM")
# Only containers that hold their own audio: playlists and concat scripts would have FFmpeg open other files or URLs.
_FFMPEG_OPTIONS = {
    "format_whitelist": "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,amr,caf,asf,nistsphere,au,wv",
    "protocol_whitelist": "none",
}
_bandwidth_note = threading.Lock()  # taken for good by whoever gives the note

Blocks = Generator[tuple[np.ndarray, int]]  # mono samples and their rate


class AudioError(MsdasrError):
    """Audio that cannot be used. ``reason`` is the message without the clip's name."""

    def __init__(self, reason: str, name: str = "") -> None:
        super().__init__(reason, name)
        self.reason, self.name = reason, name

    def __str__(self) -> str:
        return f"{self.name or 'The audio'} {self.reason}"


def read_audio(source: Path | bytes, *, max_seconds: float = MAX_SECONDS) -> np.ndarray:
    """Read a whole clip from a file, or from a file's bytes."""
    with opened(source) as file:
        return read_stretch(file, 0.0, None, max_seconds)


def stream_audio(source: Path | bytes, *, block_seconds: float = 10.0) -> Iterator[np.ndarray]:
    """Read a recording of any length in constant memory. Every block but the last has ``block_seconds``."""
    size = max(1, round(block_seconds * RATE))
    with opened(source) as file, closing(_decode(file, 0.0)) as blocks:
        held, total = np.zeros(0, np.float32), 0
        for block in _resample(blocks):
            total += len(block)
            held = np.concatenate([held, np.clip(block, -1, 1)])
            while len(held) >= size:
                yield held[:size]
                held = held[size:]
        _check_length(total / RATE, math.inf)
        if len(held):
            yield held


def conform(samples: ArrayLike, rate: float = RATE, *, max_seconds: float = MAX_SECONDS) -> np.ndarray:
    """Bring a caller's array to our form. Integers count at their type's full scale; channels lie on either axis."""
    try:
        array = np.asarray(samples)
    except ValueError as error:
        raise AudioError("is not a rectangular array. Give every channel the same length.") from error
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise AudioError(f"must be numbers in one or two dimensions, not {array.dtype} of shape {array.shape}.")
    if array.ndim == 2 and array.shape[0] < array.shape[1]:
        array = array.T
    _check_format(rate, array.shape[1] if array.ndim == 2 else 1)
    _check_length(len(array) / rate if array.size else 0, max_seconds)
    if array.dtype == np.int64:  # what a list of Python integers becomes, so its range says nothing
        array = array / 32768
    return _join(_resample([(_mono(array), round(rate))]))


def wav_bytes(samples: np.ndarray, *, title: str = "", date: str = "", genre: str = "") -> bytes:
    """16-bit mono WAV at 16 kHz, with any of these tags that are given."""
    import soundfile

    wav = io.BytesIO()
    with soundfile.SoundFile(wav, "w", RATE, 1, "PCM_16", format="WAV") as file:
        for tag, value in {"title": title, "date": date, "genre": genre}.items():
            if value:
                setattr(file, tag, value)
        file.write(np.clip(np.rint(np.asarray(samples) * 32768), -32768, 32767).astype(np.int16))
    return wav.getvalue()


def write_wav(path: Path | BinaryIO, samples: np.ndarray) -> None:
    """Atomically to a path, or into an open file."""
    if isinstance(path, Path):
        with atomic(path, durable=False) as scratch:
            scratch.write_bytes(wav_bytes(samples))
    else:
        path.write(wav_bytes(samples))


@contextmanager
def opened(source: Path | bytes) -> Iterator[BinaryIO]:
    if isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
        return
    path = Path(source)
    try:
        if not path.is_file():
            raise AudioError("is not a file. Check the path." if path.exists() else "is missing. Check the path.")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise AudioError(f"cannot be read ({error.strerror}).", str(path)) from error
    except AudioError as error:
        raise AudioError(error.reason, str(path)) from error


def read_stretch(file: BinaryIO, start: float, end: float | None, max_seconds: float) -> np.ndarray:
    wanted = math.inf if end is None else end - start
    if end is not None:
        _check_length(wanted, max_seconds)
    kept, seconds = [], 0.0
    with closing(_decode(file, start)) as blocks:
        for block, rate in blocks:
            seconds += len(block) / rate
            if seconds >= wanted:
                kept.append((block[: len(block) - round((seconds - wanted) * rate)], rate))
                seconds = wanted
                break
            kept.append((block, rate))
            if seconds > max_seconds:
                break
    if (start and not seconds) or (end is not None and wanted - seconds > MAX_OVERSHOOT):
        raise AudioError(
            f"has a segment that runs past the end of its recording, to {end or start:g} s. Mend its times."
        )
    _check_length(seconds, max_seconds)
    return _join(_resample(kept))


def _decode(file: BinaryIO, start: float) -> Blocks:
    """libsndfile loads and seeks faster; FFmpeg knows more formats, and decodes Opus faster."""
    magic = file.read(4)
    if not magic:
        raise AudioError("is empty (0 bytes). Record or copy it again.")
    file.seek(0)
    if magic in _SNDFILE_MAGIC and (yield from _decode_sndfile(file, start)):
        return
    file.seek(0)
    yield from _decode_ffmpeg(file, start)


def _decode_sndfile(file: BinaryIO, start: float) -> Generator[tuple[np.ndarray, int], None, bool]:
    """Return False for what is FFmpeg's to read: an unknown codec, or a header that was written without a length."""
    import soundfile

    try:
        sound = soundfile.SoundFile(file, "r")
    except soundfile.SoundFileError:
        return False
    with sound:
        if not 0 < sound.frames < 1 << 62:
            return False
        _check_format(sound.samplerate, sound.channels)
        try:
            if start:
                sound.seek(min(round(start * sound.samplerate), sound.frames))
            while len(block := sound.read(_BLOCK, dtype="float32")):
                yield _mono(block), sound.samplerate
        except soundfile.SoundFileError as error:
            raise AudioError(f"is damaged ({error}). Record or copy it again.") from error
    return True


def _decode_ffmpeg(file: BinaryIO, start: float) -> Blocks:
    import av

    try:
        with av.open(file, "r", container_options=_FFMPEG_OPTIONS) as container:
            if not container.streams.audio:
                raise AudioError("has no sound track.")
            stream = container.streams.audio[0]
            if stream.codec_context is None:
                raise AudioError("uses a codec that cannot be read. Convert it to WAV.")
            stream.codec_context.thread_count = 1
            origin = float((stream.start_time or 0) * (stream.time_base or 0))
            if start > 1:  # land early, so that the decoder has settled by the start
                container.seek(int((origin + start - 1) * av.time_base))
            position = None if start > 1 else 0.0
            for (rate, channels, _), frames in itertools.groupby(
                container.decode(stream), lambda frame: (frame.sample_rate, frame.layout.nb_channels, frame.format.name)
            ):
                _check_format(rate, channels)
                first = next(frames)
                if position is None:
                    position = (first.time or 0.0) - origin
                for block in _gather(itertools.chain([first], frames), channels):
                    skip = max(0, round((start - position) * rate))
                    position += len(block) / rate
                    if skip < len(block):
                        yield _mono(block[skip:]), rate
    except (av.FFmpegError, EOFError, UnicodeDecodeError) as error:  # older PyAVs insist on tags in UTF-8
        raise AudioError("is not audio, or is damaged. Use WAV, FLAC, MP3, Ogg, M4A or WebM.") from error


def _gather(frames: Iterable, channels: int) -> Iterator[np.ndarray]:
    """Join a codec's short frames into blocks of shape (samples, channels)."""
    import av

    queue = av.AudioFifo()
    for frame in itertools.chain(frames, [None]):
        if frame is not None:
            frame.pts = None
            queue.write(frame)
        if (frame is None or queue.samples >= _BLOCK) and (joined := queue.read()) is not None:
            array = joined.to_ndarray()
            yield array.T if joined.format.is_planar else array.reshape(-1, channels)


def _mono(array: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        samples = array.astype(np.float32, copy=False)
        if array.dtype.kind in "iu":
            samples = samples / np.float32(2 ** (8 * array.itemsize - 1)) - np.float32(array.dtype.kind == "u")
        if samples.ndim == 2:
            samples = samples[:, 0] if samples.shape[1] == 1 else _mixed(samples)
    if not np.abs(samples).max(initial=0) < 1e30:  # beyond this the resampler would overflow
        raise AudioError("holds samples that are not finite. Export it again.")
    return np.ascontiguousarray(samples)


def _mixed(channels: np.ndarray) -> np.ndarray:
    """Their mean. A channel that a miswired cable has inverted is turned back, or it would cancel the others."""
    centred = (channels - channels.mean(axis=0)).astype(np.float64) if len(channels) else channels
    products = centred.T @ centred
    power = products.diagonal()
    loudest = int(power.argmax())
    signs = np.where(products[loudest] < -_OPPOSED * np.sqrt(power * power[loudest]), -1, 1)
    return (channels * (signs * signs[0]).astype(np.float32)).mean(axis=1)


def _resample(blocks: Iterable[tuple[np.ndarray, int]]) -> Iterator[np.ndarray]:
    for rate, run in itertools.groupby(blocks, lambda block: block[1]):
        if rate == RATE:
            yield from (block for block, _ in run)
            continue
        import soxr

        if rate < RATE and _bandwidth_note.acquire(blocking=False):
            log.warning(
                f"Audio sampled at {rate / 1000:g} kHz has no sound above {rate / 2000:g} kHz, where s and f differ."
                " That bandwidth costs accuracy: record at 16 kHz or more if you can."
            )
        resampler = soxr.ResampleStream(rate, RATE, 1)
        yield from (resampler.resample_chunk(block) for block, _ in run)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _join(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Float files may pass full scale; turning them down keeps what clipping would destroy."""
    samples = np.concatenate(list(blocks))
    peak = np.abs(samples).max()
    return samples / peak if peak > 1 else samples


def _check_format(rate: float, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"has a sample rate of {rate} Hz; the limits are {MIN_RATE} and {MAX_RATE}. Resample it.")
    if channels > MAX_CHANNELS:
        raise AudioError(f"has {channels} channels; the limit is {MAX_CHANNELS}. Export it as mono.")


def _check_length(seconds: float, max_seconds: float) -> None:
    if seconds <= 0:
        raise AudioError("holds no samples. Record it again.")
    if seconds < MIN_SECONDS:
        raise AudioError(
            f"is too short for a word: {seconds * 1000:.0f} ms, under {MIN_SECONDS * 1000:g}. Record it again."
        )
    if seconds > max_seconds + 1e-6:
        raise AudioError(f"is longer than the limit of {max_seconds:g} seconds. Cut it into utterances.")
