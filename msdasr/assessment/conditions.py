"""What may differ between speakers apart from how they speak: prompts, recording length, background, age and sex.

A classifier that does as well on these as on the speech may have learned the recording sessions, not the disorder.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from msdasr.assessment.joining import Joined
from msdasr.assessment.measures import statistics
from msdasr.assessment.sparsity import sparsity
from msdasr.assessment.spectrum import OCTAVE_CENTRES, octave_levels, spectrogram
from msdasr.audio.samples import RATE
from msdasr.corpus.records import Utterance

MIN_NON_SPEECH_SECONDS = 0.2
LENGTH_NAMES = ("recorded_s", "trimmed_s")
DEMOGRAPHIC_NAMES = ("age", "sex")
SEXES = dict.fromkeys(("f", "female", "w", "woman"), 0.0) | dict.fromkeys(("m", "male", "man"), 1.0)
NON_SPEECH_NAMES = (
    *(f"non_speech_octave_{int(centre)}hz_dbfs" for centre in OCTAVE_CENTRES),
    *(
        f"non_speech_{kind}_sparsity_{statistic}"
        for kind in ("spectral", "temporal")
        for statistic in ("mean", "std", "kurtosis", "skewness")
    ),
)
_NUMBER, _CODE = re.compile(r"\d+([.,]\d+)?"), re.compile(r"-?\d+(\.0)?")


@dataclass(frozen=True)
class Conditions:
    """One speaker's. What is unknown is empty or None."""

    prompts: str = ""  # a code that is equal for speakers who read the same set of texts
    simulated: bool = False
    speech_seconds: float | None = None
    length: tuple[float, ...] = ()  # LENGTH_NAMES
    non_speech: tuple[float, ...] = ()  # NON_SPEECH_NAMES
    age: float | None = None
    sex: float | None = None  # 0 for female and 1 for male, or the table's own numbers

    @property
    def demographics(self) -> tuple[float, ...]:
        """DEMOGRAPHIC_NAMES, with NaN for the one that is unknown."""
        known = self.age, self.sex
        return () if known == (None, None) else tuple(np.nan if value is None else value for value in known)


def conditions(utterances: Sequence[Utterance], joined: Joined) -> Conditions:
    prompts = {clip.text or clip.columns.get("vowel", "") for clip in utterances}
    texts = "\n".join(sorted(prompts))
    return Conditions(
        prompts=f"set-{hashlib.sha256(texts.encode()).hexdigest()[:10]}" if texts else "",
        simulated=any(utterance.columns.get("simulated") == "yes" for utterance in utterances),
        speech_seconds=joined.speech_seconds,
        length=(joined.recorded_seconds, joined.seconds),
        non_speech=_non_speech_measures(joined.non_speech),
        **age_and_sex([utterance.columns for utterance in utterances]),
    )


def age_and_sex(rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
    """From one speaker's rows, as fields of `Conditions`. An age such as "60s" or "90+" is its number."""
    ages = [float(found[0].replace(",", ".")) for row in rows if (found := _NUMBER.match(row.get("age", "")))]
    typed = [(row.get("sex") or row.get("gender", "")).casefold() for row in rows]
    sexes = [SEXES[text] if text in SEXES else float(text) for text in typed if text in SEXES or _CODE.fullmatch(text)]
    return {"age": float(np.mean(ages)) if ages else None, "sex": sexes[0] if sexes else None}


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
