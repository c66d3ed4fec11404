"""A synthetic speaker in a quiet room, for tests of profiles, the command line and the server."""

import io
from functools import cache

import numpy as np

from msdasr.audio.samples import RATE, write_wav
from msdasr.text import espeak

PHRASES = ["Call Mum!", "Open the window", "Switch off the television", "I need my glasses, please", "Good morning"]


def room(seconds, seed=0, level=1e-3):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE)).astype(np.float32)


@cache
def dry(text, rate=150):
    espeak.restart()  # so that the samples do not depend on which tests ran before
    return espeak.speak(text, rate=rate)


def said(text, take=0):
    """Each take has its own tempo and noise."""
    samples = np.pad(dry(text, 150 - 5 * (take % 4)), RATE // 2)
    return 0.8 * samples + room(len(samples) / RATE, take)


def wav(samples):
    file = io.BytesIO()
    write_wav(file, samples)
    return file.getvalue()


def enrolled(folder):
    from msdasr.profiles.profile import Profile

    profile = Profile.create(folder, model="mfcc")
    profile.learn_all((text, said(text, take)) for take in (0, 1) for text in PHRASES)
    return profile
