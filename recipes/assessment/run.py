"""Evaluate the classifier for motor speech disorders, on simulated speakers or on a corpus.

Stages: 0 list or simulate the recordings; 1 measure them; 2 evaluate; 3 train a model and write a sample report.
"""

import argparse
import json
import logging
import sys
from dataclasses import replace
from pathlib import Path

from msdasr import assessment
from msdasr.assessment.extraction import by_speaker
from msdasr.assessment.feature_sets import FEATURE_SETS, HANDCRAFTED, VOICE
from msdasr.assessment.speakers import REFERENCE
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.models import load_models
from msdasr.progress import log
from msdasr.storage import write_text

LEVELS = {"mild": "mild", "moderate": "mild-to-severe", "severe": "mild-to-severe"}


def run(args: argparse.Namespace) -> None:
    exp = args.exp or Path("exp/assessment") / (args.corpus.resolve().stem if args.corpus else "simulated")
    stages, table_file = range(args.stage, args.stop_stage + 1), exp / "features.tsv"

    if 0 in stages and not args.corpus:
        log.info(f"Stage 0: simulating 29 + 20 + 10 speakers in {exp / 'speech'}")
        assessment.simulate(exp / "speech")
    clips = [clip for own in by_speaker(args.corpus or exp / "speech").values() for clip in own]
    by_severity = not any(clip.group for clip in clips)
    if by_severity:
        clips = severity_task(clips)
    reference = "mild" if by_severity else args.reference_group

    if 1 in stages:
        log.info(f"Stage 1: measuring {len(clips)} recordings into {table_file}")
        table = assessment.features(clips, args.features, jobs=args.nj)
        for name, reason in table.refused.items():
            log.warning(f"Speaker {name} was left out: {reason}.")
        table.require_speakers()
        assessment.write_features(table, table_file)

    if 2 in stages:
        log.info(f"Stage 2: evaluating into {exp / 'RESULTS.md'}")
        result = assessment.evaluate(
            assessment.features(table_file),
            reference=reference,
            compare=[assessment.features(clips, kind, jobs=args.nj) for kind in args.compare],
            linear=args.linear,
            leave_one_out=by_severity,
            permutations=args.permutations,
            jobs=args.nj,
        )
        write_text(exp / "RESULTS.md", assessment.as_markdown(result))
        write_text(exp / "results.json", json.dumps(result.as_dict(), indent=2))
        print(assessment.as_markdown(result))

    if 3 in stages:
        log.info(f"Stage 3: training {exp / 'model.safetensors'}, and writing {exp / 'report.html'}")
        table = assessment.features(table_file)
        model = assessment.train(table, reference=reference)
        model.save(exp / "model.safetensors")
        # The model has seen every speaker, so its class for one of them would show nothing: compare measures only.
        last = [speaker.name for speaker in table.speakers if speaker.group != model.reference][-1]
        page = assessment.speaker_report(
            clips,
            speaker=last,
            reference=table_file if args.features in (HANDCRAFTED, VOICE) else clips,
            reference_group=reference,
            recognizer=load_models(args.recognizer).baseline,
        )
        write_text(exp / "report.html", page)


def severity_task(clips: list[Utterance]) -> list[Utterance]:
    """Mild against mild-to-severe. As in the paper, all say the same: one take of each prompt that they share."""
    takes: dict[str, dict[str, Utterance]] = {}
    for clip in clips:
        if clip.severity in LEVELS:
            takes.setdefault(clip.speaker, {}).setdefault(clip.text, replace(clip, group=LEVELS[clip.severity]))
    if not takes:
        raise MsdasrError("The corpus gives neither a group nor a severity for its speakers. Add a group column.")
    shared = set.intersection(*map(set, takes.values())) - {""}
    if not shared:
        raise MsdasrError("The speakers share no prompt. Add a group column to compare them on all their recordings.")
    log.info(f"No groups are given, so the task is mild against mild-to-severe, on {len(shared)} shared prompts.")
    return [own[text] for own in takes.values() for text in sorted(shared)]


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "--corpus", type=Path, metavar="DATA", help="recordings with groups or severities (default: simulate)"
    )
    options.add_argument("--exp", type=Path, metavar="DIR", help="where results go (default: under exp/assessment)")
    options.add_argument("--stage", type=int, choices=range(4), default=0, help="the first stage to run")
    options.add_argument("--stop-stage", type=int, default=3, metavar="M", help="the last stage to run")
    options.add_argument("--nj", type=int, default=1, metavar="N", help="parallel jobs")
    options.add_argument("--recognizer", default="mfcc", metavar="MODEL", help="for the sample report (default: mfcc)")
    options.add_argument("--reference-group", default=REFERENCE, metavar="NAME")
    options.add_argument("--compare", action="append", default=[], choices=FEATURE_SETS, help="add a feature set")
    options.add_argument("--linear", action="store_true", help="add a linear classifier, and average it over the sets")
    options.add_argument("--features", default=HANDCRAFTED, choices=FEATURE_SETS, help="the main feature set")
    options.add_argument(
        "--permutations", type=int, default=99, metavar="N", help="shuffles of the labels (default: 99)"
    )
    return options


def main() -> int:
    args = parser().parse_args()
    if args.nj < 1 or args.permutations < 0:
        parser().error("--nj must be at least 1, and --permutations at least 0")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        run(args)
    except (MsdasrError, OSError) as error:
        print(f"assessment: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
