"""eSpeak NG, for pronunciations and synthetic speech. The library keeps global state, so one lock guards it."""

import _ctypes
import ctypes
import locale
import os
import re
import sys
import threading

import numpy as np

from msdasr.errors import MsdasrError, UnknownChoiceError

_SYNCHRONOUS, _DONT_EXIT, _UTF8, _IPA = 2, 0x8000, 1, 2
_RATE, _VOLUME, _PITCH, _RANGE, _WORD_GAP = 1, 2, 3, 4, 7
_SEPARATOR = "_"
_NOT_A_PHONE = re.compile(r"\([a-z-]+\)|[ˈˌ]|(?<=[aeiouyəɛɔœøɑ])-")  # language switches and marks of stress
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p)


class _Voice(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("languages", ctypes.c_char_p), ("identifier", ctypes.c_char_p))


def _for_fopen(path: str) -> bytes:
    """On Windows, C reads a path in the system's code page and not in UTF-8. A short name suits any code page."""
    if sys.platform != "win32":
        return os.fsencode(path)
    short = ctypes.create_unicode_buffer(path, 1 << 15)  # stays as it is on a disk that has no short names
    ctypes.windll.kernel32.GetShortPathNameW(path, short, len(short))
    return short.value.encode(locale.getencoding(), errors="replace")


class _Engine:
    def __init__(self) -> None:
        import espeakng_loader

        self.library = library = ctypes.CDLL(espeakng_loader.get_library_path())
        library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
        data = espeakng_loader.get_data_path()
        self.rate = library.espeak_Initialize(_SYNCHRONOUS, 1000, _for_fopen(data), _DONT_EXIT)
        if self.rate <= 0:
            raise MsdasrError(
                f"eSpeak NG could not load its data from {data}. Install msdasr under a short, plain path."
            )
        self.chunks: list[bytes] = []
        self.callback = _Callback(self._collect)
        library.espeak_SetSynthCallback(self.callback)
        library.espeak_ng_SetRandSeed(ctypes.c_long(1))
        self.voice = ""
        self.languages: dict[str, str] = {}

    def _collect(self, samples: int, count: int, _events: int) -> int:
        if samples and count > 0:
            self.chunks.append(ctypes.string_at(samples, 2 * count))
        return 0

    def select(self, voice: str) -> None:
        if voice == self.voice:
            return
        language, plus, variant = voice.partition("+")
        if not self.languages:
            for found in self.library.espeak_ListVoices(None):
                if not found:
                    break
                identifier = found.contents.identifier.decode()
                for name in (re.split(r"[/\\]", identifier)[-1], found.contents.languages[1:].decode()):
                    self.languages.setdefault(name.lower(), identifier)
        self.voice = ""
        name = self.languages.get(language.lower())
        if name is None or self.library.espeak_SetVoiceByName(f"{name}{plus}{variant}".encode()):
            raise UnknownChoiceError("eSpeak NG language", language, self.languages)
        self.voice = voice

    def unload(self) -> None:
        self.library.espeak_Terminate()
        if sys.platform == "win32":
            _ctypes.FreeLibrary(self.library._handle)
        else:
            _ctypes.dlclose(self.library._handle)


_lock = threading.RLock()
_engine: _Engine | None = None


def _ready(voice: str) -> _Engine:
    global _engine
    _engine = _engine or _Engine()
    _engine.select(voice)
    return _engine


def restart() -> None:
    """Forget all that was said. The synthesizer carries phase and flutter from one call to the next, so only the
    same calls in the same order after a restart give the same samples."""
    global _engine
    with _lock:
        if _engine:
            _engine.unload()
        _engine = None


def phonemes(text: str, language: str) -> tuple[str, ...]:
    """The phones of a text in IPA, without stress."""
    with _lock:
        library, clauses = _ready(language).library, []
        buffer = ctypes.create_string_buffer(text.encode())
        cursor = ctypes.c_void_p(ctypes.addressof(buffer))
        while cursor.value:
            clauses.append(library.espeak_TextToPhonemes(ctypes.byref(cursor), _UTF8, _IPA | ord(_SEPARATOR) << 8))
    spoken = b" ".join(filter(None, clauses)).decode(errors="ignore")
    return tuple(_NOT_A_PHONE.sub("", spoken).replace(_SEPARATOR, " ").split())


def speak(
    text: str, *, voice: str = "en-us", rate: int = 175, pitch: int = 50, pitch_range: int = 50, word_gap: int = 0
) -> np.ndarray:
    """Synthesize float32 at 16 kHz.

    ``voice`` is a language, perhaps with a variant: ``ko+f2``. ``rate`` is in words a minute, from 80 to 450;
    ``pitch`` and ``pitch_range`` go from 0 to 99; ``word_gap`` is in units of about 10 ms.
    """
    import soxr

    from msdasr.audio.samples import RATE

    data = text.encode()
    with _lock:
        engine = _ready(voice)
        for key, value in ((_RATE, rate), (_VOLUME, 70), (_PITCH, pitch), (_RANGE, pitch_range), (_WORD_GAP, word_gap)):
            engine.library.espeak_SetParameter(key, int(value), 0)
        engine.chunks.clear()
        if engine.library.espeak_Synth(data, ctypes.c_size_t(len(data) + 1), 0, 1, 0, _UTF8, None, None):
            raise MsdasrError(f"eSpeak NG could not say '{text}'.")
        samples = np.frombuffer(b"".join(engine.chunks), np.int16).astype(np.float32) / 32768
    return np.clip(soxr.resample(samples, engine.rate, RATE), -1, 1)
