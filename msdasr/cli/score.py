"""``msdasr score``: word error rate, and McNemar's test between two systems."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from msdasr.errors import MsdasrError
from msdasr.progress import log


def register(commands: argparse._SubParsersAction) -> None:
    summary = "word error rate of one system, or of two with McNemar's test"
    parser = commands.add_parser("score", help=summary, description=f"The {summary}. Files hold lines of 'id words'.")
    parser.add_argument("reference", type=Path, metavar="REF", help="what was said")
    parser.add_argument("hypothesis", type=Path, metavar="HYP", help="what was recognized")
    parser.add_argument("second", type=Path, metavar="HYP2", nargs="?", help="what a second system recognized")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--per-utt", type=Path, metavar="TABLE", help="also write each utterance's counts")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from msdasr.corpus.table import write_table
    from msdasr.problems import listing
    from msdasr.scoring.significance import mcnemar, wer_interval
    from msdasr.scoring.wer import read_transcripts, score

    references = read_transcripts(args.reference)
    paths = [path for path in (args.hypothesis, args.second) if path]
    scores = [score(references, read_transcripts(path)) for path in paths]
    systems: list[dict[str, Any]] = []
    for path, result in zip(paths, scores, strict=True):
        total = result.total
        if not total.words:
            raise MsdasrError(f"{args.reference} holds no words, so there is no error rate. Write lines of 'id words'.")
        if result.missing:
            log.warning(f"{path} has no line for {listing(result.missing)}: their words count as deleted.")
        if result.extra:
            log.warning(f"{args.reference} has no line for {listing(result.extra)} of {path}: they are not scored.")
        systems.append(
            {"wer": total.wer, "errors": total.errors, **asdict(total), "utterances": len(result.utterances)}
            | {"interval": wer_interval(result.utterances.values()), "missing": result.missing, "extra": result.extra}
        )
    test = mcnemar(*(result.utterances.values() for result in scores)) if args.second else None

    if args.per_utt:
        rows = (
            {"system": str(path), "utt": key, "errors": counts.errors, **asdict(counts)}
            for path, result in zip(paths, scores, strict=True)
            for key, counts in result.utterances.items()
        )
        write_table(
            args.per_utt, ["system", "utt", "errors", "words", "substitutions", "deletions", "insertions"], rows
        )
    if args.json:
        print(json.dumps(systems[0] | ({"second": systems[1], "mcnemar": asdict(test)} if test else {})))
        return
    for path, system in zip(paths, systems, strict=True):
        print(
            "%WER {wer:.2f} [ {errors} / {words}, {insertions} ins, {deletions} del, {substitutions} sub ]"
            " 95% interval {interval[0]:.2f} to {interval[1]:.2f}  {path}".format(path=path, **system)
        )
    if test:
        print(
            f"McNemar's exact test: p = {test.p:.4g}"
            f" ({test.only_first} utterances right in the first alone, {test.only_second} in the second alone)"
        )
