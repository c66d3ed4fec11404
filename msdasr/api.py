"""Recognition and adaptation for programs. The command line and the server are built on this."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from msdasr.audio.samples import RATE, AudioError
from msdasr.corpus.loading import load
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.features.front_end import Clip
from msdasr.problems import listing
from msdasr.profiles.inputs import EVERYDAY, Audio, Phrases, as_phrases, as_samples
from msdasr.profiles.manifest import FILE, checked_wait
from msdasr.profiles.profile import MAX_RECORDINGS, Profile, Spoken, check_place, check_speech
from msdasr.progress import log, progress
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.result import Result
from msdasr.text.lexicon import sound_alikes
from msdasr.text.normalize import normalize

Place: TypeAlias = str | os.PathLike[str]


class _Ready(NamedTuple):
    model: Model
    typed: dict[str, str]
    decode: Callable[[Clip, bool, int], Result]


class Recognizer:
    """Tells which phrase a clip holds. Threads may share one, and it follows every change to its profile.

    Give a ``model`` (a shipped model's name, a model file, or an experiment's ``models`` folder) or a ``profile``.
    What may be said is one of ``phrases``, any sequence of the phrases in ``loop``, or what the ARPA file ``lm``
    allows. The default is the profile's phrases or, without a profile, a list of everyday ones.
    """

    def __init__(
        self,
        model: Place | Model | None = None,
        *,
        profile: Place | Profile | None = None,
        phrases: Phrases | None = None,
        loop: Phrases | None = None,
        lm: Place | None = None,
        reject: bool = False,
    ) -> None:
        if model is not None and profile is not None:
            raise MsdasrError("A profile holds its own model. Give a model or a profile, not both.")
        if sum(choice is not None for choice in (phrases, loop, lm)) > 1:
            raise MsdasrError("Give only one of phrases, loop and lm.")
        self.reject = reject
        self._loop, self._lm = loop is not None, lm
        self._check_rejection(reject)
        given = loop if phrases is None else phrases
        self._typed = None if given is None else as_phrases(given)
        self.profile = profile if profile is None or isinstance(profile, Profile) else Profile(profile)
        self._source = self.profile or _unadapted(model)
        if self._typed is None and self.profile is None and lm is None:
            self._typed = as_phrases(EVERYDAY)
        self._lock = threading.Lock()
        self._ready: _Ready | None = None
        ready = self._current()
        if alike := sound_alikes(ready.typed, ready.model.lexicon):
            groups = listing([" = ".join(group) for group in alike])
            log.warning(f"These sound the same, so they cannot be told apart: {groups}.")

    @property
    def model(self) -> Model:
        return self._current().model

    @property
    def phrases(self) -> list[str]:
        """As typed. Empty with an n-gram model."""
        return list(self._current().typed.values())

    def recognize(
        self, audio: Audio, *, rate: float = RATE, reject: bool | None = None, alternatives: int = 5
    ) -> Result:
        """Recognize a file, a file's bytes, or an array sampled at ``rate``. Phrases come back as they were typed.

        With 0 ``alternatives`` and no rejection there is no confidence either, which is faster.
        """
        self._check_rejection(reject)
        if alternatives < 0:
            raise MsdasrError("The number of alternatives cannot be negative.")
        model, typed, decode = self._current()
        result = decode(model.analyse(as_samples(audio, rate)), self.reject if reject is None else reject, alternatives)
        shown = tuple(replace(other, text=typed.get(other.text, other.text)) for other in result.alternatives)
        return replace(result, text=typed.get(result.text, result.text), alternatives=shown)

    def _check_rejection(self, reject: bool | None) -> None:
        if reject and (self._loop or self._lm is not None):
            raise MsdasrError("Rejection needs a list of phrases: a loop or an n-gram model gives no confidence.")

    def _current(self) -> _Ready:
        with self._lock:
            model = self._source.model if isinstance(self._source, Profile) else self._source
            typed = self._typed or (self.profile.manifest.phrases if self.profile and self._lm is None else {})
            ready = self._ready
            if ready is None or ready.model is not model or (ready.typed is not typed and ready.typed != typed):
                ready = self._ready = _Ready(model, typed, self._decoder(model, list(typed)))
            return ready

    def _decoder(self, model: Model, phrases: list[str]) -> Callable[[Clip, bool, int], Result]:
        if self._loop or self._lm is not None:
            from msdasr.recognition.sequences import SequenceDecoder

            if self._lm is None:
                sequences = SequenceDecoder.from_loop(model, phrases)
            else:
                sequences = SequenceDecoder.from_arpa(model, Path(self._lm))
            return lambda clip, _reject, _count: sequences.decode(clip)
        if not phrases:
            raise MsdasrError("The profile has no phrases yet. Add some first.")
        decoder = PhraseDecoder(model, phrases)
        return lambda clip, reject, count: decoder.decode(clip, reject=reject, alternatives=count)


def adapt(
    data: Place | None,
    profile: Place,
    *,
    model: Place | None = None,
    phrases: Phrases | None = None,
    num_words: int | None = None,
    wait: float | None = None,
    allow_pipes: bool = False,
    jobs: int | None = None,
) -> Profile:
    """Make a profile from the first ``num_words`` clips of ``data`` (default: all), or add them to one that exists.

    ``data`` is a folder of recordings that are named by what was said, a table, or a Kaldi data directory. Clips that
    cannot be used are left out with a warning. Given a ``model``, a profile that exists is rebuilt on it.
    """
    folder = Path(profile)
    check_place(folder)
    typed = {} if phrases is None else as_phrases(phrases)
    wait = None if wait is None else checked_wait(wait)
    takes = [] if data is None else _read_takes(Path(data), num_words, allow_pipes)
    existed = (folder / FILE).exists()
    if not (existed or takes or typed):
        raise MsdasrError(f"There is no profile at {folder} yet. Give recordings or phrases to make one from.")
    result = Profile.create(folder, model=model, exist_ok=True)
    if existed and model is not None:
        result.rebuild(model, jobs=jobs)
    if typed:
        result.add_phrases(typed.values())
    if wait is not None:
        result.configure(wait=wait)
    if takes:
        before = len(result.recordings)
        result.learn_all(takes, jobs=jobs)
        if (repeats := before + len(takes) - len(result.recordings)) > 0:
            log.info(f"Clips whose audio the profile already holds, and which count once: {repeats}.")
    return result


def _unadapted(model: Place | Model | None) -> Model:
    if isinstance(model, Model):
        return model
    from msdasr.models import load_models

    return load_models(model if model is None or isinstance(model, str) else Path(model)).unadapted


def _read_takes(data: Path, count: int | None, allow_pipes: bool) -> list[Spoken]:
    from msdasr.corpus.read import read_corpus

    if count is not None and count < 0:
        raise MsdasrError(f"The number of words cannot be {count}. Give 0 or more.")
    clips = read_corpus(data, need={"text"}, allow_pipes=allow_pipes)[:count]
    if count is not None and len(clips) < count:
        log.warning(f"{data} has only {len(clips)} of the {count} clips that were asked for.")
    if len(clips) > MAX_RECORDINGS:
        raise MsdasrError(
            f"{data} has {len(clips):,} clips, and a profile holds at most {MAX_RECORDINGS:,}. Use fewer."
        )
    if len(speakers := sorted({clip.speaker for clip in clips if clip.speaker not in ("", clip.id)})) > 1:
        log.warning(f"A profile is for one voice, but these clips have {len(speakers)} speakers: {listing(speakers)}.")
    takes = []
    for clip in progress(clips, "Reading recordings"):
        try:
            samples = load(clip)
            check_speech(samples, f"{clip.id} ({clip.path})")
            takes.append(Spoken(_as_typed(clip), samples, clip.id))
        except AudioError as error:
            log.warning(f"Left out: {error}")
    if clips and not takes:
        raise MsdasrError(f"No clip of {data} can be used, so nothing was learned.")
    return takes


def _as_typed(clip: Utterance) -> str:
    """The text with the capitals and punctuation that its table cell, file or folder gave it."""
    spellings = (clip.columns.get("text", ""), clip.path.stem[: len(clip.text)], clip.path.parent.name)
    return next((typed for typed in spellings if "[" not in typed and normalize(typed) == clip.text), clip.text)
