"""How well a voice is known, measured only on takes that the model which is tried has not learned."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from msdasr.audio.samples import read_audio
from msdasr.hmm.grammars import transcript
from msdasr.hmm.shards import align_clip
from msdasr.hmm.topology import STATES, base_of
from msdasr.profiles.manifest import Manifest
from msdasr.profiles.profile import Profile
from msdasr.progress import progress
from msdasr.recognition.confidence import MIN_TRIALS, Trial, own_caution
from msdasr.recognition.dictation import Dictation, decoder_of
from msdasr.recognition.enrollment import Take
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.text.readings import readings

FOLDS = 3
MAX_TESTED = 120  # phrases, the most lately recorded
MAX_UNLISTED = 45  # of them, which are also tried as if they were not on the list
MAX_SENTENCES = 6  # the latest, since dictation is costly
MAX_OTHERS = 500  # of a longer list, only the phrases nearest to the takes compete, since each fold builds a graph
PRIOR_FRAMES = 10  # of each phone, half of them wrong; so a phone that was never heard counts as doubtful


@dataclass(frozen=True)
class Progress:
    tested: int = 0  # the latest takes of phrases
    right: int = 0
    right_untaught: int = 0  # by the model that has learned nothing of this voice
    words: int = 0  # in the latest sentences that are not on the list, by dictation
    word_errors: int = 0
    word_errors_untaught: int = 0


@dataclass(frozen=True)
class Trials:
    progress: Progress = Progress()
    mistaken: dict[str, str] = field(default_factory=dict)  # a phrase: what its latest take is heard as
    phone_errors: dict[str, float] = field(default_factory=dict)  # the share of its frames that another fits better
    caution: float = 0.0  # see `own_caution`


def try_takes(profile: Profile, manifest: Manifest, phrases: Mapping[str, Sequence[str]]) -> Trials:
    """A model fits its own takes whatever they hold. So each is tried on one that was enrolled without it, and a take
    that tuning has learned is not tried at all."""
    shown, takes, untaught = {r.id: r.shown for r in manifest.teaching}, profile.voice.takes(), profile.base.unadapted
    tuned = manifest.tuning.labels.keys() - manifest.tuning.held_out if manifest.tuning and manifest.adapter else set()
    latest = {shown[take.id]: take for take in takes if take.id in shown}
    fresh = [take for take in takes if latest.get(shown.get(take.id, "")) is take and take.id not in tuned]
    listed = [take for take in fresh if shown[take.id] in phrases][-MAX_TESTED:]
    free = [take for take in fresh if shown[take.id] not in manifest.by_text and decoder_of(untaught)][-MAX_SENTENCES:]
    # Tuning leaves few takes to try, so the threshold that they gave before it stays.
    calibration, kept = untaught.calibration.with_caution(manifest.tuning_caution), manifest.caution * bool(tuned)
    if not (tested := listed + free):
        return Trials(caution=kept)
    if len(phrases) > MAX_OTHERS:
        decoder = PhraseDecoder(profile.model, phrases)
        near = [other.text for take in listed for other in decoder.decode(take.clip).alternatives]
        phrases = {text: phrases[text] for text in (*(shown[take.id] for take in listed), *near)}

    unlisted, as_unlisted = list[Trial](), listed[-MAX_UNLISTED:] if len(listed) >= MIN_TRIALS else []

    def hear(model: Model, some: Sequence[Take], *, calibrating: bool = False) -> dict[str, str]:
        decoder = PhraseDecoder(model, phrases) if listed else None
        if decoder and calibrating:
            tried = (decoder.trial(take.clip, shown[take.id], unlisted=True) for take in some if take in as_unlisted)
            unlisted.extend(filter(None, tried))
        model = replace(model, lexicon=model.lexicon.for_dictation(manifest.pronunciations))
        return {
            take.id: (decoder if decoder and shown[take.id] in phrases else Dictation(model))
            .decode(take.clip, alternatives=0)
            .text
            for take in some
        }

    heard, frames, wrong = dict[str, str](), Counter[str](), Counter[str]()
    for fold in progress(range(min(FOLDS, len(tested))), "Checking the recordings"):
        held_out = tested[fold::FOLDS]
        model = profile.voice.enroll([take for take in takes if take not in held_out]).model
        heard |= hear(model, held_out, calibrating=True)
        for take in held_out:
            _count_phones(model, take, frames, wrong)
    if tuned:  # the cache holds the tuned network's frames
        listed = [Take(t.id, t.text, untaught.analyse(read_audio(profile.audio_path(t.id)))) for t in listed]
    before = hear(untaught, listed) | {take.id: profile.voice.dictated_untaught(take.id) for take in free}

    def right(texts: Mapping[str, str]) -> int:
        return sum(texts[take.id] == shown[take.id] for take in listed)

    def errors(texts: Mapping[str, str]) -> int:
        return sum(word_errors(shown[take.id], texts[take.id]) for take in free)

    words = sum(len(take.text.split()) for take in free)
    return Trials(
        Progress(len(listed), right(heard), right(before), words, errors(heard), errors(before)),
        {shown[take.id]: heard[take.id] for take in listed if heard[take.id] not in ("", shown[take.id])},
        {phone: (wrong[phone] + PRIOR_FRAMES / 2) / (count + PRIOR_FRAMES) for phone, count in frames.items()},
        own_caution(calibration, unlisted, untaught.hmm.decoding.false_accepts) if as_unlisted else kept,
    )


def word_errors(said: str, heard: str) -> int:
    from kaldialign import edit_distance

    ways = [way.split() for way in readings(heard) or ("",)]
    return min((edit_distance(own.split(), way)["total"] for own in readings(said) for way in ways), default=0)


def _count_phones(model: Model, take: Take, frames: Counter[str], wrong: Counter[str]) -> None:
    if not take.clip.has_speech:
        return
    acoustic, features = model.hmm.acoustic, model.hmm.features(take.clip)
    aligned = align_clip(acoustic, transcript(model.spell_out([take.text])[take.text], model.hmm.disfluency), features)
    best = acoustic.tree.pdf_states[acoustic.gmms.log_likelihoods(features).argmax(axis=1)] // STATES
    meant = base_of(np.maximum(aligned.units, 0) // STATES)
    for own, other in zip(meant[meant > 0].tolist(), best[meant > 0].tolist(), strict=True):
        frames[acoustic.phones.names[own - 1]] += 1
        wrong[acoustic.phones.names[own - 1]] += own != other
