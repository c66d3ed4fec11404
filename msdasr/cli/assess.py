"""``msdasr assess``: acoustic measures, and the classifier for motor speech disorders."""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from msdasr import assessment
from msdasr.cli.options import add_pipes, positive
from msdasr.progress import log

if TYPE_CHECKING:
    from msdasr.assessment.extraction import Data

FEATURE_SETS = ("handcrafted", "voice", "contrast", "opensmile", "encoder")
TASKS = ("vowel", "ddk", "words", "sentences")
NO_DIAGNOSIS = "This is a research measure and no diagnosis."
RECORDINGS = "recordings with a speaker column: a table, a Kaldi data directory or a corpus"


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "assess",
        help="measure speech, and tell neurotypical speech, dysarthria and apraxia apart",
        description=f"Acoustic measures of speech, and a classifier for motor speech disorders. {NO_DIAGNOSIS}",
    )
    actions = parser.add_subparsers(title="actions", required=True, metavar="ACTION")

    def action(
        name: str, run: Callable[[argparse.Namespace], int | None], about: str, data: str
    ) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=about, description=about)
        added.add_argument("data", type=Path, metavar="DATA", help=data)
        add_pipes(added)
        added.set_defaults(run=run)
        return added

    labelled = "recordings or a feature table, with speaker and group columns"
    features = action("features", _features, "write a table of measures, with a row for each speaker", RECORDINGS)
    train = action("train", _train, "train the hierarchical classifier", labelled)
    evaluate = action("evaluate", _evaluate, "cross-validate the classifier, with controls", labelled)
    predict = action("predict", _predict, "give each speaker's class", "recordings or a feature table")
    report = action("report", _report, "write a printable report on one speaker", f"one audio file, or {RECORDINGS}")

    for each, name, about in (
        (features, "TABLE", "TSV, or CSV if the name ends in .csv"),
        (train, "MODEL", "the file to write"),
        (report, "PAGE", "the HTML file to write"),
    ):
        each.add_argument("-o", "--output", type=Path, required=True, metavar=name, help=about)
    for each in (features, train, evaluate):
        each.add_argument(
            "--features",
            choices=FEATURE_SETS,
            default="handcrafted",
            help="what to take from recordings (default: %(default)s); openSMILE is for non-commercial use only",
        )
    for each in (train, evaluate):
        each.add_argument(
            "--reference-group",
            default="neurotypical",
            metavar="NAME",
            help="the group that the first SVM sets apart (default: %(default)s, or else control)",
        )
        each.add_argument(
            "--age-and-sex", action="store_true", help="take those columns as features; otherwise they are a control"
        )
    for each in (features, train, evaluate, predict):
        each.add_argument("--nj", type=positive, default=1, metavar="N", help="parallel jobs (default: 1)")
    for each in (evaluate, predict):
        each.add_argument("--json", action="store_true", help="print JSON")

    evaluate.add_argument(
        "--compare",
        action="append",
        default=[],
        metavar="SET",
        help="add a column to Table 1: a feature set's name, or a feature table; may be repeated",
    )
    evaluate.add_argument(
        "--linear",
        action="store_true",
        help="add a linear classifier to Table 1, and its average over the feature sets",
    )
    evaluate.add_argument(
        "--judgments", type=Path, metavar="TABLE", help="listeners' decisions, with columns judge, speaker and judgment"
    )
    evaluate.add_argument(
        "--permutations", type=_count, default=0, metavar="N", help="shuffle the labels N times for a p-value"
    )
    evaluate.add_argument(
        "--repeats", type=positive, default=10, metavar="N", help="repeats of the five folds (default: 10)"
    )
    evaluate.add_argument(
        "--leave-one-out",
        action="store_true",
        help="test one speaker at a time, as is done anyway if a group has under five",
    )
    evaluate.add_argument(
        "--seed", type=_count, default=0, metavar="N", help="for the splits and shuffles (default: 0)"
    )

    evaluate.add_argument("--latex", type=Path, metavar="DIR", help="also write each table there as LaTeX")

    predict.add_argument("--model", type=Path, required=True, help="from `assess train`; none is shipped")

    report.add_argument(
        "--recognizer",
        metavar="MODEL",
        help="for words recognized and consonants: a shipped model, a model file, or none (default: encoder)",
    )
    report.add_argument("--task", choices=TASKS, default="", help="of recordings for which no task column gives one")
    report.add_argument("--speaker", metavar="NAME", help="whom to report on, if DATA holds several")
    report.add_argument(
        "--model", type=Path, help="from `assess train`: adds a class, and its reference group for comparison"
    )
    report.add_argument(
        "--reference", type=Path, metavar="DATA", help="speakers to compare with: recordings or a feature table"
    )
    report.add_argument(
        "--reference-group", metavar="NAME", help="which of their groups, if they have several (default: neurotypical)"
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 0 to {2**32 - 1}")
    return int(text)


def _data(args: argparse.Namespace) -> Data:
    from msdasr.corpus.read import read_corpus

    return read_corpus(args.data, need=["speaker"], allow_pipes=True) if args.allow_pipes else args.data


def _measured(args: argparse.Namespace, *, labelled: bool) -> assessment.FeatureTable:
    table = assessment.features(_data(args), args.features, labelled=labelled, jobs=args.nj)
    table.require_speakers()
    for name, reason in table.refused.items():
        log.warning(f"Speaker {name} was left out: {reason}.")
    return table


def _with_columns_asked_for(table: assessment.FeatureTable, args: argparse.Namespace) -> assessment.FeatureTable:
    from msdasr.errors import MsdasrError

    if not args.age_and_sex:
        return table
    if not any(speaker.conditions.demographics for speaker in table.speakers):
        raise MsdasrError(f"{args.data} gives no age or sex. Add those columns, or leave out --age-and-sex.")
    return table.with_age_and_sex()


def _features(args: argparse.Namespace) -> None:
    from msdasr.assessment.table_files import controls_path
    from msdasr.errors import MsdasrError

    if args.output.resolve() == args.data.resolve():
        raise MsdasrError(f"{args.output} is the input. Give the table another name.")
    table = _measured(args, labelled=False)
    assessment.write_features(table, args.output)
    if note := table.prompt_note():
        log.info(note)
    log.info(
        f"Wrote {len(table.speakers)} × {len(table.names)} features to {args.output}, "
        f"and the recording conditions to {controls_path(args.output)}."
    )


def _train(args: argparse.Namespace) -> None:
    table = _with_columns_asked_for(_measured(args, labelled=True), args)
    model = assessment.train(table, reference=args.reference_group)
    model.save(args.output)
    for note in filter(None, [*model.cautions, table.prompt_note(), table.missing_note()]):
        log.warning(note)
    for name, svm in zip(model.classifier.svm_names(), model.classifier.svms_, strict=True):
        log.info(f"{name}: {svm.settings_.n_features} features, C = {svm.settings_.C:g}, γ = {svm.settings_.gamma:g}")
    log.info(f"Wrote {args.output}. `assess evaluate` on the same data tells how far to trust it.")


def _evaluate(args: argparse.Namespace) -> None:
    from msdasr.assessment.extraction import other_features
    from msdasr.assessment.summary import as_parts
    from msdasr.reports.export import write_parts

    judgments = assessment.read_judgments(args.judgments) if args.judgments else ()
    result = assessment.evaluate(
        _with_columns_asked_for(assessment.features(_data(args), args.features, labelled=True, jobs=args.nj), args),
        reference=args.reference_group,
        compare=[other_features(_data(args), other, jobs=args.nj) for other in args.compare],
        judgments=judgments,
        linear=args.linear,
        repeats=args.repeats,
        leave_one_out=args.leave_one_out,
        permutations=args.permutations,
        seed=args.seed,
        jobs=args.nj,
    )
    print(json.dumps(result.as_dict(), indent=2) if args.json else assessment.as_markdown(result).rstrip())
    if args.latex:
        write_parts(args.latex, as_parts(result))


def _predict(args: argparse.Namespace) -> None:
    model = assessment.AssessmentModel.load(args.model)
    predictions = model.predict(assessment.features(_data(args), model.feature_set, jobs=args.nj))
    for note in (NO_DIAGNOSIS, *model.cautions):
        log.warning(note)
    if args.json:
        print(json.dumps([asdict(prediction) for prediction in predictions], indent=2))
        return
    for prediction in predictions:
        print(f"{prediction.speaker}\t{prediction.group or ''}".rstrip())
        refusal = [f"No class: {prediction.reason}."] if prediction.reason else []
        for note in refusal + prediction.notes:
            log.warning(f"{prediction.speaker}: {note}")


def _report(args: argparse.Namespace) -> None:
    from msdasr.models import load_models
    from msdasr.storage import write_text

    page = assessment.speaker_report(
        _data(args),
        speaker=args.speaker,
        model=assessment.AssessmentModel.load(args.model) if args.model else None,
        reference=args.reference,
        reference_group=args.reference_group,
        recognizer=None if args.recognizer == "none" else load_models(args.recognizer).baseline,
        task=args.task,
    )
    write_text(args.output, page)
    log.info(f"Wrote {args.output}. {NO_DIAGNOSIS}")
