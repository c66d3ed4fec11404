"""Time tuning on the dictation task's enrollment, or check that it does typical speakers no harm.

Each held-out speechocean speaker is tuned on ten sentences, and the decoder alone is tested on the other ten.
"""

import argparse
import os
import resource
import time
from pathlib import Path

from bench_dictation import ours
from build_models import held_out_accented
from peer.dictation import SPEAKERS, task_rows

from msdasr.audio.samples import read_audio
from msdasr.corpus.read import read_corpus
from msdasr.scoring.wer import count_errors, pool
from msdasr.whisper.tuning import tune


def time_tuning(data: Path, network: str, speakers: list[str], cache: Path) -> None:
    print("| speaker | seconds | peak so far, GB | held-out loss | tuned | kept |\n|---|--:|--:|--:|--:|---|")
    for speaker in speakers:
        takes = [(read_audio(row.path), row.text) for row in task_rows(data, "dictation", "enroll", [speaker])]
        start, tuned = time.perf_counter(), tune(network, None, takes)
        seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        losses = f"{tuned.loss_before:.2f} | {tuned.loss_after:.2f}"
        print(f"| {speaker} | {seconds:.0f} | {peak:.1f} | {losses} | {tuned.accepted} |", flush=True)
        if tuned.adapter:
            tuned.adapter.save(cache / f"{speaker}.msdasr")


def check_harm(data: Path, network: str, speakers: list[str] | None) -> None:
    clips = read_corpus(data / "speechocean", need={"text", "speaker"})
    print("| speaker | words | errors | tuned | kept |\n|---|--:|--:|--:|---|")
    for speaker in speakers or held_out_accented(clips):
        takes = [(read_audio(clip.path), clip.text) for clip in clips if clip.speaker == speaker]
        tuned = tune(network, None, takes[:10])
        before, after = (
            pool(count_errors(text, transcribe(samples)[0]) for samples, text in takes[10:])
            for transcribe in (ours(network, None), ours(network, tuned.adapter))
        )
        print(f"| {speaker} | {before.words} | {before.errors} | {after.errors} | {tuned.accepted} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=["torgo", "speechocean"])
    parser.add_argument("--network", default="openai/whisper-small")
    parser.add_argument("--speakers", nargs="+")
    parser.add_argument("--data", type=Path, default=os.environ.get("MSDASR_DATA", "../shared/data"))
    parser.add_argument("--cache", type=Path, default="exp/dictation")
    args = parser.parse_args()
    if args.corpus == "torgo":
        time_tuning(args.data, args.network, args.speakers or list(SPEAKERS), args.cache)
    else:
        check_harm(args.data, args.network, args.speakers)


if __name__ == "__main__":
    main()
