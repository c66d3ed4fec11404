"""Learn a voice from a few takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from msdasr.adaptation.mllr import Form
from msdasr.adaptation.policy import adapt
from msdasr.audio.samples import RATE
from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import Disfluency, transcript
from msdasr.hmm.shards import Shard, align_clip, join
from msdasr.hmm.topology import STATES
from msdasr.parallel import small_products
from msdasr.recognition.model import Model
from msdasr.recognition.suspects import mixed_up, standings, trust
from msdasr.recognition.templates import make_template

LEAST_WEIGHT = 0.02  # no take is thrown away, since severe speech can look like a wrong transcript
SUSPECT_BELOW = 0.3
TEMPLATES_A_PHRASE = 3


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
    """Adapt by ``initial.settings.speaker``. Copies of one recording count once."""
    with small_products():
        enrolled, partner = _enroll(initial, takes), initial.heeded_partner
        if partner:
            partner = _enroll(partner, [replace(take, clip=take.clip.mfcc_part) for take in takes]).model
    return replace(enrolled, model=replace(enrolled.model, partner=partner))


def _enroll(initial: Model, takes: Sequence[Take]) -> Enrollment:
    policy, seconds = initial.settings.speaker, initial.settings.front_end.hop / RATE
    initial = replace(initial, discriminant=None)
    words = initial.spell_out(take.text for take in takes)
    grammars = {text: transcript(spoken, Disfluency(initial.disfluency.pause)) for text, spoken in words.items()}
    suspects, usable, clips, alignments = {}, [], [], []
    for take in {(take.text, hash(take.clip.frames.tobytes())): take for take in takes}.values():
        frames = initial.projection(take.clip.frames)
        alignment = align_clip(initial.acoustic, grammars[take.text], frames)
        if not take.clip.has_speech or not len(frames):
            suspects[take.id] = "holds no speech"
        elif alignment.pdfs[0] < 0:
            suspects[take.id] = "is too short for its text"
        else:
            usable.append(take)
            clips.append(frames)
            alignments.append(alignment)
    if not usable:
        return Enrollment(initial, "none", 0.0, suspects)

    texts, weights, recordings = [take.text for take in usable], np.ones(len(usable)), []
    if policy.weigh_takes:
        places = standings(initial, texts, clips)
        weights = trust(places)
        for take, place, weight in zip(usable, places, weights, strict=True):
            if weight < SUSPECT_BELOW:
                suspects[take.id] = f"sounds more like '{place.heard}'"
        # As a template, a misnamed take would capture other phrases.
        misnamed = mixed_up([place for place, weight in zip(places, weights, strict=True) if weight < SUSPECT_BELOW])
        recordings = [
            (take.text, clip)
            for take, clip, place in zip(usable, clips, places, strict=True)
            if place.beaten_by and not (misnamed and take.id in suspects)
        ]
    shard, aligned = Shard.of(clips, [grammars[text] for text in texts]), join(alignments)
    acoustic, form = adapt(
        initial.acoustic, [shard], policy, weights=[np.maximum(weights, LEAST_WEIGHT)], alignments=[aligned]
    )

    # Only a take that its spelling does not explain needs to be kept as a recording.
    latest: dict[str, list[np.ndarray]] = {}
    for text, clip in recordings if initial.settings.decoding.template_cost < math.inf else ():
        latest[text] = [*latest.get(text, ()), clip][-TEMPLATES_A_PHRASE:]
    made = (make_template(acoustic, text, clip, seconds) for text, its in latest.items() for clip in its)
    model = replace(initial, acoustic=acoustic, templates=tuple(filter(None, made)))
    return Enrollment(model, form, float((aligned.units >= STATES).sum() * seconds), suspects)
