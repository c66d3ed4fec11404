"""Recognition for programs. The command line and the server are built on this."""

import threading
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msdasr.audio.samples import MAX_SECONDS, RATE
from msdasr.errors import MsdasrError
from msdasr.features.projection import Projection
from msdasr.live.listener import Listener
from msdasr.live.owner import Owner
from msdasr.live.wake import WakePhrase
from msdasr.problems import listing
from msdasr.profiles import lines
from msdasr.profiles.favour import favouring_dictation, own_names
from msdasr.profiles.inputs import (
    EVERYDAY,
    Audio,
    Commands,
    Phrases,
    Place,
    as_commands,
    as_lines,
    as_models,
    as_samples,
)
from msdasr.profiles.manifest import DEFAULT_WAIT, checked_eagerness, checked_wait
from msdasr.profiles.profile import Profile
from msdasr.progress import log
from msdasr.recognition.commands import CommandDecoder
from msdasr.recognition.eagerness import EAGERNESS
from msdasr.recognition.early import EarlyAnswers
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.result import ANOTHER_VOICE, Result
from msdasr.text.commands import Command
from msdasr.text.phrases import Phrase, Reader, Vocabulary
from msdasr.text.readings import plain

MAX_DICTATION_SECONDS = 3600.0

Decode = Callable[[np.ndarray, bool, int], Result]  # samples, whether to reject, and how many alternatives
ForSpeaker = Callable[[Iterable[np.ndarray]], Decode]
Early = Callable[[np.ndarray], Result | None]


class _Ready(NamedTuple):
    model: Model
    phrases: Sequence[Phrase]
    commands: Sequence[Command]
    caution: float
    wake_caution: float  # the same, without what tuning adds
    decode: Decode
    answer_early: Early | None = None
    for_speaker: ForSpeaker | None = None


class Recognizer:
    """Tells what a clip holds. Threads may share one, and it follows every change to its profile.

    Give a ``model`` (a shipped model's name, a model file, or an experiment's ``models`` folder) or a ``profile``.
    What may be said is one of ``phrases`` and ``commands``, any sequence of the phrases in ``loop``, or what the ARPA
    file ``lm`` allows. The default is the profile's phrases and commands or, without a profile, everyday phrases. With
    ``dictate`` it is any English, and ``phrases`` and the profile's own names and phrases are only favoured.

    ``eagerness`` says how readily rejection lets a phrase through (default: the profile's). With ``only_my_voice``,
    speech that does not sound like the profile's recordings gets no words.
    """

    def __init__(
        self,
        model: Place | Model | None = None,
        *,
        profile: Place | Profile | None = None,
        phrases: Phrases | None = None,
        commands: Commands | None = None,
        loop: Phrases | None = None,
        lm: Place | None = None,
        dictate: bool = False,
        reject: bool = False,
        eagerness: str | None = None,
        only_my_voice: bool = False,
    ) -> None:
        if model is not None and profile is not None:
            raise MsdasrError("A profile holds its own model. Give a model or a profile, not both.")
        if sum(choice is not None for choice in (phrases, loop, lm)) > 1:
            raise MsdasrError("Give only one of phrases, loop and lm.")
        if dictate and (loop is not None or lm is not None):
            raise MsdasrError("Dictation takes any English, so it has no loop or lm.")
        if commands is not None and (dictate or loop is not None or lm is not None):
            raise MsdasrError("Commands go with phrases, and with none of dictate, loop and lm.")
        self._commands = None if commands is None else as_commands(commands)
        self.reject, self._dictate = reject, dictate
        self.max_seconds = MAX_DICTATION_SECONDS if dictate else MAX_SECONDS
        self._loop, self._lm = loop is not None, lm
        self._check_rejection(reject)
        self.profile = profile if profile is None or isinstance(profile, Profile) else Profile(profile)
        self._eagerness, self._only_my_voice = eagerness and checked_eagerness(eagerness), only_my_voice
        self._owner = Owner(self.profile)
        if only_my_voice:
            self._owner.require()
        self._source = self.profile or (model if isinstance(model, Model) else as_models(model)[0].unadapted)
        given = loop if phrases is None else phrases
        if given is None and self.profile is None and lm is None and commands is None and not dictate:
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

    @property
    def commands(self) -> list[Command]:
        return list(self._current().commands)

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
        result = self._current().decode(samples, self.reject if reject is None else reject, alternatives)
        return ANOTHER_VOICE if self._only_my_voice and result.text and not self._owner.matches(samples) else result

    @property
    def adapts_to_speakers(self) -> bool:
        """Whether `for_speaker` does anything: with a loop or an n-gram model, and speaker-adaptive training."""
        return self._current().for_speaker is not None

    def for_speaker(self, clips: Iterable[Audio], *, rate: float = RATE) -> Recognizer:
        """One that has learned a voice from these clips, which need no texts. It reads only as many as it needs."""
        ready, own = self._current(), copy(self)
        if ready.for_speaker:
            own._ready = ready._replace(decode=ready.for_speaker(as_samples(c, rate, self.max_seconds) for c in clips))
        return own

    def answer_early(self, samples: np.ndarray) -> Result | None:
        """The result for speech that has paused, if no more speech could change it. Only a list gives one."""
        return early(samples) if (early := self._current().answer_early) else None

    def listener(
        self, *, wait: float | None = None, wake: str | None = None, only_my_voice: bool | None = None
    ) -> Listener:
        """For a stream, in which ``wait`` seconds without speech end an utterance (default: the profile's).

        Given ``wake``, only what follows that phrase is recognized, and then by default only in the profile's voice.
        """
        manifest, find_wake = self.profile.manifest if self.profile else None, None
        wait = (manifest.wait if manifest else DEFAULT_WAIT) if wait is None else checked_wait(wait)
        if only_my_voice:
            self._owner.require()
        elif only_my_voice is None:
            only_my_voice = self._only_my_voice or bool(wake is not None and manifest and manifest.only_my_voice)
        if wake is not None:
            read = self._reader(self._model())
            readings = read(lines.checked(Phrase(wake), read))
            made = lru_cache(1)(lambda model, caution: WakePhrase(model.with_caution(caution), readings))

            def find_wake(samples: np.ndarray) -> float | None:
                return made((ready := self._current()).model, ready.wake_caution).end_in(samples)

        return Listener(
            lambda samples: self._current().decode(samples, self.reject, 5),
            wait,
            answer_early=self.answer_early if self.reject else None,
            find_wake=find_wake,
            is_owner=self._owner.matches if only_my_voice else lambda samples: True,
        )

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
        dictation = favouring_dictation(model, phrases, self._reader(model), own_names(manifest, phrases))
        return lambda samples, _reject, count: dictation.transcribe(samples, alternatives=count)

    def _current(self) -> _Ready:
        with self._lock:
            model = self._model()
            manifest = self.profile.manifest if self.profile else None
            phrases: Sequence[Phrase] = self._given or ()
            commands: Sequence[Command] = self._commands or ()
            if manifest and not (phrases or commands) and self._lm is None:
                phrases, commands = manifest.phrases, () if self._dictate else manifest.commands
            eagerness = self._eagerness or (manifest.eagerness if manifest else "usual")
            ready, caution = self._ready, EAGERNESS[eagerness] + (manifest.whole_caution if manifest else 0.0)
            if ready is None or ready[:4] != (model, phrases, commands, caution):
                own, model, early, for_speaker = model, model.with_caution(caution), None, None
                if self._dictate:
                    decode = self._dictation(model)
                elif self._loop or self._lm is not None:
                    decode, for_speaker = _sequence_decoder(model, phrases, self._reader(model), self._lm)
                elif commands:
                    recorded = (Phrase(item.shown, item.said) for item in (manifest.teaching if manifest else ()))
                    decoder = CommandDecoder(model, commands, self._reader(model), phrases, recorded)
                    decode = partial(_decode, decoder, decoder.vocabulary)
                else:
                    decode, early = _phrase_decoder(model, Vocabulary(phrases, self._reader(model)))
                wake_caution = EAGERNESS[eagerness] + (manifest.caution if manifest else 0.0)
                ready = self._ready = _Ready(own, phrases, commands, caution, wake_caution, decode, early, for_speaker)
            return ready


def _phrase_decoder(model: Model, words: Vocabulary) -> tuple[Decode, Early]:
    if not words.readings:
        raise MsdasrError("The profile has no phrases yet. Add some first.")
    decoder = PhraseDecoder(model, words.readings)
    early = cache(partial(EarlyAnswers, decoder, words.readings))  # only a stream needs it

    def answer_early(samples: np.ndarray) -> Result | None:
        result = early().decode(model.analyse(samples))
        return result and _with_twins(result, words, len(result.alternatives))

    return partial(_decode, decoder, words), answer_early


def _decode(
    decoder: PhraseDecoder | CommandDecoder, words: Vocabulary, samples: np.ndarray, reject: bool, count: int
) -> Result:
    return _with_twins(decoder.decode(decoder.model.analyse(samples), reject=reject, alternatives=count), words, count)


def _with_twins(result: Result, words: Vocabulary, count: int) -> Result:
    """A phrase is followed by those that read as it does, with its confidence."""
    shown = [
        replace(other, text=text)
        for other in result.alternatives
        for text in (other.text, *words.twins.get(other.text, ()))
    ]
    return replace(result, alternatives=tuple(shown[:count]))


def _sequence_decoder(
    model: Model, phrases: Sequence[Phrase], read: Reader, lm: Place | None
) -> tuple[Decode, ForSpeaker | None]:
    from msdasr.recognition.sequences import SequenceDecoder

    def as_written(phrase: Phrase) -> list[str]:
        """A sequence comes back as its words, so "5" stays "5" where the lexicon can say that."""
        words = plain(phrase.text)
        return [words] if not phrase.said and words.replace(" ", "").isalnum() else list(read(phrase))

    typed = {way: phrase.text for phrase in reversed(phrases) for way in as_written(phrase)}
    decoder = SequenceDecoder.from_arpa(model, Path(lm)) if lm else SequenceDecoder.from_loop(model, list(typed)[::-1])

    def decode(transform: Projection | None, samples: np.ndarray, _reject: bool, _count: int) -> Result:
        clip = model.analyse(samples)
        result = decoder.decode(clip, transform or decoder.transform_for([clip]))
        return replace(result, text=typed.get(result.text, result.text))

    def for_speaker(clips: Iterable[np.ndarray]) -> Decode:
        return partial(decode, decoder.transform_for(map(model.analyse, clips)))

    return partial(decode, None), for_speaker if model.hmm.canonical else None
