"""A few minutes of synthesized speech and a small model trained on it, made once for all tests that ask."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from msdasr.audio.samples import write_wav
from msdasr.cli import main
from msdasr.corpus.kaldi_dir import write_kaldi_dir
from msdasr.corpus.records import Utterance
from msdasr.recognition.model import Model
from msdasr.text import espeak

WORDS = (  # noqa: SIM905
    "water help music doctor yellow kitchen window garden thank mother father table seven number open close "
    "shower juice coffee blanket morning pillow paper book chair house voice light radio measure"
).split()


@dataclass(frozen=True)
class Speech:
    """``folder`` holds the Kaldi directories train, words and sentences, the list words.txt, and model.msdasr."""

    folder: Path
    model: Model


def with_hmm(model, **changes):
    return replace(model, scorers=(replace(model.hmm, **changes), *model.scorers[1:]))


def say(text, rng, voice="m1", before=0.15):
    samples = espeak.speak(
        text, voice=f"en-us+{voice}", rate=int(rng.uniform(150, 190)), pitch=int(rng.uniform(40, 60))
    )
    samples = np.pad(samples / 2, (int(before * 16000), 2400))
    return (samples + rng.normal(0, 1e-3, len(samples))).astype(np.float32)


@cache
def small_speech(base):
    """``base`` is pytest's folder for the run."""
    folder, rng = base / "speech", np.random.default_rng(0)
    espeak.restart()

    def sentences(count):
        return [" ".join(rng.choice(WORDS, rng.integers(1, 6))) for _ in range(count)]

    for name, texts in {"train": sentences(120), "words": WORDS * 2, "sentences": sentences(12)}.items():
        clips = []
        for number, text in enumerate(texts):
            voice = ("m1", "m2", "m4")[number * 3 // len(texts)]
            clips.append(Utterance(f"{voice}-{name}{number:03d}", folder / f"wav/{name}{number}.wav", text, voice))
            write_wav(clips[-1].path, say(text, rng, voice))
        write_kaldi_dir(clips, folder / name)
    (folder / "words.txt").write_text("\n".join(WORDS))
    (folder / "small.toml").write_text('base = "mini"\n[model]\nleaves = 150\ngaussians = 450\n')
    model = folder / "model.msdasr"
    assert main(["train", str(folder / "train"), "-o", str(model), "--conf", str(folder / "small.toml")]) == 0
    return Speech(folder, Model.load(model))
