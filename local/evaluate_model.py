"""The figures of the model card: a model as a user gets it, on both TORGO tasks and on Speech Commands.

A model that was trained on TORGO has heard these speakers. Measure those with the experiment instead.
"""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from build_models import HELD_OUT_COMMAND_IDS

from msdasr.corpus.read import read_corpus
from msdasr.experiment.clips import StoredClip, corpus_clips
from msdasr.experiment.plan import ALL, COMMANDS, WORDS, Sitting, sittings
from msdasr.experiment.splits import make_tasks
from msdasr.features.cache import FeatureCache
from msdasr.models import load_models
from msdasr.parallel import workers
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.result import Result
from msdasr.settings import Protocol
from msdasr.severity.model_set import ModelSet

PROTOCOL = Protocol(sizes=(10, 100), draws=1, full=False)
Heard = list[tuple[str, Result]]  # what was said, and the result with rejection on


def hear(decoder: PhraseDecoder, clips: Sequence[StoredClip]) -> Heard:
    return [(clip.text, decoder.decode(clip.clip(), reject=True, alternatives=1)) for clip in clips]


def sit(models: ModelSet, clips: dict[str, StoredClip], sitting: Sitting) -> tuple[Heard, Heard, list[bool]]:
    """The test clips, the other words, and whether each take was called suspect."""
    takes, tests, others = ([clips[c.id] for c in some] for some in (sitting.enroll, sitting.test, sitting.other))
    enrolled = models.enroll([take.take() for take in takes], lambda: [take.measures for take in takes])
    decoder = PhraseDecoder(enrolled.model, sitting.vocabulary)
    return hear(decoder, tests), hear(decoder, others), [take.id in enrolled.suspects for take in takes]


def row(name: str, outcomes: Sequence[bool]) -> None:
    print(f"| {name} | {100 * np.mean(outcomes):.1f} | {sum(outcomes)} of {len(outcomes)} |", flush=True)


def wrong(heard: Heard) -> list[bool]:
    return [not result.alternatives or result.alternatives[0].text != said for said, result in heard]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a shipped model's name, a model file or a folder of models")
    parser.add_argument("--data", type=Path, default=os.environ.get("MSDASR_DATA", "../shared/data"))
    parser.add_argument("--cache", type=Path, default="exp/card", help="keeps the features for the next run")
    args = parser.parse_args()
    models = load_models(args.model)
    torgo = read_corpus(args.data / "torgo", need={"text", "speaker", "severity"})
    planned = list(sittings(make_tasks(args.data / "torgo", torgo, draws=1), PROTOCOL))
    typical = read_corpus(args.data / "speech-commands")
    noise = [replace(clip, text="") for clip in typical if clip.columns["kind"] == "noise"]
    said = [c for c in typical if c.columns["kind"] == "command" and c.speaker.startswith(HELD_OUT_COMMAND_IDS)]
    used = list({c.id: c for s in planned for c in (*s.enroll, *s.test, *s.other, *said, *noise)}.values())
    with workers() as mapper:
        clips, _ = corpus_clips(used, models.baseline.front_ends, (), mapper, FeatureCache(args.cache))
        done = list(zip(planned, mapper(partial(sit, models, clips), planned), strict=True))

    def pooled(task: str, n: str, part: int) -> list:
        return [one for sitting, parts in done if (sitting.task, sitting.n) == (task, n) for one in parts[part]]

    print(f"| {args.model} | % | clips |\n|---|---|---|")
    for task, n in (WORDS, "0"), (WORDS, "10"), (WORDS, "100"), (COMMANDS, "0"), (COMMANDS, ALL):
        row(f"WER on {task}, N = {n}", wrong(pooled(task, n, 0)))
    row("commands accepted and right", [result.text == text for text, result in pooled(COMMANDS, ALL, 0)])
    row("other words accepted", [bool(result.text) for _, result in pooled(COMMANDS, ALL, 1)])
    row("takes called suspect, N = 100", pooled(WORDS, "100", 2))
    decoder = PhraseDecoder(models.unadapted, sorted({clip.text for clip in said}))
    row("WER on Speech Commands, speakers left out", wrong(hear(decoder, [clips[clip.id] for clip in said])))
    row("noise clips that give a word", [bool(r.text) for _, r in hear(decoder, [clips[c.id] for c in noise])])


if __name__ == "__main__":
    main()
