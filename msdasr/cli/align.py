"""``msdasr align``."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from msdasr.cli.options import Commands, add_data, add_jobs

if TYPE_CHECKING:
    from msdasr.recognition.model import Model


def register(commands: Commands) -> None:
    parser = commands.add_parser("align", help="write word and phone times as CTM and Praat TextGrids")
    add_data(parser)
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True, help="the folder to write")
    about = "the tier of each TextGrid that holds the text; may be repeated (default: told by the tiers' names)"
    parser.add_argument("--tier", metavar="NAME", action="append", default=[], help=about)
    add_voice(parser)
    add_jobs(parser, cluster=False)
    parser.set_defaults(run=run)


def add_voice(parser: argparse.ArgumentParser) -> None:
    voice = parser.add_mutually_exclusive_group()
    voice.add_argument("--model", help="a shipped model's name, a model, or EXP/models (default: encoder)")
    voice.add_argument("--profile", type=Path, help="a voice that 'adapt' or 'serve' has learned")


def model_from(args: argparse.Namespace) -> Model:
    from msdasr.models import load_models
    from msdasr.profiles.profile import Profile

    return Profile(args.profile).model if args.profile else load_models(args.model).unadapted


def run(args: argparse.Namespace) -> None:
    from msdasr.corpus.read import read_corpus
    from msdasr.errors import MsdasrError
    from msdasr.parallel import workers
    from msdasr.progress import log
    from msdasr.recognition.alignment_files import textgrid_path, write_alignments
    from msdasr.recognition.alignment_times import align_corpus

    utterances = read_corpus(args.data, need={"text"}, allow_pipes=args.allow_pipes, tiers=args.tier)
    sources = {Path(clip.columns["textgrid"]).resolve() for clip in utterances if "textgrid" in clip.columns}
    if both := sources & {textgrid_path(args.output, clip).resolve() for clip in utterances}:
        raise MsdasrError(f"{min(both)} gives the text, and would be replaced. Give -o another folder.")
    model = model_from(args)
    args.output.mkdir(parents=True, exist_ok=True)
    with workers(args.nj) as mapper:
        count = write_alignments(align_corpus(model, utterances, mapper), args.output)
    log.info(f"Wrote words.ctm, phones.ctm and TextGrids for {count} of {len(utterances)} clips in {args.output}.")
