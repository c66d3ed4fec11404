"""``msdasr compare``: two runs of the experiment, cell by cell."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from msdasr.cli.options import Commands
from msdasr.progress import log

if TYPE_CHECKING:
    from msdasr.experiment.comparison import Comparison
    from msdasr.reports.document import Table


def register(commands: Commands) -> None:
    summary = "compare two runs of the experiment, cell by cell"
    about = "Each is an experiment's folder or one of its runs, such as EXP/runs/1. EXP alone means its last two runs."
    parser = commands.add_parser("compare", help=summary, description=f"{summary.capitalize()}. {about}")
    parser.add_argument("first", metavar="RUN", type=Path)
    parser.add_argument("second", metavar="RUN2", type=Path, nargs="?")
    parser.add_argument("--by", choices=["speaker"], help="a row for each speaker in each cell")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("-o", "--output", metavar="TABLE", type=Path, help="write the table as .tex, .csv or .tsv")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from msdasr.experiment.comparison import compare
    from msdasr.problems import listing
    from msdasr.reports.document import as_text
    from msdasr.reports.export import write_one_table

    found = compare(args.first, args.second, by_speaker=bool(args.by))
    if found.unmatched:
        log.warning(f"Not in both runs: {listing(found.unmatched, 8)}.")
    if partial := sum(bool(cell.unshared) for cell in found.cells):
        log.warning(f"The test clips differ in {partial} cells, where only those of both runs count.")
    if args.output:
        write_one_table(args.output, _table(found))
    changes = {name: [*map(str, values)] for name, values in (found.differences or {}).items()}
    if args.json:
        print(json.dumps(asdict(found) | {"runs": [*map(str, found.runs)], "differences": changes}))
        return
    print(f"first:  {found.runs[0]}\nsecond: {found.runs[1]}")
    for name, (before, after) in changes.items():
        print(f"  {name}: {before} -> {after}")
    if not changes:
        print("  One has no record of its settings." if found.differences is None else "  Their records are alike.")
    print(f"\n{as_text(_table(found))}\n")
    print("p is McNemar's exact test on single words, and the matched-pairs test on sentences. 'better' and 'worse'")
    print(f"describe the second run, where p is under 0.05 after Holm's correction for {len(found.cells)} cells.")


def _table(found: Comparison) -> Table:
    from msdasr.reports.document import Table, number, p_value
    from msdasr.scoring.significance import SIGNIFICANT

    labels = ["task", "system", "N", *["speaker"] * bool(found.cells[0].speaker)]
    rows = [
        [
            *(cell.task, cell.system, cell.n, cell.speaker)[: len(labels)],
            *(str(cell.clips), number(cell.first), number(cell.second), f"{cell.second - cell.first:+.1f}"),
            *(p_value(cell.p), p_value(cell.p_holm)),
            ("better" if cell.second < cell.first else "worse") * (cell.p_holm < SIGNIFICANT),
        ]
        for cell in found.cells
    ]
    return Table([*labels, "clips", "first", "second", "change", "p", "Holm's p", "verdict"], rows, len(labels))
