"""Recognition and adaptation for programs. The command line and the server are built on this."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msdasr.audio.samples import MAX_SECONDS, RATE, AudioError
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.problems import listing
from msdasr.profiles import lines, tuning
from msdasr.profiles.favour import FavouringDictation, own_names
from msdasr.profiles.folder import Folder
from msdasr.profiles.inputs import EVERYDAY, Audio, Phrases, Place, as_lines, as_models, as_samples
from msdasr.profiles.manifest import MAX_RECORDINGS, checked_wait
from msdasr.profiles.profile import Profile, check_speech
from msdasr.progress import log, progress
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.result import Alternative, Result
from msdasr.text.normalize import normalize
from msdasr.text.phrases import Phrase, Reader, Vocabulary, find_phrase
from msdasr.text.readings import plain

MAX_DICTATION_SECONDS = 3600.0

Decode = Callable[[np.ndarray, bool, int], Result]  # samples, whether to reject, and how many alternatives


class _Ready(NamedTuple):
    model: Model
    phrases: Sequence[Phrase]
    decode: Decode


class Recognizer:
    """Tells what a clip holds. Threads may share one, and it follows every change to its profile.

    Give a ``model`` (a shipped model's name, a model file, or an experiment's ``models`` folder) or a ``profile``.
    What may be said is one of ``phrases``, any sequence of the phrases in ``loop``, or what the ARPA file ``lm``
    allows. The default is the profile's phrases or, without a profile, a list of everyday ones. With ``dictate`` it is
    any English, and ``phrases`` and the profile's own names and phrases are only favoured.
    """

    def __init__(
        self,
        model: Place | Model | None = None,
        *,
        profile: Place | Profile | None = None,
        phrases: Phrases | None = None,
        loop: Phrases | None = None,
        lm: Place | None = None,
        dictate: bool = False,
        reject: bool = False,
    ) -> None:
        if model is not None and profile is not None:
            raise MsdasrError("A profile holds its own model. Give a model or a profile, not both.")
        if sum(choice is not None for choice in (phrases, loop, lm)) > 1:
            raise MsdasrError("Give only one of phrases, loop and lm.")
        if dictate and (loop is not None or lm is not None):
            raise MsdasrError("Dictation takes any English, so it has no loop or lm.")
        self.reject, self._dictate = reject, dictate
        self.max_seconds = MAX_DICTATION_SECONDS if dictate else MAX_SECONDS
        self._loop, self._lm = loop is not None, lm
        self._check_rejection(reject)
        self.profile = profile if profile is None or isinstance(profile, Profile) else Profile(profile)
        self._source = self.profile or (model if isinstance(model, Model) else as_models(model)[0].unadapted)
        given = loop if phrases is None else phrases
        if given is None and self.profile is None and lm is None and not dictate:
            given = EVERYDAY
        self._given = None if given is None else lines.usable(*as_lines(given), self._reader(self._model()))
        self._lock = threading.Lock()
        self._ready: _Ready | None = None
        ready = self._current()
        if not dictate and (alike := lines.same_sounding(ready.phrases, self._reader(ready.model))):
            groups = listing([" = ".join(group) for group in alike])
            log.warning(f"These sound the same, so they cannot be told apart: {groups}.")

    @property
    def model(self) -> Model:
        return self._current().model

    @property
    def phrases(self) -> list[str]:
        """As typed. Empty with an n-gram model."""
        return [phrase.text for phrase in self._current().phrases]

    def recognize(
        self, audio: Audio, *, rate: float = RATE, reject: bool | None = None, alternatives: int = 5
    ) -> Result:
        """Recognize a file, a file's bytes, or an array sampled at ``rate``. Phrases come back as they were typed.

        With 0 ``alternatives`` and no rejection there is no confidence either, which is faster.
        """
        self._check_rejection(reject)
        if alternatives < 0:
            raise MsdasrError("The number of alternatives cannot be negative.")
        samples = as_samples(audio, rate, self.max_seconds)
        return self._current().decode(samples, self.reject if reject is None else reject, alternatives)

    def _check_rejection(self, reject: bool | None) -> None:
        if reject and (self._loop or self._lm is not None):
            raise MsdasrError("Rejection needs a list of phrases: a loop or an n-gram model gives no confidence.")
        if reject and self._dictate:
            raise MsdasrError("Rejection needs a list of phrases. Dictation marks its doubtful words instead.")

    def _model(self) -> Model:
        return self._source.model if isinstance(self._source, Profile) else self._source

    def _reader(self, model: Model) -> Reader:
        return Reader(model.lexicon, self.profile.manifest.pronunciations if self.profile else {})

    def _dictation(self, model: Model) -> Decode:
        manifest = self.profile.manifest if self.profile else None
        phrases = [*(manifest.phrases if manifest else ()), *(self._given or ())]
        dictation = FavouringDictation(model, phrases, self._reader(model), own_names(manifest, phrases))
        return lambda samples, _reject, count: dictation.transcribe(samples, alternatives=count)

    def _current(self) -> _Ready:
        with self._lock:
            model = self._model()
            phrases = self._given or (self.profile.manifest.phrases if self.profile and self._lm is None else ())
            ready = self._ready
            if ready is None or ready.model is not model or (ready.phrases is not phrases and ready.phrases != phrases):
                if self._dictate:
                    decode = self._dictation(model)
                elif self._loop or self._lm is not None:
                    decode = _sequence_decoder(model, phrases, self._reader(model), self._lm)
                else:
                    decode = _phrase_decoder(model, Vocabulary(phrases, self._reader(model)))
                ready = self._ready = _Ready(model, phrases, decode)
            return ready


def _phrase_decoder(model: Model, words: Vocabulary) -> Decode:
    if not words.readings:
        raise MsdasrError("The profile has no phrases yet. Add some first.")
    decoder = PhraseDecoder(model, words.readings)

    def decode(samples: np.ndarray, reject: bool, count: int) -> Result:
        """A phrase is followed by those that read as it does, with its confidence."""
        result = decoder.decode(model.analyse(samples), reject=reject, alternatives=count)
        shown = [
            Alternative(text, other.confidence)
            for other in result.alternatives
            for text in (other.text, *words.twins.get(other.text, ()))
        ]
        return replace(result, alternatives=tuple(shown[:count]))

    return decode


def _sequence_decoder(model: Model, phrases: Sequence[Phrase], read: Reader, lm: Place | None) -> Decode:
    from msdasr.recognition.sequences import SequenceDecoder

    def as_written(phrase: Phrase) -> list[str]:
        """A sequence comes back as its words, so "5" stays "5" where the lexicon can say that."""
        words = plain(phrase.text)
        return [words] if not phrase.said and all(word.isalnum() for word in words.split()) else list(read(phrase))

    typed = {way: phrase.text for phrase in reversed(phrases) for way in as_written(phrase)}
    decoder = SequenceDecoder.from_arpa(model, Path(lm)) if lm else SequenceDecoder.from_loop(model, list(typed)[::-1])

    def decode(samples: np.ndarray, _reject: bool, _count: int) -> Result:
        result = decoder.decode(model.analyse(samples))
        return replace(result, text=typed.get(result.text, result.text))

    return decode


def adapt(
    data: Place | None,
    profile: Place,
    *,
    model: Place | None = None,
    phrases: Phrases | None = None,
    num_words: int | None = None,
    wait: float | None = None,
    tune: bool = False,
    allow_pipes: bool = False,
    jobs: int | None = None,
) -> Profile:
    """Make a profile from the first ``num_words`` clips of ``data`` (default: all), or add them to one that exists.

    ``data`` is a folder of recordings that are named by what was said, a table, or a Kaldi data directory. Clips that
    cannot be used are left out with a warning. Given a ``model``, a profile that exists is rebuilt on it. ``tune``
    then tunes the network too, which takes minutes.
    """
    folder = Folder(Path(profile))
    folder.check_free()
    existed = folder.exists()
    wait = None if wait is None else checked_wait(wait)
    initial = (Profile(profile).base if existed and model is None else as_models(model)[0]).unadapted
    if tune and (reason := tuning.obstacle(initial)):
        raise MsdasrError(reason)
    given = [] if phrases is None else lines.usable(*as_lines(phrases), Reader(initial.lexicon))
    known = [*(folder.manifest.phrases if existed else ()), *given]
    clips = [] if data is None else _read_clips(Path(data), num_words, allow_pipes, known)
    if not (existed or clips or given):
        raise MsdasrError(f"There is no profile at {folder.path} yet. Give recordings or phrases to make one from.")
    Profile.create(profile, model=model, exist_ok=True)
    result = Profile(profile, learn_later=lambda: None)
    if existed and model is not None:
        result.rebuild(model, jobs=jobs)
    if given:
        result.add_phrases(given)
        for phrase in given:
            if phrase.said:
                result.edit_phrase(phrase.text, said=phrase.said)
    if wait is not None:
        result.configure(wait=wait)
    if clips:
        before = len(result.recordings)
        result.learn_all(clips)
        if (repeats := before + len(clips) - len(result.recordings)) > 0:
            log.info(f"Clips whose audio the profile already holds, and which count once: {repeats}.")
    result.voice.learn(jobs)
    if tune and not result.tune(jobs=jobs):
        log.warning(
            "Tuning did no better on the recordings that it held out, so the voice stays as it was. Record more."
        )
    return Profile(profile)


def _read_clips(
    data: Path, count: int | None, allow_pipes: bool, known: Sequence[Phrase]
) -> list[tuple[str, np.ndarray, str]]:
    if count is not None and count < 0:
        raise MsdasrError(f"The number of words cannot be {count}. Give 0 or more.")
    clips = read_corpus(data, need={"text"}, allow_pipes=allow_pipes, phrases={normalize(p.text) for p in known})[
        :count
    ]
    if count is not None and len(clips) < count:
        log.warning(f"{data} has only {len(clips)} of the {count} clips that were asked for.")
    if len(clips) > MAX_RECORDINGS:
        raise MsdasrError(
            f"{data} has {len(clips):,} clips, and a profile holds at most {MAX_RECORDINGS:,}. Use fewer."
        )
    if len(speakers := sorted({clip.speaker for clip in clips if clip.speaker not in ("", clip.id)})) > 1:
        log.warning(f"A profile is for one voice, but these clips have {len(speakers)} speakers: {listing(speakers)}.")
    usable = []
    for clip in progress(clips, "Reading recordings"):
        try:
            samples = load(clip)
            check_speech(samples, f"{clip.id} ({clip.path})")
            usable.append((_as_typed(clip, known), samples, clip.id))
        except AudioError as error:
            log.warning(f"Left out: {error}")
    if clips and not usable:
        raise MsdasrError(f"No clip of {data} can be used, so nothing was learned.")
    return usable


def _as_typed(clip: Utterance, known: Sequence[Phrase]) -> str:
    """The text as its table cell, file or folder gave it. There, brackets hold a note, unless a phrase has them."""
    typed = clip.columns.get("text", "")
    return typed if normalize(typed) == clip.text and ("[" not in typed or find_phrase(known, typed)) else clip.text
