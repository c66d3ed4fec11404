#!/usr/bin/env python3
"""Time msdasr beside real Kaldi: the same WAV files, model size and cores, in interleaved runs, with WER beside each.

Run local/install_peers.sh first. Each row's figures are kept as JSON in WORK/results, and all of them are printed.
"""

import argparse
import json
import logging
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from peer import rows, strongest
from peer.bench import Bench
from peer.kernels import kernel_rates
from peer.programs import Kaldi
from peer.workloads import Workloads

from msdasr.cli.options import positive
from msdasr.errors import MsdasrError
from msdasr.progress import log
from msdasr.storage import write_text

ROOT = Path(__file__).resolve().parent.parent
ROWS = {
    "train-mini": rows.train_mini,
    "train-paper": rows.train_paper,
    "adapt": rows.adapt_speakers,
    "words": rows.words,
    "sentences": rows.sentences,
    "sentences-20k": rows.sentences_20k,
    "sat-sentences": strongest.sentences,
    "sat-torgo": strongest.torgo,
    "scale": rows.scale,
    "kernels": lambda bench: kernel_rates(bench.runs).items(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
    data = os.environ.get("MSDASR_DATA", ROOT.parent / "shared" / "data")
    parser.add_argument("--data", type=Path, default=data, help="holds librispeech, speech-commands and torgo")
    parser.add_argument("--work", type=Path, default=ROOT / "exp/benchmark", help="default: exp/benchmark")
    parser.add_argument("--runs", type=positive, default=3, metavar="N", help="of each side (default: 3)")
    parser.add_argument("--nj", type=positive, default=2, metavar="N", help="cores for each side (default: 2)")
    args = parser.parse_args()
    if unknown := set(args.rows) - ROWS.keys():
        parser.error(f"unknown row {', '.join(sorted(unknown))}; choose from {', '.join(ROWS)}")
    programs = Path(os.environ.get("MSDASR_PEERS", ROOT / ".peers")).resolve() / "bin"
    if not shutil.which("gmm-est", path=programs):
        raise MsdasrError(f"Kaldi is not in {programs}. Run local/install_peers.sh.")
    if not args.data.is_dir():
        raise MsdasrError(f"There is no speech at {args.data}. Give --data, or set MSDASR_DATA.")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.nj])
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)

    work = args.work.resolve()
    bench = Bench(Kaldi(programs, work, args.nj), Workloads(args.data, work), args.runs)
    for name in (name for name in ROWS if name in args.rows or not args.rows):
        log.info(f"Row {name}")
        write_text(work / "results" / f"{name}.json", json.dumps(dict(ROWS[name](bench)), indent=1))
    paths = (work / "results" / f"{name}.json" for name in ROWS)
    show({case: figures for path in paths if path.exists() for case, figures in json.loads(path.read_text()).items()})


def show(cases: dict[str, dict[str, Any]]) -> None:
    if timed := {case: sides for case, sides in cases.items() if "kaldi" in sides}:
        print("| work | Kaldi s | msdasr s | ratio | CPU ratio | Kaldi WER | msdasr WER | notes |\n" + "|---" * 8 + "|")
    for case, sides in timed.items():
        kaldi, ours = sides["kaldi"], sides["msdasr"]
        common = "seconds", "cpu", "runs", "wer"
        notes = [f"{name} {key} {value}" for name in sides for key, value in sides[name].items() if key not in common]
        print(
            f"| {case} | {kaldi['seconds']:.3g} | {ours['seconds']:.3g} | {kaldi['seconds'] / ours['seconds']:.1f} "
            f"| {kaldi['cpu'] / ours['cpu']:.1f} | {kaldi['wer']:.1f} | {ours['wer']:.1f} | {'; '.join(notes)} |"
        )
    if accuracies := {case: own for case, own in cases.items() if "wer" in own}:
        print("\n| system | WER | settings |\n|---|---|---|")
    for case, own in accuracies.items():
        print(f"| {case} | {own['wer']:.1f} | {own.get('settings', '')} |")
    if alone := {case: own for case, own in cases.items() if "peak_mb" in own}:
        print("\n| work | s | CPU s | peak MB |\n|---|---|---|---|")
    for case, own in alone.items():
        print(f"| {case} | {own['seconds']:.1f} | {own['cpu']:.1f} | {own['peak_mb']:.0f} |")
    if kernels := {case: rate for case, rate in cases.items() if "gflops" in rate}:
        print("\n| kernel | GFLOP/s | share of the matrix product |\n|---|---|---|")
    for case, rate in kernels.items():
        print(f"| {case} | {rate['gflops']:.1f} | {rate['share']:.0f}% |")


if __name__ == "__main__":
    try:
        main()
    except MsdasrError as error:
        sys.exit(f"benchmark: {error}")
