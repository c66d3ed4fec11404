"""Learn a voice from a few takes."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msdasr.adaptation.mllr import Form
from msdasr.parallel import small_products
from msdasr.recognition.model import Model
from msdasr.recognition.scorer import Adaptation
from msdasr.recognition.scorer import Take as Take


@dataclass(frozen=True, eq=False)
class Enrollment:
    model: Model
    form: Form  # of the shared transform; simpler than "full" where the takes are few
    speech_seconds: float
    suspects: dict[str, str]  # take id: why it looks wrong
    level: str = ""  # the severity level that chose the initial model, if a classifier did


def enroll(initial: Model, takes: Sequence[Take]) -> Enrollment:
    """Adapt each scorer in turn. Takes are sorted by their content, so order does not matter and copies count once."""
    name = initial.hmm.front_end.name
    spoken = sorted((take for take in takes if take.clip.has_speech), key=lambda take: take.id, reverse=True)
    distinct = {(zlib.crc32(take.clip.frames[name].tobytes()), take.text): take for take in spoken}
    ordered, done = [distinct[key] for key in sorted(distinct)], dict[str, Adaptation]()
    with small_products():
        for scorer in initial.scorers:
            done[scorer.entry.name] = scorer.adapt(initial, ordered, done)
    model, first = replace(initial, scorers=tuple(one.scorer for one in done.values())), next(iter(done.values()))
    suspects = {take.id: "holds no speech" for take in takes if not take.clip.has_speech} | dict(first.suspects)
    return Enrollment(model, first.form, first.speech_seconds, suspects)
