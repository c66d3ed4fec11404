"""A profile, as programs and the doors use it."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from msdasr.audio.samples import RATE
from msdasr.profiles import archive, changes, commands, creation, lines, phrase_changes, recordings, tuning
from msdasr.profiles.folder import MENDED, Folder
from msdasr.profiles.inputs import Audio, Commands, Phrases, Place, as_commands, as_lines, as_models, as_samples
from msdasr.profiles.lines import Line
from msdasr.profiles.manifest import (
    Change,
    Items,
    Manifest,
    Recording,
    checked_eagerness,
    checked_name,
    checked_wait,
    new_id,
)
from msdasr.profiles.recordings import Said
from msdasr.profiles.voice import Voice
from msdasr.progress import share_done
from msdasr.recognition.model import Model
from msdasr.severity.model_set import ModelSet
from msdasr.storage import atomic
from msdasr.text.commands import Command
from msdasr.text.normalize import normalize
from msdasr.text.phrases import Phrase, Reader


class Added(NamedTuple):
    change: Change | None
    lines: list[Line]  # what became of each


class Recorded(NamedTuple):
    change: Change | None
    recordings: list[Recording]


class Profile:
    """One person's voice and phrases. Threads and processes may read and change the same profile at once.

    A method that returns a `Change` can be undone; it returns None if nothing had to change.
    """

    def __init__(self, folder: Place, *, learn_later: Callable[[], object] | None = None) -> None:
        """Open a profile that exists. Given ``learn_later``, a change calls that in place of learning the voice."""
        self.folder = Path(folder).absolute()
        self.files = Folder(self.folder)
        self.voice = Voice(self.files)
        self._learn_later = learn_later
        self._notes: list[str] = []
        self.manifest  # noqa: B018 (refuses a wrong folder now)

    @classmethod
    def create(
        cls, folder: Place, *, model: Place | None = None, name: str | None = None, exist_ok: bool = False
    ) -> Profile:
        """Make an empty profile, which only its owner can read, in a new or empty folder."""
        return cls(creation.create(folder, model, name, exist_ok))

    @classmethod
    def from_export(cls, path: Place | IO[bytes], folder: Place, *, model: Place | None = None) -> Profile:
        """Make a profile from what `export` wrote, by learning its recordings on ``model``. It is made under a hidden
        name, so a failure or a kill leaves no part of it in ``folder``."""
        left_out = creation.from_export(path, folder, model)
        profile = cls(folder)
        profile._notes += [archive.left_out_note(left_out)] if left_out else []
        return profile

    @property
    def manifest(self) -> Manifest:
        """The profile as it is on disk now. It stays the same object until the profile changes."""
        return self.files.manifest

    @property
    def phrases(self) -> list[str]:
        """As typed."""
        return list(self.manifest.by_text)

    @property
    def commands(self) -> tuple[Command, ...]:
        return self.manifest.commands

    @property
    def recordings(self) -> tuple[Recording, ...]:
        return self.manifest.teaching

    @property
    def checks(self) -> tuple[Recording, ...]:
        return tuple(item for item in self.manifest.recordings if item.task)

    @property
    def model(self) -> Model:
        """The model of this voice."""
        return self.voice.model

    @property
    def base(self) -> ModelSet:
        """The models that enrollment starts from."""
        return self.voice.base

    @property
    def reader(self) -> Reader:
        """Gives the readings that a phrase is listened for by."""
        return Reader(self.base.baseline.lexicon, self.manifest.pronunciations)

    @property
    def notes(self) -> list[str]:
        """What its user should know of how it was opened or imported."""
        return self._notes + [MENDED] * self.files.mended

    def audio_path(self, recording_id: str) -> Path:
        return self.files.audio_path(recording_id)

    def phrase(self, key: str) -> Phrase:
        """By its id or its text."""
        return phrase_changes.find(self.manifest, key)

    def add_phrases(self, phrases: Phrases) -> Added:
        """They work at once, recorded or not. A phrase that is already there stays as it is."""
        given, name = as_lines(phrases)
        found = lines.examine(given, self.manifest.by_text, self.reader)
        lines.report(found, name)

        def add(manifest: Manifest) -> Manifest:
            manifest, found[:] = phrase_changes.added(manifest, found)
            return manifest

        return Added(self._change(add), found)

    def edit_phrase(self, key: str, *, text: str | None = None, said: Sequence[str] | None = None) -> Change | None:
        """Change what a phrase shows, or the ways to say it. Its recordings follow."""
        return self._change(lambda manifest: phrase_changes.edited(manifest, key, text, said, self.reader))

    def remove_phrases(self, phrases: Iterable[str]) -> Change | None:
        """By text or id. Their recordings stay, and go on teaching the voice."""
        keys = [phrases] if isinstance(phrases, str) else list(phrases)
        return self._change(lambda manifest: phrase_changes.removed(manifest, keys), make_room=True)

    def add_commands(self, given: Commands, *, replacing: bool = True) -> Change | None:
        """They work at once. With ``replacing``, they take the place of the profile's commands of the same intents."""
        new = as_commands(given)
        return self._change(lambda manifest: commands.added(manifest, new, self.reader, replacing=replacing))

    def edit_command(self, command_id: str, command: Command) -> Change | None:
        return self._change(lambda manifest: commands.edited(manifest, command_id, command, self.reader))

    def remove_commands(self, keys: Iterable[str]) -> Change | None:
        """By id or intent."""
        return self._change(lambda manifest: commands.removed(manifest, keys), make_room=True)

    def learn(self, text: str, audio: Audio, *, rate: float = RATE, listed: bool = True) -> Recording:
        """Add one recording of ``text``, and add ``text`` to the phrases unless ``listed`` is False."""
        name = Path(audio).name if isinstance(audio, str | os.PathLike) else ""
        return self.learn_all([(text, as_samples(audio, rate), name)], listed=listed).recordings[0]

    def learn_all(
        self,
        clips: Iterable[Said],
        *,
        listed: bool = True,
        replaces: Collection[str] = (),
        jobs: int | None = None,
    ) -> Recorded:
        """Add all of the clips or none, each a text, its samples, and perhaps a name. Audio that the profile already
        holds only gets its new text. The recordings that these replace go to the trash, unless a clip is doubted:
        then one of them stays until that is confirmed."""
        made, doubted = list[Recording](), dict[str, str]()
        if replaced := [item.id for item in self.recordings if item.id in replaces]:
            clips = list(clips)
            for text, samples, *name in clips:
                recordings.check_speech(samples, *name)
                item = recordings.recording_of(recordings.phrase_of(text, self.manifest.phrases, self.reader), samples)
                if item.id not in replaced and self.voice.doubts(item, samples):
                    doubted[item.id] = replaced[0]

        def add(manifest: Manifest) -> Manifest:
            manifest, made[:] = recordings.added(
                manifest, clips, self.reader, self.files.store, listed=listed, replaces=replaces, doubted=doubted
            )
            return manifest

        return Recorded(self._change(add, jobs=jobs), made)

    def add_check(self, task: str, text: str, samples: np.ndarray) -> Recording:
        """Keep a recording of a speech check, which teaches nothing."""
        item = replace(recordings.recording_of(Phrase(text).tidy(), samples), task=task)

        def add(manifest: Manifest) -> Manifest:
            manifest = recordings.with_check(manifest, item)
            self.files.store(item, samples)
            return manifest

        self._change(add)
        return item

    def relabel(self, recording_id: str, text: str) -> Change | None:
        """Say what a recording really holds."""
        return self._change(lambda manifest: recordings.relabelled(manifest, recording_id, text, self.reader))

    def confirm(self, recording_id: str) -> Change | None:
        """Say that a recording which is withheld does hold its text. It then teaches, however it sounds."""
        return self._change(lambda manifest: recordings.confirmed(manifest, recording_id))

    def discard(self, recording_ids: Iterable[str]) -> Change | None:
        """Move recordings to the trash, where they teach nothing."""
        keys = set(recording_ids)
        return self._change(lambda manifest: recordings.discarded(manifest, keys), make_room=True)

    def undo(self, change_id: str) -> Change | None:
        return self._change(lambda manifest: changes.undone(manifest, change_id), make_room=True)

    def forget(self, recording_id: str) -> None:
        """Erase a recording for good, with all that was learned from it."""
        self._erase(lambda manifest: recordings.anywhere(manifest, recording_id))

    def empty_trash(self, change_id: str | None = None) -> None:
        """Erase for good what one change removed, or what all did."""
        self._erase(lambda manifest: changes.in_trash(manifest, change_id))

    def rebuild(self, model: Place | None = None, *, jobs: int | None = None) -> None:
        """Learn the voice again from its recordings, on another model (default: "encoder")."""
        self.voice.rebuild(*as_models(model), jobs)

    def tune(self, *, jobs: int | None = None, progress: Callable[[float], object] | None = None) -> bool:
        """Tune the network to the recordings, which takes minutes. Returns whether the result was taken: it must be no
        worse on recordings that were held out. ``progress`` is called with the share that is done."""
        with share_done("Tuning") as bar:
            return tuning.tune(self.files, self.voice, threads=jobs, progress=progress or bar)

    def configure(
        self,
        *,
        name: str | None = None,
        wait: float | None = None,
        pronunciations: Mapping[str, Sequence[str]] | None = None,
        tune: bool | None = None,
        eagerness: str | None = None,
        wake: str | None = None,
        only_my_voice: bool | None = None,
    ) -> None:
        """``wait`` is the seconds of quiet that end a phrase. ``pronunciations`` gives words, such as names, the
        spellings that sound as they do, in every phrase; an empty list takes that back. ``tune`` says whether
        a server tunes the profile by itself. ``eagerness`` says how readily a phrase is accepted. ``wake`` and
        ``only_my_voice`` are for listening hands-free."""
        choices = {
            "tune": None if tune is None else bool(tune),
            "eagerness": None if eagerness is None else checked_eagerness(eagerness),
            "wake": wake and lines.checked(Phrase(wake), self.reader).text,
            "only_my_voice": None if only_my_voice is None else bool(only_my_voice),
        }
        given = lines.checked_pronunciations(pronunciations, self.reader) if pronunciations else {}
        words = set(map(normalize, given))

        def change(manifest: Manifest) -> Manifest:
            kept = {word: ways for word, ways in manifest.pronunciations.items() if normalize(word) not in words}
            return replace(
                manifest,
                name=manifest.name if name is None else checked_name(name),
                wait=manifest.wait if wait is None else checked_wait(wait),
                choices=manifest.choices | {name: value for name, value in choices.items() if value is not None},
                pronunciations=kept | {word: ways for word, ways in given.items() if ways},
            )

        self._change(change)

    def export(self, path: Place) -> None:
        """Write the phrases, commands, settings and recordings as one zip file, which only its owner can read."""
        with atomic(Path(path)) as scratch:
            scratch.touch(0o600)
            with scratch.open("wb") as file:
                file.writelines(archive.pack(self.files, self.manifest))

    def delete(self) -> None:
        """Erase the folder for good, with every recording."""
        self.manifest  # noqa: B018 (refuses a folder that is no profile)
        self.files.erase()

    def _change(
        self, change: Callable[[Manifest], Manifest], *, make_room: bool = False, jobs: int | None = None
    ) -> Change | None:
        with self.files.locked() as before:
            after = change(before)
            if after is not before:
                self._commit(before, after, make_room)
        self._catch_up(jobs)
        last = after.changes[-1] if after.changes else None
        return last if last and all(last.id != earlier.id for earlier in before.changes) else None

    def _erase(self, select: Callable[[Manifest], Items]) -> None:
        """The audio goes first: that makes room, and a kill then leaves nothing of it."""
        with self.voice.turn(), self.files.locked() as before:
            after = changes.erased(before, select(before))
            self.files.erase_audio(before.audio - after.audio)
            self._commit(before, after, make_room=True)
            if before.audio and not after.audio:
                self.files.erase_strays()
        self._catch_up()

    def _commit(self, before: Manifest, after: Manifest, make_room: bool) -> None:
        # A take may turn out to be of a phrase that is new.
        causes = "teaching", "pronunciations", "adapter", *["phrases"] * bool(after.teaching)
        if any(getattr(before, name) != getattr(after, name) for name in causes):
            after = replace(after, voice=new_id())
        self.files.commit(after, make_room=make_room)
        self.files.mended = False

    def _catch_up(self, jobs: int | None = None) -> None:
        if self._learn_later:
            self._learn_later()
        elif not self.voice.is_learned:
            self.voice.learn(jobs)
