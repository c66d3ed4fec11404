"""What each part contributes: the experiment's automatic system with that one part taken out, against the whole."""

import argparse
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from msdasr.experiment import systems
from msdasr.experiment.models import train_severity_models
from msdasr.experiment.outcomes import AUTOMATIC, Results
from msdasr.experiment.plan import ALL, COMMANDS, WORDS
from msdasr.experiment.report_paper import p_value
from msdasr.experiment.setup import Setup
from msdasr.experiment.stages import run_experiment
from msdasr.parallel import workers
from msdasr.scoring.significance import mcnemar
from msdasr.scoring.wer import Counts, pool
from msdasr.settings import Settings, read_settings, updated

CASES = (WORDS, "10"), (WORDS, "100"), (COMMANDS, ALL)
QUICK = {"protocol": {"sizes": [10, 100], "draws": 1, "full": False}}
OFF = math.inf
PLAIN_MLLR = asdict(read_settings("conf/paper").speaker.mllr)

# Each set of parts makes more again than the one before: voices, then severity models, then everything.
PARTS: dict[str, dict[str, Any]] = {
    "priors on the speaker's transform": {"speaker": {"mllr": PLAIN_MLLR}},
    "similar states moving alike": {"speaker": {"neighbour_prior": OFF}},
    "a cap on long sounds' weight": {"speaker": {"visit_frames": OFF}},
    "less weight for doubtful takes, and templates": {"speaker": {"weigh_takes": False}},
    "false starts and repeats": {"decoding": {"restart_cost": OFF}},
    "microphone correction": {"decoding": {"channel_prior": OFF}},
    "the stream of MFCCs": {"scorers": {"mfcc": {"weight": 0}}},
}
GROUP_PARTS: dict[str, dict[str, Any]] = {
    "LDA found again on the corpus": {"groups": {"corpus_weight": 0}},
    "severe speakers in training": {"groups": {"include_severe": False}},
    "pauses inside words": {"decoding": {"pause_cost": OFF}},
}
MFCC_PARTS: dict[str, dict[str, Any]] = {
    "LDA": {"model": {"lda_dim": 0}},
    "faster and slower copies of the corpus": {"groups": {"speeds": []}},
    "simulated rooms": {"augment": {"rooms": False}},
    "slowed examples": {"augment": {"slowest": 1}},
    "one-clip normalization": {"front_end": {"mean_share": 1, "reduce_noise": False, "floor_db": 0}},
}


def without(settings: Settings, changes: dict[str, Any]) -> Settings:
    """The change is made in every HMM of the model, not in the first alone."""
    own = {key: value for key, value in changes.items() if key != "scorers"}
    scorers = tuple(replace(scorer, conf=scorer.conf and updated(scorer.conf, own)) for scorer in settings.scorers)
    return updated(replace(settings, scorers=scorers), changes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--typical", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--conf", default="mfcc")
    parser.add_argument("--exp", type=Path, default="exp/ablation", help="its results are overwritten")
    parser.add_argument("--only", nargs="*", default=[""], metavar="WORD", help="the rows that hold one of these")
    args = parser.parse_args()
    whole = updated(read_settings(args.conf), QUICK)
    parts = PARTS | GROUP_PARTS | (MFCC_PARTS if whole.front_end.kind == "mfcc" else {})

    def run(changes: dict[str, Any]) -> list[list[Counts]]:
        """The model of typical speech and the classifier are kept, unless the change is to how they are made."""
        settings = without(whole, changes)
        with workers() as mapper:
            if not setups or changes in MFCC_PARTS.values():
                setups.append(run_experiment(args.exp, settings, (args.typical, args.corpus), mapper, last=6))
            setup = replace(setups[-1], settings=settings, mapper=mapper)
            if changes in GROUP_PARTS.values():
                train_severity_models(setup)
            runs = [
                replace(run, sitting=replace(run.sitting, other=()))
                for run in systems.runs(setup)
                if (run.sitting.task, run.sitting.n) in CASES
            ]
            systems.adapt_speakers(setup, runs)
            results = Results(systems.decode(setup, runs))
        return [[outcome.counts for outcome in results(task, AUTOMATIC, n)] for task, n in CASES]

    setups: list[Setup] = []
    base = run({})
    print("| WER (p) without | words, N = 10 | words, N = 100 | commands |\n|---|---|---|---|")
    print(f"| nothing | {' | '.join(f'{pool(clips).wer:.1f}' for clips in base)} |", flush=True)
    for name, changes in parts.items():
        idle = "corpus_weight" in changes.get("groups", {}) and not whole.model.kept_dim
        if idle or without(whole, changes).listed == whole.listed or not any(word in name for word in args.only):
            continue
        pairs = zip(run(changes), base, strict=True)
        cells = (f"{pool(ours).wer:.1f} ({p_value(mcnemar(ours, theirs).p)})" for ours, theirs in pairs)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
