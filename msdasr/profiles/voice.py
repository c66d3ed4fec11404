"""Learning a profile's voice from its recordings. All of it can be done again, so none of it has to be saved."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msdasr.audio.samples import AudioError, read_audio
from msdasr.errors import MsdasrError
from msdasr.parallel import workers
from msdasr.problems import listing
from msdasr.profiles.folder import Folder
from msdasr.profiles.manifest import Manifest, Recording, Tuning, new_id
from msdasr.progress import log, progress
from msdasr.recognition.dictation import Dictation
from msdasr.recognition.doubts import MAX_PHRASES, doubts
from msdasr.recognition.enrollment import Enrollment, Take
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.severity.measures import measure_clip
from msdasr.severity.model_set import ModelSet
from msdasr.text.phrases import Phrase, Reader
from msdasr.whisper.adapter import Adapter

# Enrollment learns from no more than this, which keeps the cost of a take the same at any size of profile.
MAX_TAKES, MAX_SECONDS = 300, 900.0
ENOUGH = 50  # takes, for a voice that only has to tell one phrase's readings apart
PATIENCE = 2.0  # seconds that recognition waits for another thread's learning, before it uses the voice that it has


def chosen(recordings: Sequence[Recording], count: int, seconds: float) -> list[Recording]:
    """Those that fit, oldest first. The latest of each text comes before the second latest of any."""
    seen, order = Counter[str](), []
    for place in reversed(range(len(recordings))):
        order.append((seen[recordings[place].shown], -place))
        seen[recordings[place].shown] += 1
    kept = []
    for _, place in sorted(order)[:count]:
        if (seconds := seconds - recordings[-place].seconds) >= 0:
            kept.append(-place)
    return [recordings[place] for place in sorted(kept)]


class _Takes(NamedTuple):
    usable: list[Take]
    unusable: dict[str, str]  # a recording's id, and why
    doubted: dict[str, str]


class Voice:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._base: tuple[str, ModelSet] | None = None
        self._tuned: tuple[str, ModelSet] | None = None
        self._model: tuple[str, Model] | None = None
        self._said: dict[tuple[str, tuple[str, ...]], str] = {}  # which of its readings a recording holds
        self._is_speech: dict[str, bool] = {}  # by recording
        self._dictated: dict[tuple[str, str], str] = {}  # by base and recording

    @property
    def base(self) -> ModelSet:
        """The models that the profile was built on."""
        while (held := self._base) is None or held[0] != self._folder.manifest.base:
            wanted = self._folder.manifest.base
            try:
                self._base = wanted, ModelSet.load(self._folder.path / f"base-{wanted}")
            except (MsdasrError, OSError) as error:
                if self._folder.manifest.base == wanted:  # otherwise a writer has just replaced it
                    remedy = (
                        "The recordings are safe: rebuild the profile with 'msdasr adapt -o PROFILE --model MODEL'."
                    )
                    raise MsdasrError(f"{error} {remedy}") from error
        return held[1]

    @property
    def is_learned(self) -> bool:
        wanted = self._folder.manifest.voice
        return bool(self._model and self._model[0] == wanted) or self._path(wanted).exists()

    @property
    def model(self) -> Model:
        held = self._model
        if model := self._saved():
            return model
        try:
            return self.learn(patience=PATIENCE if held else -1)
        except TimeoutError:
            assert held
            return held[1]

    def learn(self, jobs: int | None = None, patience: float = -1) -> Model:
        """Catch up with the recordings. Where nothing can be written, the result is only kept in memory."""
        with self.turn(patience):
            if model := self._saved():
                return model
            manifest = self._folder.manifest
            initial = self._initial(manifest)
            takes = self._takes(manifest, initial or self.base, jobs)
            enrollment = self.enroll(takes.usable, initial or self.base)
            with suppress(OSError), self._folder.locked() as latest:
                if latest.voice == manifest.voice:
                    self._path(manifest.voice).unlink(missing_ok=True)
                    latest = latest if initial else replace(latest, tuning=None, tuning_tried=())
                    self._folder.commit(_learned(latest, enrollment, takes))
                    enrollment.model.save(self._path(manifest.voice), with_adapter=False)
            self._model = manifest.voice, enrollment.model
            return enrollment.model

    def rebuild(self, base: ModelSet, name: str, jobs: int | None = None) -> None:
        check_phrases(self._folder.manifest, base)

        def store(latest: Manifest) -> Manifest:
            base.save(self._folder.path / f"base-{(key := new_id())}")
            return replace(latest, base=key, model=name, caution=0.0, tuning=None, tuning_tried=())

        self._start_from(base, store, jobs)

    def conclude_tuning(self, base: str, tuning: Tuning, adapter: Adapter | None, tried: tuple[str, ...]) -> bool:
        """Take the adapter, if any. Returns False, with nothing changed, if its recordings or base are gone."""

        def store(latest: Manifest) -> Manifest | None:
            if latest.base != base or not tuning.fits(latest):
                return None
            if adapter is None:  # an earlier one stays, if it is in use
                return replace(latest, tuning=latest.tuning if latest.adapter else None, tuning_tried=tried)
            adapter.save(self._path(tuning.adapter, "adapter"))
            return replace(latest, tuning=tuning, tuning_tried=tried)

        if adapter:
            return self._start_from(self.base.with_adapter(adapter), store, None)
        with self._folder.locked() as latest:
            if noted := store(latest):
                self._folder.commit(noted)
            return noted is not None

    def _start_from(self, initial: ModelSet, store: Callable[[Manifest], Manifest | None], jobs: int | None) -> bool:
        """Enroll on other models, which ``store`` then saves. The old voice serves until the new one is whole."""
        with self.turn():
            manifest = self._folder.manifest
            takes = self._takes(manifest, initial, jobs)
            enrollment = self.enroll(takes.usable, initial)
            with self._folder.locked() as latest:
                if (changed := store(latest)) is None:
                    return False
                changed = replace(_learned(changed, enrollment, takes), voice=new_id())
                if latest.voice == manifest.voice:  # or else a take came meanwhile, and is yet to be learned
                    enrollment.model.save(self._path(changed.voice), with_adapter=False)
                self._folder.commit(changed)
                if latest.voice == manifest.voice:
                    self._model = changed.voice, enrollment.model
                return True

    @contextmanager
    def turn(self, patience: float = -1) -> Iterator[None]:
        """Keep other learners out, since they write features. Recordings may be added meanwhile."""
        self._folder.manifest  # noqa: B018 (the lock would bring a deleted folder back)
        with ExitStack() as held:
            try:
                held.enter_context(self._folder.lock(".learning", patience))
            except TimeoutError:
                raise
            except OSError:
                pass  # a read-only folder has no writers
            yield

    def takes(self) -> list[Take]:
        """The recordings that enrollment learns from."""
        self.learn()
        with self.turn():
            manifest = self._folder.manifest
            takes, _ = self._read(manifest, self._initial(manifest) or self.base, None)
        return [take for take in takes if take.id not in manifest.withheld]

    def doubts(self, item: Recording, samples: np.ndarray) -> bool:
        """Whether a new recording would be withheld, judged beside the latest takes."""
        with self.turn():
            manifest = self._folder.manifest
            base = self._initial(manifest) or self.base
            takes = [take for take in self._read(manifest, base, None, ENOUGH)[0] if take.id not in manifest.withheld]
        model, read = base.unadapted, Reader(base.unadapted.lexicon, manifest.pronunciations)
        clip, readings = model.analyse(samples), read(Phrase(item.shown, item.said))
        new = Take(item.id, PhraseDecoder(model, readings).decode(clip, alternatives=0).text or readings[0], clip)
        return item.id in doubts(model, [*takes, new], _listed(manifest, read), self._is_speech)

    def dictated_untaught(self, recording_id: str) -> str:
        """What the base, which has learned nothing of this voice, writes for a recording."""
        if (key := (self._folder.manifest.base, recording_id)) not in self._dictated:
            model, samples = self.base.unadapted, read_audio(self._folder.audio_path(recording_id))
            dictation = Dictation(replace(model, lexicon=model.lexicon.for_dictation({})))
            self._dictated[key] = dictation.transcribe(samples, alternatives=0).text
        return self._dictated[key]

    def enroll(self, takes: Sequence[Take], base: ModelSet | None = None) -> Enrollment:
        """What these takes alone would teach. Nothing is saved."""
        paths = [self._folder.audio_path(take.id) for take in takes]
        base = base or self._initial(self._folder.manifest) or self.base
        return base.enroll(takes, lambda: [measure_clip(read_audio(path)) for path in paths])

    def _path(self, key: str, kind: str = "voice") -> Path:
        return self._folder.path / f"{kind}-{key}.msdasr"

    def _initial(self, manifest: Manifest) -> ModelSet | None:
        """The base, with the tuned adapter if one is in use. None if that cannot be read."""
        if not manifest.adapter:
            return self.base
        if (held := self._tuned) is None or held[0] != manifest.adapter:
            try:
                adapter = Adapter.load(self._path(manifest.adapter, "adapter"))
            except MsdasrError, OSError:
                return None
            held = self._tuned = manifest.adapter, self.base.with_adapter(adapter)
        return held[1]

    def _saved(self) -> Model | None:
        """Its file leaves out the adapter, which is large and does not change with a take."""
        manifest, held = self._folder.manifest, self._model
        if held and held[0] == manifest.voice:
            return held[1]
        with suppress(MsdasrError, OSError):
            model = Model.load(self._path(manifest.voice))
            if any(front_end.kind != "mfcc" for front_end in model.front_ends):
                if (initial := self._initial(manifest)) is None:
                    return None
                model = model.with_adapter(initial.unadapted.adapter)
            self._model = manifest.voice, model
            return model
        return None

    def _takes(self, manifest: Manifest, base: ModelSet, jobs: int | None) -> _Takes:
        (takes, unusable), model = self._read(manifest, base, jobs), base.unadapted
        doubted = doubts(
            model, takes, _listed(manifest, Reader(model.lexicon, manifest.pronunciations)), self._is_speech
        )
        return _Takes([take for take in takes if take.id not in doubted], unusable, doubted)

    def _read(
        self, manifest: Manifest, base: ModelSet, jobs: int | None, most: int = MAX_TAKES
    ) -> tuple[list[Take], dict[str, str]]:
        """The chosen recordings as takes, and why each of the others is unusable."""
        model, unusable = base.unadapted, dict[str, str]()
        read = Reader(model.lexicon, manifest.pronunciations)

        def take(item: Recording) -> Take | None:
            ways, path = readings[item.id], self._folder.audio_path(item.id)
            try:
                if damage := self._folder.damage(item) or ("" if ways else "has a text that cannot be said"):
                    raise AudioError(damage)
                clip = self._folder.features.clip(item.id, model.front_ends, lambda: read_audio(path))
            except AudioError as error:
                unusable[item.id] = error.reason
                return None
            return Take(item.id, ways[0], clip, item.confirmed)

        items = chosen(manifest.teaching, most, MAX_SECONDS)
        readings = {item.id: read(Phrase(item.shown, item.said)) for item in items}
        # Without jobs the work stays on this thread, so a server's recognizer and its learning share one encoder.
        with workers(jobs) if jobs else nullcontext(map) as mapper:
            takes = list(filter(None, progress(mapper(take, items), "Analysing recordings", len(items))))
        if unusable:
            named = [f"{r.name or r.id} ('{r.shown}') {unusable[r.id].rstrip('.')}" for r in items if r.id in unusable]
            log.warning(f"Recordings that teach nothing: {listing(named)}.")
        return self._as_said(takes, readings, base), unusable

    def _as_said(self, takes: list[Take], readings: dict[str, tuple[str, ...]], base: ModelSet) -> list[Take]:
        """Where a text has several readings, the voice that the other takes teach tells which one a take holds."""
        keys = {take.id: (take.id, readings[take.id]) for take in takes if readings[take.id][1:]}
        if unheard := [take for take in takes if take.id in keys and keys[take.id] not in self._said]:
            model = self.enroll([take for take in takes if take.id not in keys][-ENOUGH:], base).model
            for take in unheard:
                heard = PhraseDecoder(model, readings[take.id]).decode(take.clip, alternatives=0).text
                self._said[keys[take.id]] = heard or take.text
        return [replace(take, text=self._said[keys[take.id]]) if take.id in keys else take for take in takes]


def check_phrases(manifest: Manifest, base: ModelSet) -> None:
    """Refuse a model that cannot pronounce them."""
    read = Reader(base.baseline.lexicon, manifest.pronunciations)
    base.baseline.pronounce(word for phrase in manifest.phrases for way in read(phrase) for word in way.split())


def _listed(manifest: Manifest, read: Reader) -> list[str]:
    return [way for phrase in manifest.phrases[-MAX_PHRASES:] for way in read(phrase)[:1]]


def _learned(manifest: Manifest, enrollment: Enrollment, takes: _Takes) -> Manifest:
    return replace(
        manifest,
        transform=enrollment.form,
        speech_seconds=round(float(enrollment.speech_seconds), 2),
        level=enrollment.level,
        suspects=enrollment.suspects | takes.unusable | takes.doubted,
        withheld=tuple(takes.doubted),
    )
