"""Options that several commands share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from msdasr.settings import Settings

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help="a table, Kaldi data directory, corpus or folder")
    add_pipes(parser)


def add_pipes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--allow-pipes", action="store_true", help="run the commands that a wav.scp holds")


def add_jobs(parser: argparse.ArgumentParser, *, cluster: bool = True) -> None:
    parser.add_argument("--nj", metavar="N", type=positive, help="threads (default: one for each core)")
    if cluster:
        parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")


def add_settings(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--conf", metavar="FILE", help=f"settings, or a name in conf/ (default: {default})")
    parser.add_argument("--lexicon", metavar="FILE", help="a lexicon file, cmudict (default), or espeak:LANGUAGE")


def settings_from(args: argparse.Namespace, *files: str | Path) -> Settings:
    from dataclasses import replace

    from msdasr.settings import read_settings

    settings = read_settings(*files)
    return replace(settings, lexicon=args.lexicon) if args.lexicon else settings
