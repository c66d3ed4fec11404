"""``msdasr train``."""

import argparse
import tempfile
from pathlib import Path

from msdasr.cli.options import Commands, add_data, add_jobs, add_settings, settings_from


def register(commands: Commands) -> None:
    parser = commands.add_parser("train", help="train a model on typical speech")
    add_data(parser)
    parser.add_argument("-o", "--output", metavar="MODEL", type=Path, required=True, help="the model file to write")
    add_settings(parser, "fluent for fluent sentences, and mfcc for other speech")
    parser.add_argument("--cache", metavar="DIR", type=Path, help="keep the features here, for the next run")
    add_jobs(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from msdasr.corpus.read import read_corpus
    from msdasr.errors import MsdasrError
    from msdasr.parallel import workers
    from msdasr.progress import log
    from msdasr.training.choice import suited_conf
    from msdasr.training.typical import train

    named = args.conf and settings_from(args, args.conf)  # a mistake in them is told before the corpus is read
    if args.output.is_dir():
        raise MsdasrError(f"{args.output} is a folder, and a model is one file. Try -o {args.output / 'model.msdasr'}.")
    utterances = read_corpus(args.data, need={"text"}, allow_pipes=args.allow_pipes)
    settings = named or settings_from(args, suited_conf(utterances))
    args.output.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".features-", dir=args.output.parent) as scratch,
        workers(args.nj, args.scheduler) as mapper,
    ):
        train(utterances, settings, mapper, args.cache or Path(scratch), lasting=bool(args.cache)).save(args.output)
    log.info(f"Wrote {args.output}.")
