"""Learn a voice from a few takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msdasr.adaptation.mllr import Form
from msdasr.adaptation.policy import adapt
from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import transcript
from msdasr.recognition.model import Model


@dataclass(frozen=True, eq=False)
class Take:
    id: str
    text: str  # normalized
    clip: Clip


@dataclass(frozen=True, eq=False)
class Enrollment:
    model: Model
    form: Form  # of the shared transform; simpler than "full" where the takes are few
    speech_seconds: float
    suspects: dict[str, str]  # take id: why it looks wrong
    level: str = ""  # the severity level that chose the initial model, if a classifier did


def enroll(initial: Model, takes: Sequence[Take]) -> Enrollment:
    words = initial.pronounce(word for take in takes for word in take.text.split())
    graphs = [transcript([words[word] for word in take.text.split()]) for take in takes]
    clips = [initial.projection(take.clip.frames) for take in takes]
    acoustic, form = adapt(initial.acoustic, clips, graphs, initial.settings.speaker)
    return Enrollment(replace(initial, acoustic=acoustic), form, sum(map(len, clips)) / 100, {})
