"""When each word and phone of a known transcript was said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from msdasr.audio.samples import RATE, AudioError
from msdasr.corpus.loading import try_load
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.features import front_end
from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import FLUENT, Disfluency, transcript
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Mapper, align_clip
from msdasr.hmm.topology import BEGIN, SILENCE, SINGLE, STATES, phone_starts, position_of
from msdasr.progress import log, progress
from msdasr.recognition.model import Model


class Interval(NamedTuple):
    start: float  # seconds into the clip
    end: float
    text: str


@dataclass(frozen=True, eq=False)
class Analysed:
    utterance: Utterance
    seconds: float
    clip: Clip
    alignment: Alignment | None = None


def analyse_corpus(
    model: Model, utterances: Sequence[Utterance], mapper: Mapper, *, align: bool, disfluency: Disfluency = FLUENT
) -> Iterator[Analysed]:
    """A clip that cannot be read or aligned is left out, with a note. It is an error if none is left."""
    words = model.pronounce(word for utterance in utterances for word in utterance.words) if align else {}

    hmm = model.hmm

    def analyse(utterance: Utterance) -> Analysed | MsdasrError:
        if isinstance(samples := try_load(utterance), AudioError):
            return samples
        clip, alignment = front_end.analyse([hmm.front_end], samples, even_silent=not align, as_recorded=True), None
        if align:
            if not clip.has_speech:
                return MsdasrError(f"{utterance.id} holds no speech.")
            graph = transcript([words[word] for word in utterance.words], disfluency)
            alignment = align_clip(hmm.acoustic, graph, hmm.projected(clip))
        if not len(clip.frames[hmm.front_end.name]) or (alignment and alignment.pdfs[0] < 0):
            return MsdasrError(f"{utterance.id} is too short for what it says.")
        return Analysed(utterance, len(samples) / RATE, clip, alignment)

    usable = 0
    for result in progress(mapper(analyse, utterances), "Aligning" if align else "Features", len(utterances)):
        if isinstance(result, MsdasrError):
            log.warning(f"Left out: {result}")
        else:
            usable += 1
            yield result
    if not usable:
        raise MsdasrError("No clip could be used, for the reasons above.")


def intervals(model: Model, aligned: Analysed) -> tuple[list[Interval], list[Interval]]:
    """The words and the phones, without the silence between them."""
    assert aligned.alignment is not None
    units, hop = aligned.alignment.units, model.hmm.frame_seconds
    texts, words, phones = iter(aligned.utterance.words), list[Interval](), []
    for first, last in pairwise([*phone_starts(units).tolist(), len(units)]):
        start, end = (round(min(aligned.clip.start + hop * frame, aligned.seconds), 4) for frame in (first, last))
        if (phone := units[first] // STATES) != SILENCE:
            phones.append(Interval(start, end, model.hmm.acoustic.phones.name(phone)))
            if position_of(phone) in (BEGIN, SINGLE):
                words.append(Interval(start, end, next(texts)))
            words[-1] = words[-1]._replace(end=end)
    return words, phones
