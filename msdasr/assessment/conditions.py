"""What may differ between speakers apart from how they speak: prompts, recording length and background sound.

A classifier that does as well on these as on the speech may have learned the recording sessions, not the disorder.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.assessment.joining import Joined
from msdasr.assessment.measures import statistics
from msdasr.assessment.sparsity import sparsity
from msdasr.assessment.spectrum import OCTAVE_CENTRES, octave_levels, spectrogram
from msdasr.audio.samples import RATE
from msdasr.corpus.records import Utterance

MIN_NON_SPEECH_SECONDS = 0.2
LENGTH_NAMES = ("recorded_s", "trimmed_s")
NON_SPEECH_NAMES = (
    *(f"non_speech_octave_{int(centre)}hz_dbfs" for centre in OCTAVE_CENTRES),
    *(
        f"non_speech_{kind}_sparsity_{statistic}"
        for kind in ("spectral", "temporal")
        for statistic in ("mean", "std", "kurtosis", "skewness")
    ),
)


@dataclass(frozen=True)
class Conditions:
    """One speaker's. What is unknown is empty or None."""

    prompts: str = ""  # a code that is equal for speakers who read the same set of texts
    simulated: bool = False
    speech_seconds: float | None = None
    length: tuple[float, ...] = ()  # LENGTH_NAMES
    non_speech: tuple[float, ...] = ()  # NON_SPEECH_NAMES


def conditions(utterances: Sequence[Utterance], joined: Joined) -> Conditions:
    texts = "\n".join(sorted({utterance.text for utterance in utterances}))
    return Conditions(
        prompts=f"set-{hashlib.sha256(texts.encode()).hexdigest()[:10]}" if texts else "",
        simulated=any(utterance.columns.get("simulated") == "yes" for utterance in utterances),
        speech_seconds=joined.speech_seconds,
        length=(joined.recorded_seconds, joined.seconds),
        non_speech=_non_speech_measures(joined.non_speech),
    )


def prompt_note(prompts: Sequence[str], groups: Sequence[str]) -> str:
    """A caution where speakers did not all read the same texts, or may not have; empty where they did."""
    effect = "The measures depend on what is said, so differences may come from the words."
    if not all(prompts):
        return f"The prompts of {prompts.count('')} of {len(prompts)} speakers are unknown, and may differ. {effect}"
    if len(set(prompts)) == 1:
        return ""
    by_group = {frozenset(p for p, g in zip(prompts, groups, strict=True) if g == group) for group in set(groups)}
    between = "speakers and between groups" if len(by_group) > 1 else "speakers"
    return f"Prompts differ between {between}: {len(set(prompts))} sets among {len(prompts)} speakers. {effect}"


def _non_speech_measures(samples: np.ndarray) -> tuple[float, ...]:
    """Those of the 28 measures that need no voice, taken at the recorded level."""
    if np.count_nonzero(samples) < MIN_NON_SPEECH_SECONDS * RATE:
        return ()
    spectral, temporal = sparsity(spectrogram(samples))
    return (*octave_levels(samples), *statistics(spectral), *statistics(temporal))
