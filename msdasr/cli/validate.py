"""``msdasr validate``: every problem of a corpus in one pass."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

_NEEDS = {
    "recognize": (),
    "train": ("text",),
    "adapt": ("text",),
    "experiment": ("text", "speaker", "severity"),
    "assess": ("speaker", "group"),
}


def register(commands: argparse._SubParsersAction) -> None:
    summary = "list every problem of a corpus, and sum it up"
    parser = commands.add_parser("validate", help=summary, description=f"{summary.capitalize()}. Exits 1 on a problem.")
    parser.add_argument("data", type=Path, metavar="DATA", help="a table, a Kaldi data directory, or a corpus folder")
    parser.add_argument("--for", dest="use", choices=_NEEDS, default="recognize", help="also check what this use needs")
    parser.add_argument("--lexicon", default="cmudict", help="a file, 'cmudict' (the default), or as in 'espeak:ko'")
    parser.add_argument("--allow-pipes", action="store_true", help="run the commands in wav.scp")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from msdasr.corpus.validate import validate
    from msdasr.text.lexicon import load_lexicon

    report = validate(args.data, load_lexicon(args.lexicon), need=_NEEDS[args.use], allow_pipes=args.allow_pipes)
    if args.json:
        found = {name: [asdict(problem) for problem in getattr(report, name)] for name in ("problems", "warnings")}
        print(json.dumps(vars(report) | found | {"words": report.words.total(), "vocabulary": len(report.words)}))
        return int(bool(report.problems))
    for problem in report.problems:
        print(problem)
    for warning in report.warnings:
        print(f"{warning.where}: warning: {warning.message}")
    print(f"{report.form or 'nothing read'}: {report.clips} usable clips, {report.seconds / 60:.1f} minutes")
    print(f"words: {report.words.total()}, of which {len(report.words)} distinct")
    print(f"speakers: {len(report.speakers)}")
    for speaker, levels in sorted(report.speakers.items()):
        print(f"  {speaker}: {levels.total()} clips, {' and '.join(sorted(levels))}")
    for reason, count in report.left_out.most_common():
        print(f"left out: {count} ({reason})")
    print(f"problems: {len(report.problems)}, warnings: {len(report.warnings)}")
    return int(bool(report.problems))
