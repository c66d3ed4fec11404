"""``msdasr prompts``."""

import argparse
from pathlib import Path

from msdasr.cli.options import Commands, positive


def register(commands: Commands) -> None:
    summary = "the phrases whose recordings teach most about a voice"
    parser = commands.add_parser("prompts", help=f"list {summary}", description=f"List {summary}, best first.")
    parser.add_argument("-n", "--num-words", metavar="N", type=positive, default=10, help="how many (default: 10)")
    parser.add_argument("--words", metavar="FILE", type=Path, help="choose among these (default: everyday phrases)")
    what = "our everyday sentences, for dictation; with --profile, those for the sounds that its model gets wrong"
    parser.add_argument("--sentences", action="store_true", help=what)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help="pronounce by this model's lexicon (default: English)")
    source.add_argument("--profile", type=Path, help="choose among its phrases, to add to what it has recorded")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from msdasr.models import load_models
    from msdasr.profiles.commands import examples
    from msdasr.profiles.inputs import EVERYDAY
    from msdasr.profiles.lines import usable
    from msdasr.profiles.profile import Profile
    from msdasr.profiles.prompts import SENTENCES, phrase_prompts
    from msdasr.profiles.review import review
    from msdasr.progress import log
    from msdasr.text.lexicon import Lexicon
    from msdasr.text.phrases import Reader, read_list

    profile = Profile(args.profile) if args.profile else None
    read = (
        profile.reader
        if profile
        else Reader(load_models(args.model).baseline.lexicon if args.model else Lexicon.english())
    )
    phrases = []
    if profile and not (args.words or args.sentences):
        phrases = [*profile.manifest.phrases, *examples(profile.commands, read)]
    phrases = phrases or usable(
        read_list(args.words or (SENTENCES if args.sentences else EVERYDAY)), str(args.words), read
    )
    errors = review(profile).trials.phone_errors if profile and args.sentences else None
    for phrase in phrase_prompts(phrases, read, args.num_words, profile.recordings if profile else (), errors):
        print((*phrase.said, phrase.text)[0])
    if len(phrases) < args.num_words:
        log.info(f"The list has only {len(phrases)}. Record some of them twice to reach {args.num_words}.")
