"""Making or adding to a profile from a corpus of recordings, as ``msdasr adapt`` does."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from msdasr.audio.samples import AudioError
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.problems import listing
from msdasr.profiles import lines, tuning
from msdasr.profiles.folder import Folder
from msdasr.profiles.inputs import Commands, Phrases, Place, as_commands, as_lines, as_models
from msdasr.profiles.manifest import MAX_RECORDINGS, checked_wait
from msdasr.profiles.profile import Profile
from msdasr.profiles.recordings import check_speech
from msdasr.profiles.review import review
from msdasr.progress import log, progress
from msdasr.recognition.confidence import MIN_TRIALS
from msdasr.text.command_graph import CommandGraph
from msdasr.text.normalize import normalize
from msdasr.text.phrases import Phrase, Reader, find_phrase


def adapt(
    data: Place | None,
    profile: Place,
    *,
    model: Place | None = None,
    phrases: Phrases | None = None,
    commands: Commands | None = None,
    num_words: int | None = None,
    wait: float | None = None,
    confirm: Collection[str] = (),
    tune: bool = False,
    calibrate: bool = True,
    allow_pipes: bool = False,
    jobs: int | None = None,
) -> Profile:
    """Make a profile from the first ``num_words`` clips of ``data`` (default: all), or add them to one that exists.

    ``data`` is a folder of recordings that are named by what was said, a table, or a Kaldi data directory. Clips that
    cannot be used are left out with a warning. Given a ``model``, a profile that exists is rebuilt on it. ``tune``
    then tunes the network too, which takes minutes. ``confirm`` names withheld recordings that are right.
    ``calibrate`` fits the threshold to the voice, once it has enough recordings.
    """
    folder = Folder(Path(profile))
    folder.check_free()
    existed = folder.exists()
    wait = None if wait is None else checked_wait(wait)
    initial = (Profile(profile).base if existed and model is None else as_models(model)[0]).unadapted
    if tune and (reason := tuning.obstacle(initial)):
        raise MsdasrError(reason)
    given = [] if phrases is None else lines.usable(*as_lines(phrases), Reader(initial.lexicon))
    templates = [] if commands is None else as_commands(commands)
    CommandGraph(templates, Reader(initial.lexicon))  # refuses them before a profile is made
    known = [*(folder.manifest.phrases if existed else ()), *given]
    clips = [] if data is None else _read_clips(Path(data), num_words, allow_pipes, known)
    if not (existed or clips or given or templates):
        raise MsdasrError(f"There is no profile at {folder.path} yet. Give recordings, phrases or commands.")
    Profile.create(profile, model=model, exist_ok=True)
    result = Profile(profile, learn_later=lambda: None)
    if existed and model is not None:
        result.rebuild(model, jobs=jobs)
    if given:
        result.add_phrases(given)
        for phrase in given:
            if phrase.said:
                result.edit_phrase(phrase.text, said=phrase.said)
    if templates:
        result.add_commands(templates)
    if wait is not None:
        result.configure(wait=wait)
    if clips:
        before = len(result.recordings)
        result.learn_all(clips)
        if (repeats := before + len(clips) - len(result.recordings)) > 0:
            log.info(f"Clips whose audio the profile already holds, and which count once: {repeats}.")
    for name in [confirm] if isinstance(confirm, str) else confirm:
        known_as = {key: item.id for item in result.recordings for key in (item.id, item.name, Path(item.name).stem)}
        if name not in known_as:
            raise UnknownChoiceError("recording", name, [item.name or item.id for item in result.recordings])
        result.confirm(known_as[name])
    result.voice.learn(jobs)
    if tune and not result.tune(jobs=jobs):
        log.warning(
            "Tuning did no better on the recordings that it held out, so the voice stays as it was. Record more."
        )
    if calibrate and len(result.recordings) >= MIN_TRIALS:
        review(result)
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
