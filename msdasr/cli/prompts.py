"""``msdasr prompts``."""

import argparse
from pathlib import Path

from msdasr.cli.options import Commands, positive


def register(commands: Commands) -> None:
    summary = "the phrases whose recordings teach most about a voice"
    parser = commands.add_parser("prompts", help=f"list {summary}", description=f"List {summary}, best first.")
    parser.add_argument("-n", "--num-words", metavar="N", type=positive, default=10, help="how many (default: 10)")
    parser.add_argument("--words", metavar="FILE", type=Path, help="choose among these (default: everyday phrases)")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help="pronounce by this model's lexicon (default: English)")
    source.add_argument("--profile", type=Path, help="choose among its phrases, to add to what it has recorded")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from msdasr.profiles.inputs import EVERYDAY, as_phrases
    from msdasr.profiles.prompts import choose_prompts
    from msdasr.progress import log
    from msdasr.text.lexicon import Lexicon

    phrases, lexicon, recorded = as_phrases(args.words or EVERYDAY), Lexicon.english(), []
    if args.profile:
        from msdasr.profiles.profile import Profile

        profile = Profile(args.profile)
        lexicon, recorded = profile.model.lexicon, [item.text for item in profile.recordings]
        phrases = phrases if args.words else profile.manifest.phrases or phrases
    elif args.model:
        from msdasr.models import load_models

        lexicon = load_models(args.model).baseline.lexicon
    for phrase in choose_prompts(list(phrases), lexicon, args.num_words, recorded):
        print(phrases[phrase])
    if len(phrases) < args.num_words:
        log.info(f"The list has only {len(phrases)}. Record some of them twice to reach {args.num_words}.")
