"""A synthetic corpus, so that every stage can run with no recordings. Its results say nothing about real speakers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import fft

from msdasr.audio.samples import RATE, write_wav
from msdasr.corpus.table import write_table
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.experiment.demo_words import WORDS
from msdasr.progress import progress
from msdasr.text import espeak

# eSpeak NG's variants. No voice of the corpus is heard in the typical speech.
_TYPICAL_VOICES = "m1 f1 m2 f2 m4 f3 Andy f4 Gene linda f5 Lee aunty Mario Andrea Michael Alicia anika paul john"
_CORPUS_VOICES = "m7 Annie m3 steph2 m6 belinda quincy steph3 m5 steph travis Denis"  # all of one natural pace
# Each severity with its degree of impairment, from 0 to 1.
_CONTROLS = (("control", 0.0),) * 4
_MILD = (("mild", 0.2), ("mild", 0.35), ("mild", 0.25), ("mild", 0.3))
_MILD_TO_SEVERE = (("moderate", 0.65), ("severe", 1.0), ("moderate", 0.75), ("moderate", 0.85))
_FIRST_SESSION, _LATER_SESSION = 104, 30  # words
_TYPICAL_CLIPS = 34  # for each voice
_WINDOW, _HOP = 512, 128


@dataclass(frozen=True)
class _Speaker:
    name: str
    voice: str
    rate: float  # words a minute
    pitch: float
    severity: str = "control"
    impairment: float = 0.0


def synthesize_demo(folder: Path, *, language: str = "en", seed: int = 0, size: float = 1.0) -> tuple[Path, Path]:
    """Write typical speech and a corpus with severity levels, each a folder with ``utterances.tsv``.

    A ``size`` below 1 shrinks the vocabulary, the sessions and the number of speakers. The lexicon that fits is
    ``cmudict`` for English and ``espeak:ko`` for Korean.
    """
    if language not in WORDS:
        raise UnknownChoiceError("demo language", language, WORDS)
    if not 0 < size <= 1:
        raise MsdasrError(f"The demo's size must be above 0 and at most 1, not {size}.")
    accent, all_words = WORDS[language]
    random = np.random.default_rng(seed)

    def scaled(full: int, least: int) -> int:
        return max(least, round(full * size))

    def speaker(name: str, variant: str, severity: str = "control", impairment: float = 0.0) -> _Speaker:
        rate = random.uniform(145, 185) - 80 * impairment
        return _Speaker(name, f"{accent}+{variant}", rate, random.uniform(35, 65), severity, impairment)

    words = [str(word) for word in random.permutation(all_words)[: scaled(len(all_words), 12)]]
    scripts = {}
    voices = _TYPICAL_VOICES.split()
    for number, variant in enumerate(voices[: scaled(len(voices), 6)], 1):
        lengths = random.integers(1, 5, scaled(_TYPICAL_CLIPS, 10))
        phrases = [" ".join(random.choice(words, length, replace=False)) for length in lengths]
        scripts[speaker(f"T{number:02d}", variant)] = [phrases]
    _record(folder / "typical", scripts, None, random)

    scripts, variants = {}, iter(_CORPUS_VOICES.split())
    for prefix, level in (("C", _CONTROLS), ("M", _MILD), ("S", _MILD_TO_SEVERE)):
        for number, (severity, impairment) in enumerate(level[: scaled(len(level), 2)], 1):
            order = [str(word) for word in random.permutation(words)]
            first, half = scaled(_FIRST_SESSION, 10), scaled(_LATER_SESSION, 4) // 2
            # Half of a later session repeats enrolled words, which are the speaker's commands; half is new.
            later = [order[:half] + list(random.choice(order[first:], half, replace=False)) for _ in range(2)]
            sessions = [order[:first], *([str(word) for word in random.permutation(session)] for session in later)]
            scripts[speaker(f"{prefix}{number:02d}", next(variants), severity, impairment)] = sessions
    _record(folder / "corpus", scripts, _room(random), random)
    return folder / "typical", folder / "corpus"


def _record(
    folder: Path, scripts: dict[_Speaker, list[list[str]]], room: np.ndarray | None, random: np.random.Generator
) -> None:
    rows = []
    for speaker, sessions in progress(scripts.items(), f"synthesizing {folder.name}"):
        espeak.restart()
        for session, prompts in enumerate(sessions, 1):
            form = random.uniform(0.93, 1.07)  # a voice has better and worse days
            for number, text in enumerate(prompts, 1):
                name = f"{speaker.name}-s{session}-{number:03d}"
                path = f"{speaker.name}/{name}.wav"
                write_wav(folder / path, _say(text, speaker, form, room, random))
                rows.append((name, path, speaker.name, speaker.severity, session, text, "yes"))
    write_table(folder / "utterances.tsv", ("utt", "path", "speaker", "severity", "session", "text", "synthetic"), rows)


def _say(text: str, speaker: _Speaker, form: float, room: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
    samples = espeak.speak(
        text,
        voice=speaker.voice,
        rate=max(80, round(speaker.rate * form * random.uniform(0.9, 1.1))),
        pitch=round(speaker.pitch + random.uniform(-8, 8)),
        pitch_range=round(55 - 40 * speaker.impairment),
    )
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())  # some voices trail off in a long echo
    samples = np.pad(samples[: loud[-1] + RATE // 50], random.integers(RATE // 10, RATE // 4, 2))
    if speaker.impairment:
        samples = _impair(samples, speaker.impairment * random.uniform(0.8, 1.2) / form, random)
    if room is not None:
        size = fft.next_fast_len(len(samples) + len(room), real=True)
        samples = fft.irfft(fft.rfft(samples, size) * fft.rfft(room, size), size)[: len(samples)]
    noise_db = random.uniform(-60, -40) if room is None else random.uniform(-47, -43)  # below the peak
    noise = random.standard_normal(len(samples), np.float32) * 10 ** (noise_db / 20)
    return (samples / np.abs(samples).max() + noise) * random.uniform(0.3, 0.7)


def _impair(samples: np.ndarray, degree: float, random: np.random.Generator) -> np.ndarray:
    """Reshape the spectral envelope: formants shift, transitions blur, fricatives weaken, and the voice gets
    breathy and unsteady."""
    window = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW)[::_HOP]
    spectrum = fft.rfft(frames * window)
    envelope = np.abs(spectrum) @ _ACROSS_BINS + 1e-3
    hertz = fft.rfftfreq(_WINDOW, 1 / RATE)
    # A tongue that does not reach its targets draws the formants toward those of a neutral vowel.
    source = hertz + degree * np.interp(hertz, [0, 300, 700, 1100, 1500, 2300, 4000], [0, -70, 90, -130, 0, 330, 0])
    target = envelope[:, np.rint(source * _WINDOW / RATE).astype(int)]
    target = _smoother(len(frames), 0.3 + 3 * degree) @ target
    target *= 10 ** (-degree * 14 * hertz / hertz[-1] / 20)
    seconds = np.arange(len(frames)) * _HOP / RATE
    target *= 1 + 0.35 * degree * np.sin(2 * np.pi * (random.uniform(4, 7) * seconds + random.random()))[:, None]
    breath = random.standard_normal((len(frames), 2 * len(hertz)), np.float32).view(np.complex64)
    shaped = fft.irfft(spectrum * np.minimum(target / envelope, 5) + 0.4 * degree * target * breath) * window
    hops = np.zeros((len(frames) + _WINDOW // _HOP - 1, _HOP), np.float32)
    for shift in range(_WINDOW // _HOP):
        hops[shift : shift + len(frames)] += shaped[:, shift * _HOP : (shift + 1) * _HOP]
    return hops.ravel()


def _smoother(size: int, width: float) -> np.ndarray:
    """A matrix that blurs with a Gaussian of that width."""
    steps = np.arange(size, dtype=np.float32)
    weights = np.exp(-0.5 * np.minimum(((steps[:, None] - steps) / np.float32(width)) ** 2, 60))
    return weights / weights.sum(axis=1, keepdims=True)


def _room(random: np.random.Generator) -> np.ndarray:
    """An impulse response: a dull microphone, and reverberation that falls by 60 dB in a quarter of a second."""
    length = RATE // 4
    response = 0.02 * random.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    response[:3] = 1.0, 0.5, 0.1
    return response.astype(np.float32)


_ACROSS_BINS = _smoother(_WINDOW // 2 + 1, 4.0).T  # wide enough to hide the harmonics
