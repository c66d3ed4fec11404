"""Which settings suit a corpus, when none are named."""

from collections.abc import Sequence

import numpy as np

from msdasr.audio.activity import sound_span
from msdasr.audio.samples import RATE
from msdasr.corpus.loading import load_each
from msdasr.corpus.records import Utterance
from msdasr.progress import log

FLUENT_WORDS, FLUENT_RATE = 3, 1.4  # in the median clip; and a second, of which dysarthric sentences have about one
SAMPLE = 40  # clips


def suited_conf(clips: Sequence[Utterance]) -> str:
    if np.median([len(clip.words) for clip in clips]) < FLUENT_WORDS:
        return "conf/mfcc"
    rates = [
        len(clip.words) * RATE / max(np.ptp(sound_span(samples, margin=0)), 1)
        for clip, samples in load_each(clips[:: 1 + len(clips) // SAMPLE])
        if isinstance(samples, np.ndarray)
    ]
    if not rates or np.median(rates) < FLUENT_RATE:
        return "conf/mfcc"
    log.info("This is fluent speech, so the settings are conf/fluent. For slow single words, give --conf mfcc.")
    return "conf/fluent"
