"""Synthetic speakers for trying the software where there are no clinical recordings.

They are caricatures made with eSpeak NG. How well a classifier tells them apart follows from the ranges below, and
says nothing about patients. Voice, gain and room are drawn alike for all groups.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.signal
import soxr

from msdasr.assessment.speakers import PAPER_GROUPS
from msdasr.audio.samples import RATE, write_wav
from msdasr.corpus.table import write_table
from msdasr.progress import progress
from msdasr.text import espeak

PAPER_SIZES = (29, 20, 10)
SENTENCES = (
    "Early on a bright morning the baker carried two baskets of warm bread down the old street to the harbour market",
    "Five young children followed him over the bridge, hoping that a sweet apple cake might fall out before he stopped",
)
VOICES = ("en-us", "en-us+m1", "en-us+m3", "en-us+f1", "en-us+f2", "en-us+f4")


class Habits(NamedTuple):
    """Ranges from which a group's speakers are drawn. Neighbouring groups overlap."""

    words_per_minute: tuple[float, float]
    word_gap: tuple[float, float]  # in 10 ms
    weakness: tuple[float, float]  # 1 is monotone, breathy, muffled and slurred


HABITS = dict(
    zip(
        PAPER_GROUPS,
        [
            Habits((145, 200), (0, 1), (0.0, 0.35)),
            Habits((125, 200), (0, 2), (0.25, 1.0)),
            Habits((85, 135), (2, 20), (0.0, 0.6)),  # slow and word by word: about twice as long, as in the paper
        ],
        strict=True,
    )
)


def simulate(folder: str | Path, sizes: Sequence[int] = PAPER_SIZES, *, seed: int = 0) -> Path:
    """Write a corpus of neurotypical, dysarthric and apraxic caricatures, and return its table."""
    rng, folder, rows = np.random.default_rng(seed), Path(folder), []
    espeak.restart()
    groups = np.repeat(PAPER_GROUPS, sizes).tolist()
    for number, group in enumerate(progress(groups, "simulating speakers"), 1):
        speaker = f"simulated{number:02}"
        for take, (text, samples) in enumerate(zip(SENTENCES, _speaker(HABITS[group], rng), strict=True), 1):
            write_wav(folder / f"{speaker}-{take}.wav", samples)
            rows.append([f"{speaker}-{take}.wav", speaker, group, text, "yes"])
    write_table(folder / "utterances.tsv", ["path", "speaker", "group", "text", "simulated"], rows)
    return folder / "utterances.tsv"


def _speaker(habits: Habits, rng: np.random.Generator) -> list[np.ndarray]:
    pace, gap, weakness = (rng.uniform(*limits) for limits in habits)
    voice, pitch, tract = str(rng.choice(VOICES)), int(rng.integers(30, 70)), rng.uniform(0.93, 1.07)
    gain, noise_db, noise_pole = 10 ** (rng.uniform(-32, -22) / 20), rng.uniform(-45, -32), rng.uniform(0.3, 0.95)
    clips = []
    for text in SENTENCES:
        spoken = espeak.speak(
            text,
            voice=voice,
            rate=round(pace),
            pitch=pitch,
            pitch_range=round(70 * (1 - weakness)),
            word_gap=round(gap),
        )
        speech = _weakened(soxr.resample(spoken, RATE, RATE * tract), weakness, rng)
        speech = np.pad(speech / speech.std(), rng.integers(RATE // 2, RATE, 2))
        room = _low_pass(rng.normal(size=len(speech)), noise_pole)
        clips.append(gain * (speech + 10 ** (noise_db / 20) * room / room.std()))
    return clips


def _weakened(speech: np.ndarray, weakness: float, rng: np.random.Generator) -> np.ndarray:
    """Even out loudness, add breath that follows it, smear 60 ms so that closures fill, and dull the high bands."""
    envelope = np.sqrt(_low_pass(speech**2, 0.995))
    speech = speech * (envelope + 0.05 * envelope.max()) ** (-0.6 * weakness)
    speech += 0.25 * weakness * np.sqrt(_low_pass(speech**2, 0.995)) * rng.normal(size=len(speech))
    echo = rng.normal(size=RATE * 6 // 100) * np.exp(-np.linspace(0, 3, RATE * 6 // 100))
    smeared = scipy.signal.oaconvolve(speech, echo / np.linalg.norm(echo))[: len(speech)]
    return _low_pass(speech + 0.5 * weakness * smeared, 0.6 * weakness)


def _low_pass(samples: np.ndarray, pole: float) -> np.ndarray:
    return scipy.signal.lfilter([1 - pole], [1, -pole], samples)
