"""``msdasr experiment``, which ``run.sh`` calls."""

import argparse
from functools import partial
from pathlib import Path

from msdasr.cli.options import Commands, add_jobs, add_pipes, add_settings, settings_from
from msdasr.errors import MsdasrError

RECIPES = ("demo", "torgo", "uaspeech", "sap", "custom")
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
    about = "take the settings and data from an earlier run's folder or run.json, and check that the data are unchanged"
    parser.add_argument("--repeat", metavar="RUN", type=Path, help=about)
    about = "join another recognizer's hypotheses to the results: a file, or a folder of files such as words-10.txt"
    parser.add_argument("--add", metavar="NAME=HYP", type=_system, action="append", default=[], help=about)
    add_jobs(parser)
    add_pipes(parser)
    parser.set_defaults(run=partial(run, parser))


def _system(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not (name and path):
        raise argparse.ArgumentTypeError(f"'{text}' should be a name, '=' and a path, as in whisper=hyp.txt")
    return name, Path(path).expanduser()


def run(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    recipe = args.recipe or ("custom" if args.corpus or args.typical else "demo")
    if args.repeat and (args.recipe or args.conf or args.lexicon):
        parser.error("--repeat takes the settings from the record; leave out --recipe, --conf and --lexicon")
    if recipe == "demo" and (args.typical or args.corpus):
        parser.error("the demo makes its own speech; use --recipe custom for yours")
    if recipe != "demo" and not (args.repeat or (args.typical and args.corpus)):
        parser.error(f"the {recipe} recipe needs --typical DATA and --corpus DATA")
    if args.stop_stage < (args.stage or 1):
        parser.error("--stop-stage lies before the first stage to run")

    from msdasr.experiment.record import Record
    from msdasr.experiment.stages import LAST_STAGE, run_experiment
    from msdasr.parallel import workers

    folder = args.exp or Path("exp") / ("repeat" if args.repeat else recipe)
    only_adds = args.add and args.exp and not (args.recipe or args.corpus or args.conf or args.lexicon)
    if earlier := Record.read(args.repeat or folder) if args.repeat or only_adds else None:
        settings = earlier.live_settings()
        data = earlier.data and (args.typical or Path(earlier.data[0]), args.corpus or Path(earlier.data[1]))
    else:
        settings = settings_from(args, args.conf or _default_conf(recipe, args))
        if settings.augment.tuning:
            raise MsdasrError(
                'The experiment has no starting adapter. Set augment.tuning = 0, or use base = "whisper".'
            )
        data = None if recipe == "demo" else (args.typical, args.corpus)
    with workers(args.nj, args.scheduler) as mapper:
        options = {"allow_pipes": args.allow_pipes, "outside": args.add, "repeats": earlier}
        run_experiment(folder, settings, data, mapper, first=args.stage, last=args.stop_stage, **options)
    if args.stop_stage >= LAST_STAGE:
        _show(folder)
        if earlier and args.repeat:
            same = Record.read(folder).results == earlier.results
            differ = f"The results differ from the recorded run's: see 'msdasr compare {args.repeat} {folder}'."
            print("Every hypothesis is the same as in the recorded run." if same else differ)


def _default_conf(recipe: str, args: argparse.Namespace) -> str | Path:
    from msdasr.corpus.read import read_corpus
    from msdasr.settings import RESOURCES
    from msdasr.training.choice import suited_conf

    if recipe == "custom":
        return suited_conf(read_corpus(args.corpus, need={"text", "speaker", "severity"}, allow_pipes=args.allow_pipes))
    return RESOURCES / "recipes" / recipe / "settings.toml"


def _show(folder: Path) -> None:
    from msdasr.experiment.history import finished_runs

    print((folder / "RESULTS.md").read_text(encoding="utf-8").split("\n## ")[0])
    print(f"All tables are in {folder / 'RESULTS.md'}, and with plots in {folder / 'report.html'}.")
    *earlier, latest = finished_runs(folder)
    print(f"This run is kept in {latest}, with its hypotheses, and its tables and plots for a manuscript.")
    if earlier:
        print(f"'msdasr compare {folder}' sets it against the run before.")
