"""A corpus's clips as frames, each with its alignment to its transcript."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msdasr.audio.samples import RATE, AudioError
from msdasr.corpus.loading import try_load
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.features import front_end
from msdasr.features.front_end import Clip
from msdasr.hmm.grammars import transcript
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Mapper, align_clip
from msdasr.progress import log, progress
from msdasr.recognition.model import Model


@dataclass(frozen=True, eq=False)
class Analysed:
    utterance: Utterance
    seconds: float
    clip: Clip
    alignment: Alignment | None = None


def analyse_corpus(model: Model, utterances: Sequence[Utterance], mapper: Mapper, *, align: bool) -> Iterator[Analysed]:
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
            graph = transcript([words[word] for word in utterance.words])
            alignment = align_clip(hmm.acoustic, graph, hmm.projected(clip))
        if not len(clip.frames[hmm.front_end.name]) or (alignment and alignment.pdfs[0] < 0):
            return MsdasrError(f"{utterance.id} is too short for what it says.")
        return Analysed(utterance, len(samples) / RATE, clip, alignment)

    return usable(progress(mapper(analyse, utterances), "Aligning" if align else "Features", len(utterances)))


def usable[T](results: Iterable[T | MsdasrError]) -> Iterator[T]:
    found = False
    for result in results:
        if isinstance(result, MsdasrError):
            log.warning(f"Left out: {result}")
        else:
            found = True
            yield result
    if not found:
        raise MsdasrError("No clip could be used, for the reasons above.")
