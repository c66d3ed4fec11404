"""A profile in a simulated room, as the live doors run it: commands over talk, waking, strangers, and spoiled takes.

Each TORGO speaker enrolls one take of each command. Their other takes are the test.
"""

import argparse
import os
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import streams
from peer.dictation import SPEAKERS, task_rows

from msdasr import Profile, Recognizer
from msdasr.audio.activity import sound_span
from msdasr.audio.samples import RATE, read_audio
from msdasr.corpus.loading import load
from msdasr.features.presence import holds_speech
from msdasr.live.listener import Heard, Listener
from msdasr.live.owner import Owner
from msdasr.parallel import workers
from msdasr.profiles.review import review
from msdasr.recognition.phrases import PhraseDecoder

Clips = list[tuple[str, np.ndarray]]
TALK_DB, FAINT_TALK_DB = 15, 25


def clips(args: argparse.Namespace, speaker: str, role: str, every: int = 1) -> Clips:
    return [(row.text, read_audio(row.path)) for row in task_rows(args.data, "commands", role, [speaker])[::every]]


def profile_of(args: argparse.Namespace, speaker: str) -> Profile:
    if not (folder := args.cache / (speaker + "-tuned" * args.tune)).exists():
        takes, made = clips(args, speaker, "enroll"), Profile.create(args.cache / "new" / speaker, model=args.model)
        made.add_phrases(text for text, _ in takes)
        made.learn_all(take for take in takes if holds_speech(take[1]))
        review(made)
        if args.tune:
            made.tune()
        made.folder.rename(folder)
    return Profile(folder)


def answers(listener: Listener, samples: np.ndarray) -> list[tuple[Heard, float]]:
    """Each accepted phrase, with the second at which it was given."""
    step = RATE // 10
    heard = [
        (one, (at + step) / RATE) for at in range(0, len(samples), step) for one in listener.feed(samples[at:][:step])
    ]
    return [
        (one, at) for one, at in [*heard, *((one, len(samples) / RATE) for one in listener.finish())] if one.result.text
    ]


def score(given: Sequence[tuple[Heard, float]], said: Iterable[streams.Said]) -> list[int]:
    """How many commands got their own answer, how many answers were others, and how many came before the wait."""
    right = {
        own: at - one.end < 1
        for own in said
        for one, at in given
        if one.result.text == own.text and one.start < own.end and own.start < one.end
    }
    return [len(right), len(given) - len(right), sum(right.values())]


def task(args: argparse.Namespace, speaker: str) -> dict[str, int]:
    """The commands task's clips as they are, at the profile's own threshold."""
    recognizer = Recognizer(profile=profile_of(args, speaker), reject=True)
    results = [(recognizer.recognize(clip), text) for text, clip in clips(args, speaker, "test")]
    others = [bool(recognizer.recognize(clip).text) for _, clip in clips(args, speaker, "other")]
    return {
        "commands": len(results),
        "ranked first": sum(one.text == text for result, text in results for one in result.alternatives[:1]),
        "accepted and right": sum(result.text == text for result, text in results),
        "other words": len(others),
        "accepted": sum(others),
    }


def commands(args: argparse.Namespace, speaker: str) -> dict[str, int]:
    recognizer, rng = Recognizer(profile=profile_of(args, speaker), reject=True), np.random.default_rng(0)
    quiet, said = streams.stream(clips(args, speaker, "test", args.every), rng)
    row = {"commands": len(said)}
    for name, samples in ("quiet", quiet), ("talk", quiet + streams.talk(args.data, len(quiet), TALK_DB, rng)):
        counts = score(answers(recognizer.listener(), samples), said)
        row |= dict(zip((f"{name}: right", f"{name}: wrong", f"{name}: early"), counts, strict=True))
    return row


def cut(args: argparse.Namespace, speaker: str) -> dict[str, int]:
    """Clips as a press of the button cuts them, alone and with faint talk behind."""
    recognizer, rng = Recognizer(profile=profile_of(args, speaker), reject=True), np.random.default_rng(0)
    tests, behind = clips(args, speaker, "test", args.every), streams.talk(args.data, 120 * RATE, FAINT_TALK_DB, rng)
    row = Counter(clips=len(tests))
    for text, clip in tests:
        alone = streams.at_level(clip)
        for name, samples in (
            ("quiet", alone),
            ("talk", alone + np.roll(behind, rng.integers(len(behind)))[: len(clip)]),
        ):
            heard = recognizer.recognize(samples).text
            row.update({f"{name}: right": int(heard == text), f"{name}: wrong": int(heard not in ("", text))})
    return row


def wakes(args: argparse.Namespace, speaker: str) -> dict[str, int]:
    """Two of the speaker's commands are the wake phrase, and a third follows after a second."""
    recognizer, rng = Recognizer(profile=profile_of(args, speaker), reject=True), np.random.default_rng(0)
    tests = [(text, streams.at_level(clip[slice(*sound_span(clip))])) for text, clip in clips(args, speaker, "test")]
    row = dict.fromkeys(["wakes", "quiet: heard", "quiet: right", "talk: heard", "talk: right"], 0)
    behind = streams.talk(args.data, 120 * RATE, TALK_DB, rng)
    for first, second, command in (rng.permutation(len(tests))[:3] for _ in range(len(tests) // 3 // args.every)):
        (one, start), (two, end), (text, then) = tests[first], tests[second], tests[command]
        quiet, said = streams.stream([(text, np.concatenate([start, end, np.zeros(RATE, "f"), then]))], rng)
        row["wakes"] += 1
        for name, samples in (
            ("quiet", quiet),
            ("talk", quiet + np.roll(behind, rng.integers(len(behind)))[: len(quiet)]),
        ):
            listener = recognizer.listener(wake=f"{one} {two}")
            row[f"{name}: right"] += score(answers(listener, samples), said)[0]
            row[f"{name}: heard"] += listener.wakes > 0
    return row


def talk(args: argparse.Namespace, speaker: str) -> dict[str, int]:
    """Talk and clatter alone, each speaker's profile hearing its own share of the hour."""
    recognizer, rng = (
        Recognizer(profile=profile_of(args, speaker), reject=True),
        np.random.default_rng(SPEAKERS.index(speaker)),
    )
    listener, row = recognizer.listener(wake=args.wake), dict.fromkeys(["seconds", "actions", "processor seconds"], 0.0)
    share, megabytes = args.minutes * 60 / len(args.speakers), list[int]()
    for turn in streams.turns(args.data, 0, rng):
        samples, start = streams.in_room(streams.with_clatter(args.data, turn, rng), rng), time.thread_time()
        row["actions"] += sum(bool(heard.result.text) for heard in listener.feed(samples))
        row["processor seconds"] += time.thread_time() - start
        row["seconds"] += len(samples) / RATE
        if row["seconds"] >= share * (len(megabytes) + 1) / 4:
            megabytes.append(psutil.Process().memory_info().rss >> 20)
        if row["seconds"] >= share:
            break
    print(f"{speaker}: the process's megabytes after each quarter were {megabytes}.", flush=True)
    return {name: round(value) for name, value in (row | {"wakes": listener.wakes}).items()}


def strangers(args: argparse.Namespace, speaker: str) -> dict[str, int]:
    owner = Owner(profile_of(args, speaker))
    groups = {
        "own": [clip for _, clip in clips(args, speaker, "test")],
        "typical strangers": [load(clip) for clip in streams.speech_commands(args.data)[0]],
        "other TORGO speakers": [c for other in SPEAKERS if other != speaker for _, c in clips(args, other, "test", 3)],
    }
    passed = {name: [owner.matches(clip) for clip in own] for name, own in groups.items()}
    return {
        key: count for name, its in passed.items() for key, count in ((name, len(its)), (f"{name}: pass", sum(its)))
    }


def spoiled(args: argparse.Namespace, speaker: str) -> dict[str, int]:
    """A tenth of the takes get another command's text. Then further takes are stored under words that nobody said."""
    clean, rng = profile_of(args, speaker), np.random.default_rng(0)
    tests = [(text, clean.model.analyse(clip)) for text, clip in clips(args, speaker, "test")]

    def errors(profile: Profile, only: Iterable[str] = ()) -> int:
        decoder, only = PhraseDecoder(profile.model, clean.phrases), set(only)
        return sum(
            decoder.decode(clip, alternatives=0).text != text for text, clip in tests if text in only or not only
        )

    copy = partial(_copy, args, clean)
    row = {"takes": len(clean.recordings), "true takes withheld": len(clean.manifest.withheld), "tests": len(tests)}
    wrong = [
        clean.recordings[place] for place in rng.permutation(len(clean.recordings))[: round(len(clean.recordings) / 10)]
    ]
    profile, texts = copy(), [item.shown for item in wrong]
    for item in wrong:
        profile.relabel(item.id, rng.choice([text for text in clean.phrases if text != item.shown]))
    row |= {"errors": errors(clean), "mislabelled": len(wrong), "then errors": errors(profile)}
    row["named"] = sum(item.id in profile.manifest.suspects for item in wrong)

    row |= dict.fromkeys(["single", "single: named", "its word's tests", "its errors", "then its errors"], 0)
    spare = dict(reversed(clips(args, speaker, "test")))
    for text in texts[:3]:
        profile = copy()
        take = profile.learn(rng.choice([other for other in clean.phrases if other != text]), spare[text])
        row["then its errors"] += errors(profile, [text])
        row["its errors"] += errors(clean, [text])
        row["its word's tests"] += sum(own == text for own, _ in tests)
        row["single"] += 1
        row["single: named"] += take.id in profile.manifest.suspects

    profile, odd = (
        copy(),
        dict(zip(texts, rng.permutation(sorted({*clean.model.rivals} - {*clean.phrases})).tolist(), strict=False)),
    )
    for item in wrong:
        profile.edit_phrase(item.shown, text=odd[item.shown])
        profile.relabel(item.id, odd[item.shown])
    profile.voice.learn()
    row["unlike their spelling: withheld"] = sum(item.id in profile.manifest.withheld for item in wrong)
    for item in wrong:
        profile.confirm(item.id)
    recognizer, again = Recognizer(profile=profile), [take for take in clips(args, speaker, "test") if take[0] in odd]
    row["their tests"] = len(again)
    row["right once confirmed"] = sum(
        recognizer.recognize(clip, alternatives=0).text == odd[text] for text, clip in again
    )
    return row


def noises(args: argparse.Namespace, speaker: str) -> dict[str, int]:
    """Synthetic coughs and the noise clips, dictated, and a cough that is stored as a take."""
    profile, rng = _copy(args, profile_of(args, speaker)), np.random.default_rng(SPEAKERS.index(speaker))
    dictation, coughs = Recognizer(profile=profile, dictate=True), [streams.cough(rng) for _ in range(10)]
    noise = [load(clip) for clip in streams.speech_commands(args.data)[1]]
    row = {"noise clips": len(noise), "noise: dictated": sum(bool(dictation.recognize(clip).text) for clip in noise)}
    row |= {"coughs": len(coughs), "coughs: dictated": sum(bool(dictation.recognize(clip).text) for clip in coughs)}
    take, recognizer = profile.learn("Storm", coughs[0]), Recognizer(profile=profile, reject=True)
    row["one stored: then accepted"] = sum(bool(recognizer.recognize(clip).text) for clip in coughs[1:])
    return row | {"one stored: withheld": int(take.id in profile.manifest.withheld)}


def _copy(args: argparse.Namespace, profile: Profile) -> Profile:
    shutil.rmtree(folder := args.cache / "new" / profile.folder.name, ignore_errors=True)
    return Profile(shutil.copytree(profile.folder, folder), learn_later=lambda: None)


def main() -> None:
    benches = {bench.__name__: bench for bench in (task, commands, cut, wakes, talk, strangers, spoiled, noises)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benches", nargs="*", default=list(benches), help=", ".join(benches))
    parser.add_argument("--model", default="encoder")
    parser.add_argument("--speakers", nargs="+", default=SPEAKERS)
    parser.add_argument("--every", type=int, default=1, help="take every so many commands and wakes")
    parser.add_argument("--tune", action="store_true", help="as the server would, a minute after teaching")
    parser.add_argument("--minutes", type=float, default=60, help="of talk")
    parser.add_argument("--wake", default="Hello computer", help="during talk")
    parser.add_argument("--data", type=Path, default=os.environ.get("MSDASR_DATA", "../shared/data"))
    parser.add_argument("--cache", type=Path, default="exp/listening", help="keeps the profiles")
    args = parser.parse_args()
    for speaker in args.speakers:
        profile_of(args, speaker)  # one at a time, since tuning fills every core
    for name in args.benches:
        with workers() as mapper:
            rows = list(mapper(partial(benches[name], args), args.speakers))
        print(f"| {name} | {' | '.join(args.speakers)} | all |\n|---{'|--:' * (len(rows) + 1)}|")
        for key in rows[0]:
            print(
                f"| {key} | {' | '.join(str(row[key]) for row in rows)} | {sum(row[key] for row in rows)} |", flush=True
            )


if __name__ == "__main__":
    main()
