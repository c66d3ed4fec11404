"""``msdasr experiment``, which ``run.sh`` calls."""

import argparse
from functools import partial
from pathlib import Path

from msdasr.cli.options import Commands, add_jobs, add_pipes, add_settings, settings_from

RECIPES = ("demo", "torgo", "uaspeech", "custom")
STAGES = (
    "1 data and lexicon, 2 features, 3 model of typical speech, 4 environment, 5 severity models, 6 classifier,"
    " 7 speaker adaptation, 8 decoding and scoring"
)


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "experiment",
        help="run the severity-dependent adaptation experiment on a corpus",
        description=f"Stages: {STAGES}. A stage whose inputs and settings are unchanged is not run again.",
    )
    parser.add_argument("--recipe", choices=RECIPES, help="default: demo, or custom with --corpus")
    parser.add_argument("--stage", metavar="N", type=int, choices=range(9), help="run again from this stage")
    parser.add_argument("--stop-stage", metavar="M", type=int, default=8, help="stop after this stage")
    parser.add_argument("--typical", metavar="DATA", type=Path, help="typical speech, to train the baseline")
    parser.add_argument("--corpus", metavar="DATA", type=Path, help="speech with speakers and severity labels or PCC")
    parser.add_argument("--exp", metavar="DIR", type=Path, help="where everything is written (default: exp/RECIPE)")
    add_settings(parser, "the recipe's")
    add_jobs(parser)
    add_pipes(parser)
    parser.set_defaults(run=partial(run, parser))


def run(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    recipe = args.recipe or ("custom" if args.corpus or args.typical else "demo")
    if recipe == "demo" and (args.typical or args.corpus):
        parser.error("the demo makes its own speech; use --recipe custom for yours")
    if recipe != "demo" and not (args.typical and args.corpus):
        parser.error(f"the {recipe} recipe needs --typical DATA and --corpus DATA")
    if args.stop_stage < (args.stage or 1):
        parser.error("--stop-stage lies before the first stage to run")

    from msdasr.experiment.stages import LAST_STAGE, run_experiment
    from msdasr.parallel import workers
    from msdasr.settings import RESOURCES

    settings = settings_from(args, args.conf or RESOURCES / "recipes" / recipe / "settings.toml")
    folder, data = args.exp or Path("exp") / recipe, None if recipe == "demo" else (args.typical, args.corpus)
    with workers(args.nj, args.scheduler) as mapper:
        run_experiment(
            folder, settings, data, mapper, first=args.stage, last=args.stop_stage, allow_pipes=args.allow_pipes
        )
    if args.stop_stage >= LAST_STAGE:
        print((folder / "RESULTS.md").read_text(encoding="utf-8").split("\n## ")[0])
        print(f"All tables are in {folder / 'RESULTS.md'}, and with plots in {folder / 'report.html'}.")
