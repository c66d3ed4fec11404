"""``msdasr recognize``."""

import argparse
import atexit
import gc
import json
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msdasr.cli.options import Commands, add_jobs, add_pipes
from msdasr.errors import MsdasrError
from msdasr.progress import log, progress
from msdasr.recognition.eagerness import EAGERNESS

if TYPE_CHECKING:
    from msdasr.api import Recognizer
    from msdasr.corpus.records import Utterance
    from msdasr.live.endpoint import Segment
    from msdasr.live.listener import Heard, Listener
    from msdasr.parallel import Workers
    from msdasr.recognition.result import Result

Row = dict[str, Any]
Recognize = Callable[[Any], "Result"]


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "recognize",
        help="recognize recordings or a microphone",
        description="Print a line of 'id words' for each clip. The id alone means no speech, rejected or unreadable.",
    )
    what = "audio files, or a folder, table or Kaldi data directory"
    parser.add_argument("inputs", metavar="DATA | AUDIO", type=Path, nargs="*", help=what)
    voice = parser.add_mutually_exclusive_group()
    voice.add_argument("--model", help="a shipped model's name, a model, or EXP/models (default: encoder)")
    voice.add_argument("--profile", type=Path, help="a voice that 'adapt' or 'serve' has learned")
    grammar = parser.add_mutually_exclusive_group()
    what = "one of these phrases in each clip (default: the profile's, or everyday phrases)"
    grammar.add_argument("--words", metavar="FILE", type=Path, help=what)
    grammar.add_argument("--loop", metavar="FILE", type=Path, help="any sequence of these phrases")
    grammar.add_argument("--lm", metavar="ARPA", type=Path, help="what this n-gram model allows")
    what = "commands with slots, in hassil's YAML, alone or beside --words; --json gives the intent and slots"
    parser.add_argument("--commands", metavar="FILE", type=Path, help=what)
    parser.add_argument("--dictate", action="store_true", help="any English; phrases and names are only favoured")
    what = "give no words when unsure (default: only with --mic or --wake)"
    parser.add_argument("--reject", action=argparse.BooleanOptionalAction, help=what)
    what = "how readily --reject lets a phrase through (default: the profile's, or usual)"
    parser.add_argument("--eagerness", choices=EAGERNESS, help=what)
    what = "give no words to other people; it is no lock (default: with --wake, if the profile has recordings)"
    parser.add_argument("--only-my-voice", action=argparse.BooleanOptionalAction, help=what)
    what = "with --lm or --loop and a model that was trained with SAT: learn nothing from a speaker's other clips"
    parser.add_argument("--alone", action="store_true", help=what)
    parser.add_argument("--json", action="store_true", help="print an object a line, with confidence and alternatives")
    stream = parser.add_mutually_exclusive_group()
    stream.add_argument("--split", action="store_true", help="cut long recordings into utterances")
    stream.add_argument("--mic", action="store_true", help="listen to the microphone until Ctrl+C")
    parser.add_argument("--device", metavar="NAME", help="which microphone: its number, or part of its name")
    what = "the quiet that ends an utterance, with --split or --mic (default: the profile's, or 2.5)"
    parser.add_argument("--wait", metavar="SECONDS", type=float, help=what)
    parser.add_argument("--wake", metavar="PHRASE", help="with --mic or --split: only what follows this phrase")
    add_pipes(parser)
    add_jobs(parser, cluster=False)
    parser.set_defaults(run=partial(run, parser))


def run(parser: argparse.ArgumentParser, args: argparse.Namespace) -> int:
    if args.mic == bool(args.inputs):
        parser.error("give either recordings or --mic")
    if args.device and not args.mic:
        parser.error("--device needs --mic")
    for option in "wait", "wake":
        if getattr(args, option) is not None and not (args.mic or args.split):
            parser.error(f"--{option} needs --mic or --split")
    if args.only_my_voice and not args.profile:
        parser.error("--only-my-voice needs --profile")
    if args.eagerness and not (args.reject or args.mic or args.wake):
        parser.error("--eagerness needs --reject")
    if args.reject and (args.loop or args.lm):
        parser.error("--reject needs a list of phrases: --loop and --lm give no confidence")
    if args.dictate and (args.reject or args.loop or args.lm):
        parser.error("--dictate takes any English, so it goes with none of --reject, --loop and --lm")
    if args.commands and (args.dictate or args.loop or args.lm):
        parser.error("--commands goes with none of --dictate, --loop and --lm")

    from msdasr.parallel import workers
    from msdasr.profiles.manifest import DEFAULT_WAIT, checked_wait

    clips = _clips(args.inputs, args.allow_pipes)
    recognizer = _recognizer(args)
    alternatives = 5 if args.json else 0
    show = partial(_show, args=args, has_commands=bool(recognizer.commands))
    usual = recognizer.profile.manifest.wait if recognizer.profile else DEFAULT_WAIT
    wait = usual if args.wait is None else checked_wait(args.wait)
    listener = partial(recognizer.listener, wait=wait, wake=args.wake, only_my_voice=args.only_my_voice)
    if args.mic:
        from msdasr.live.microphone import microphone

        with suppress(KeyboardInterrupt), closing(microphone(args.device)) as blocks:
            show(_of_heard("mic", heard) for heard in _announcing(listener(), blocks))
        return 0
    if args.split and (recognizer.reject or args.wake is not None):  # what one utterance is depends on what was heard
        jobs = (job for clip in clips for job in _split(clip, listener().hear, _of_heard))
        return show(progress(map(operator.call, jobs), "Recognizing"))
    if len(clips) == 1 and not args.split:
        return show([_of_clip(alternatives, recognizer, clips[0])])  # outside a worker, an encoder may use every core
    with workers(args.nj) as mapper:
        if args.split:
            from msdasr.live.endpoint import utterances

            cut = partial(utterances, wait=wait)
            row = partial(_of_segment, partial(recognizer.recognize, alternatives=alternatives))
            rows = mapper(operator.call, (job for clip in clips for job in _split(clip, cut, row)))
        else:
            own = {} if args.alone else _by_speaker(recognizer, clips, mapper)
            rows = mapper(partial(_of_clip, alternatives), (own.get(c.speaker, recognizer) for c in clips), clips)
        return show(progress(rows, "Recognizing", None if args.split else len(clips)))


def _recognizer(args: argparse.Namespace) -> Recognizer:
    # Numba's many objects all stay in use, and searching them for garbage takes a tenth of a short run.
    gc.disable()
    atexit.register(gc.freeze)
    try:
        from msdasr.api import Recognizer

        live = args.mic or args.wake is not None
        reject = (live and not (args.loop or args.lm or args.dictate)) if args.reject is None else args.reject
        recognizer = Recognizer(
            args.model,
            profile=args.profile,
            phrases=args.words,
            commands=args.commands,
            loop=args.loop,
            lm=args.lm,
            dictate=args.dictate,
            reject=reject,
            eagerness=args.eagerness,
            only_my_voice=bool(args.only_my_voice),
        )
    finally:
        gc.enable()
    if not (args.profile or args.words or args.commands or args.loop or args.lm or args.dictate):
        log.info(
            f"Choosing among {len(recognizer.phrases)} everyday phrases, such as 'yes', 'water' and 'help me'."
            " Give your own with --words or --profile, or pass --dictate."
        )
    return recognizer


def _show(rows: Iterable[Row], args: argparse.Namespace, has_commands: bool) -> int:
    """Print the rows. The exit status is 1 only if none could be read."""
    from msdasr.text.readings import plain, readings

    shown = unreadable = 0
    for row in rows:
        if "error" in row:
            log.warning(row["error"])
        shown, unreadable = shown + 1, unreadable + ("error" in row)
        words = "".join(readings(row["text"])[:1]) if args.dictate else plain(row["text"]) or row["text"]
        if not args.dictate:
            row.pop("words", None)
        for heard in () if has_commands else (row, *row["alternatives"]):
            del heard["intent"], heard["slots"]
        print(json.dumps(row) if args.json else f"{row['id']} {words}".rstrip(), flush=True)
    if unreadable and shown > 1:
        log.warning(f"{unreadable} of {shown} clips could not be read, and have no words.")
    return int(unreadable == shown > 0)


def _clips(inputs: list[Path], allow_pipes: bool) -> list[Utterance]:
    from msdasr.corpus.recordings import from_audio_files
    from msdasr.corpus.table import SUFFIXES

    def lists_clips(path: Path) -> bool:
        return path.is_dir() or path.suffix.lower() in (*SUFFIXES, ".txt", ".scp")

    if not any(map(lists_clips, inputs)):
        return from_audio_files(inputs)
    if len(inputs) > 1:
        raise MsdasrError(
            f"{next(filter(lists_clips, inputs))} is not audio. Give audio files, or one folder or table."
        )
    from msdasr.corpus.read import read_corpus

    return read_corpus(inputs[0], allow_pipes=allow_pipes)


def _by_speaker(recognizer: Recognizer, clips: list[Utterance], mapper: Workers) -> dict[str, Recognizer]:
    import numpy as np

    from msdasr.corpus.loading import try_load

    groups = defaultdict(list)
    for clip in clips if recognizer.adapts_to_speakers else ():
        groups[clip.speaker].append(clip)
    if not (speakers := [speaker for speaker, own in groups.items() if speaker and own[1:]]):
        return {}
    log.info("Learning each speaker's voice from their clips. --alone recognizes each clip by itself.")
    audio = ((s for s in map(try_load, groups[speaker]) if isinstance(s, np.ndarray)) for speaker in speakers)
    return dict(zip(speakers, progress(mapper(recognizer.for_speaker, audio), "Speakers", len(speakers)), strict=True))


def _of_clip(alternatives: int, recognizer: Recognizer, clip: Utterance) -> Row:
    from msdasr.audio.samples import AudioError
    from msdasr.corpus.loading import load

    try:
        samples = load(clip, max_seconds=recognizer.max_seconds)
    except AudioError as error:
        return _unreadable(clip.id, f"{error} --split does that." if "Cut it" in error.reason else str(error))
    return {"id": clip.id, **asdict(recognizer.recognize(samples, alternatives=alternatives))}


def _split(
    clip: Utterance, cut: Callable[[Iterable[Any]], Iterable[Any]], row: Callable[[str, Any], Row]
) -> Iterator[partial[Row]]:
    """A job for each utterance of a recording."""
    from msdasr.audio.samples import AudioError, stream_audio
    from msdasr.corpus.loading import load

    try:
        utterance = None
        for utterance in cut(stream_audio(clip.path) if clip.is_whole_file else [load(clip)]):
            yield partial(row, clip.id, utterance)
        if utterance is None:
            log.warning(f"{clip.id} holds no speech to recognize.")
    except AudioError as error:
        yield partial(_unreadable, clip.id, str(error))


def _announcing(listener: Listener, blocks: Iterable[Any]) -> Iterator[Heard]:
    """Say when the wake phrase was heard, since nothing else would show it."""
    awake = listener.awake
    for block in blocks:
        yield from listener.feed(block)
        if listener.awake != awake:
            log.info("Awake." if (awake := not awake) else "Waiting for the wake phrase.")
    yield from listener.finish()


def _of_segment(recognize: Recognize, name: str, segment: Segment) -> Row:
    return _timed(name, segment.start, segment.end) | asdict(recognize(segment.samples))


def _of_heard(name: str, heard: Heard) -> Row:
    return _timed(name, heard.start, heard.end) | asdict(heard.result)


def _timed(name: str, start: float, end: float) -> Row:
    start, end = round(start, 2), round(end, 2)
    return {"id": f"{name}-{start * 100:07.0f}-{end * 100:07.0f}", "start": start, "end": end}


def _unreadable(name: str, error: str) -> Row:
    from msdasr.recognition.result import NO_SPEECH

    return {"id": name, **asdict(NO_SPEECH), "status": "unreadable", "error": error}
