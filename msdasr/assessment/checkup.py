"""A short check that is the same each time, and the speaker's report on a profile."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from msdasr.assessment.quality import Quality
from msdasr.assessment.readings import SPEECH_SNR_DB, VOWEL_SNR_DB
from msdasr.assessment.report import Report, report_on
from msdasr.assessment.tasks import DDK, SENTENCES, VOWEL
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.profiles.manifest import Recording
from msdasr.profiles.profile import Profile
from msdasr.text.readings import plain


class Step(NamedTuple):
    task: str
    text: str
    instruction: str


# A change to a text would part every profile's later checks from its earlier ones.
STEPS = (
    Step(VOWEL, "Ah", "Take a breath, and hold this for as long as is comfortable"),
    Step(DDK, "Pa-ta-ka", "Repeat this quickly and evenly for about five seconds"),
    *(
        Step(SENTENCES, text, "Say this in your usual way")
        for text in (
            "Please put the blue cup back.",
            "She keeps five good dogs.",
            "The children watch the ship.",
            "My young sister likes jam.",
        )
    ),
)


def advice(task: str, samples: np.ndarray) -> str:
    """What to do better, while the speaker can still record again. Empty where the recording serves."""
    quality = Quality.of(samples)
    if quality.clipped:
        return "That was too loud for the microphone. Move back a little, and record it again."
    if quality.snr < (VOWEL_SNR_DB if task == VOWEL else SPEECH_SNR_DB):
        return "The room was noisy. Move closer to the microphone or somewhere quieter, and record it again."
    return ""


def day_of(item: Recording) -> str:
    """By this computer's clock."""
    return item.date and datetime.fromisoformat(item.date).astimezone().date().isoformat()


def profile_report(profile: Profile, recordings: Sequence[Recording]) -> Report:
    """Each day is a visit. The recognizer is the one that has not learned the voice, so teaching moves no figure."""
    utterances = [
        Utterance(
            f"“{item.shown}” of {day_of(item)} ({item.id[:4]})",
            profile.audio_path(item.id),
            plain(item.said[0]) if item.said else item.text,
            date=day_of(item),
            columns={"task": item.task},
        )
        for item in recordings
        if item.date
    ]
    if not utterances:
        raise MsdasrError("There are no dated recordings to report on yet. Do the speech check first.")
    return report_on(profile.manifest.name, utterances, profile.base.baseline)
