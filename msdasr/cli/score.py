"""``msdasr score``: word and character error rates, and whether two systems differ."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msdasr.cli.options import Commands
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.progress import log

if TYPE_CHECKING:
    from msdasr.reports.document import Table
    from msdasr.scoring.summary import Summary
    from msdasr.scoring.transcripts import Transcript


def register(commands: Commands) -> None:
    summary = "word error rate of one system, or of two with tests of their difference"
    forms = "Each input is Kaldi's text (lines of 'id words'), sclite's trn, a table, or a corpus."
    parser = commands.add_parser("score", help=summary, description=f"The {summary}. {forms}")
    parser.add_argument("reference", type=Path, metavar="REF", help="what was said")
    parser.add_argument("hypothesis", type=Path, metavar="HYP", help="what was recognized")
    parser.add_argument("second", type=Path, metavar="HYP2", nargs="?", help="what a second system recognized")
    parser.add_argument("--cer", action="store_true", help="also the character error rate")
    parser.add_argument("--by", metavar="COLUMN", action="append", default=[], help="a row for each speaker, say")
    parser.add_argument("--labels", metavar="DATA", type=Path, help="has the speakers and columns that REF lacks")
    parser.add_argument("--equivalences", metavar="FILE", type=Path, help="lines such as 'mum = mom'")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("-o", "--output", metavar="TABLE", type=Path, help="write the figures as .tex, .csv or .tsv")
    parser.add_argument("--per-utt", type=Path, metavar="TABLE", help="also write each utterance's counts")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from msdasr.corpus.table import write_table
    from msdasr.reports.document import as_text
    from msdasr.reports.export import write_one_table
    from msdasr.scoring.forms import BUILT_IN, read_equivalences
    from msdasr.scoring.summary import Scored
    from msdasr.scoring.transcripts import read_transcripts, texts_of

    paths = [path for path in (args.hypothesis, args.second) if path]
    inputs = {path.resolve() for path in (args.reference, *paths, args.labels, args.equivalences) if path}
    if taken := next((path for path in (args.output, args.per_utt) if path and path.resolve() in inputs), None):
        raise MsdasrError(f"{taken} is an input. Give the table another name.")
    references = read_transcripts(args.reference)
    labelled = read_transcripts(args.labels) if args.labels else references
    groups = {column: _groups(references, labelled, column) for column in map(str.lower, args.by)}
    scored = Scored(
        texts_of(references),
        [texts_of(read_transcripts(path)) for path in paths],
        {key: speaker for key, its in labelled.items() if (speaker := its.labels.get("speaker"))},
        read_equivalences(args.equivalences) if args.equivalences else BUILT_IN,
        characters=args.cer,
    )
    whole = scored.summary(list(references))
    if not whole.systems[0]["words"]:
        raise MsdasrError(f"{args.reference} holds no words, so there is no error rate. Write lines of 'id words'.")
    for path, result, system in zip(paths, scored.words, whole.systems, strict=True):
        system |= _unmatched(args.reference, path, result.missing, result.extra, len(references))
    parts = {column: {value: scored.summary(ids) for value, ids in its.items()} for column, its in groups.items()}

    if args.per_utt:
        rows = (
            {"system": str(path), "utt": key, "errors": counts.errors, **asdict(counts)}
            for path, result in zip(paths, scored.words, strict=True)
            for key, counts in result.utterances.items()
        )
        columns = ["system", "utt", "errors", "words", "substitutions", "deletions", "insertions"]
        write_table(args.per_utt, columns, rows)
    if args.output:
        write_one_table(args.output, _table(whole, parts, args.cer))
    if args.json:
        by = {column: {value: part.as_dict() for value, part in its.items()} for column, its in parts.items()}
        print(json.dumps(whole.as_dict() | ({"by": by} if by else {})))
        return
    print(*_lines(paths, whole), *(["", as_text(_table(whole, parts, args.cer))] if parts else []), sep="\n")


def _groups(references: dict[str, Transcript], labelled: dict[str, Transcript], column: str) -> dict[str, list[str]]:
    from msdasr.corpus.scan import natural

    if not (columns := {name for key in references.keys() & labelled.keys() for name in labelled[key].labels}):
        raise MsdasrError(f"Nothing gives each utterance's {column}. Pass a table or a data directory as --labels.")
    if column not in columns:
        raise UnknownChoiceError("column", column, columns)
    groups: dict[str, list[str]] = {}
    for key in references:
        groups.setdefault(labelled[key].labels.get(column, "") if key in labelled else "", []).append(key)
    return {value or "(none)": groups[value] for value in sorted(groups, key=natural)}


def _unmatched(reference: Path, path: Path, missing: list[str], extra: list[str], total: int) -> dict[str, Any]:
    from msdasr.problems import listing

    if extra and len(missing) == total:
        raise MsdasrError(f"{path} shares no id with {reference}: they begin with '{extra[0]}' and '{missing[0]}'.")
    if missing:
        log.warning(f"{path} has no line for {listing(missing)}: their words count as deleted.")
    if extra:
        log.warning(f"{reference} has no line for {listing(extra)} of {path}: they are not scored.")
    return {"missing": missing, "extra": extra}


def _lines(paths: list[Path], whole: Summary) -> list[str]:
    lines = []
    for path, system in zip(paths, whole.systems, strict=True):
        lines.append(
            "%WER {wer:.2f} [ {errors} / {words}, {insertions} ins, {deletions} del, {substitutions} sub ]"
            " 95% interval {interval[0]:.2f} to {interval[1]:.2f}  {path}".format(path=path, **system)
        )
        if span := system["speaker_interval"]:
            lines.append(f"  resampling the {system['speakers']} speakers, 95% interval {span[0]:.2f} to {span[1]:.2f}")
        if "cer" in system:
            lines.append("%CER {cer:.2f} [ {character_errors} / {characters} ]  {path}".format(path=path, **system))
    if test := whole.mcnemar:
        lines.append(
            f"McNemar's exact test: p = {test.p:.4g}"
            f" ({test.only_first} utterances right in the first alone, {test.only_second} in the second alone)"
        )
    if (pairs := whole.matched_pairs) and not whole.single_words:
        lines.append(
            f"Matched-pairs test on word errors: p = {pairs.p:.4g}"
            f" ({pairs.segments} segments; errors in each, first less second: {pairs.mean:+.3f})"
        )
    return lines


def _table(whole: Summary, parts: dict[str, dict[str, Summary]], cer: bool) -> Table:
    from msdasr.reports.document import Table, number, p_value

    rates, rows = ["wer", *["cer"] * cer], []
    named = [(column, value, part) for column, its in parts.items() for value, part in its.items()]
    for column, value, part in (*named, ("", "all", whole)):
        row = [
            f"{column} {value}".strip() if len(parts) > 1 else value,
            *(str(part.systems[0][key]) for key in ("utterances", "words")),
        ]
        for system in part.systems:
            row += [*(number(system[rate]) for rate in rates), "{:.1f}–{:.1f}".format(*system["interval"])]
        rows.append(row + [p_value(part.p)] * (len(part.systems) > 1))
    names = [*(rate.upper() for rate in rates), "interval"]
    figures = [*names, *(f"{name} 2" for name in names), "p"] if whole.mcnemar else names
    return Table([", ".join(parts) or "set", "utterances", "words", *figures], rows)
