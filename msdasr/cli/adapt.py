"""``msdasr adapt``."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from msdasr.cli.options import Commands, add_jobs, add_pipes

if TYPE_CHECKING:
    from msdasr.profiles.profile import Profile


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "adapt",
        help="learn a voice from a few recordings",
        description="Learn a voice from a few recordings. A profile that exists is added to.",
    )
    what = "a folder of recordings named by what was said, a table, or a Kaldi data directory"
    parser.add_argument("data", metavar="DATA", type=Path, nargs="?", help=what)
    parser.add_argument("-o", "--output", metavar="PROFILE", type=Path, required=True, help="the profile's folder")
    parser.add_argument(
        "--model", help="a shipped model's name, a model, or EXP/models; rebuilds a profile that exists"
    )
    parser.add_argument("--num-words", metavar="N", type=_count, help="use only the first N clips")
    parser.add_argument("--words", metavar="FILE", type=Path, help="more phrases, one a line; they need no recording")
    what = "commands with slots, in hassil's YAML; they replace the profile's commands of the same intents"
    parser.add_argument("--commands", metavar="FILE", type=Path, help=what)
    parser.add_argument("--wait", metavar="SECONDS", type=float, help="the quiet that ends a phrase in live use")
    what = "this recording, which was withheld, does hold its text; may be given several times"
    parser.add_argument("--confirm", metavar="NAME", action="append", default=[], help=what)
    parser.add_argument("--tune", action="store_true", help="then tune the network to the voice, which takes minutes")
    add_pipes(parser)
    add_jobs(parser, cluster=False)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from msdasr.profiles.adapting import adapt

    profile = adapt(
        args.data,
        args.output,
        model=args.model,
        phrases=args.words,
        commands=args.commands,
        num_words=args.num_words,
        wait=args.wait,
        confirm=args.confirm,
        tune=args.tune,
        calibrate=False,  # the report does that
        allow_pipes=args.allow_pipes,
        jobs=args.nj,
    )
    _report(profile, args.output)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 0 or more")
    return int(text)


def _report(profile: Profile, folder: Path) -> None:
    from msdasr.problems import listing
    from msdasr.profiles.review import review
    from msdasr.progress import log
    from msdasr.text.command_graph import CommandGraph

    found, manifest = review(profile), profile.manifest
    recorded = len({item.shown for item in manifest.teaching} & manifest.by_text.keys())
    log.info(f"Wrote {folder}, on the model '{manifest.model}'.")
    log.info(f"Phrases: {len(manifest.phrases)} ({recorded} recorded, {len(manifest.phrases) - recorded} only typed).")
    if manifest.commands:
        sentences = CommandGraph(manifest.commands, profile.reader).size
        log.info(f"Commands: {len(manifest.commands)}, for {sentences:,} sentences.")
    log.info(f"Recordings: {len(manifest.teaching)}, with {manifest.speech_seconds:.1f} s of speech.")
    if manifest.level:
        log.info(f"Started from the model for the severity level '{manifest.level}'.")
    if manifest.teaching:
        simpler = "" if manifest.transform == "full" else ", a simpler one than more speech would allow"
        log.info(f"Transform of the voice: {manifest.transform}{simpler}.")
    if manifest.tuning and manifest.adapter:
        log.info(f"The network is tuned on {len(manifest.tuning.labels)} of the recordings.")
    if (tried := found.trials.progress).tested:
        counts = f"{tried.right} of {tried.tested} are recognized, against {tried.right_untaught} with no teaching"
        log.info(f"Of takes that were held out, {counts}.")
    if found.advice:
        log.info(f"{found.advice} To try it, run adapt again with --model and that name.")
    for item, why in found.suspects:
        log.warning(f"Listen to {item.name or item.id}, which may not be '{item.shown}': {why}")
    if withheld := [item.name or item.id for item in manifest.teaching if item.id in manifest.withheld]:
        log.warning(
            f"These teach nothing yet: {listing(withheld)}. If one is right, run adapt with --confirm and its name."
        )
    if found.same:
        log.warning(f"These sound the same, so reword them: {listing([' = '.join(group) for group in found.same])}.")
    if found.close:
        log.info(
            f"Easily confused, being one sound apart: {listing([' / '.join(group) for group in found.close], 10)}."
        )
    if found.trials.mistaken:
        pairs = [f"{text} (heard as {heard})" for text, heard in found.trials.mistaken.items()]
        log.info(f"Another take of these would help most: {listing(pairs, 10)}.")
