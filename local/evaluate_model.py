"""The figures of the model card: a model as a user gets it, on the four TORGO tasks and on Speech Commands.

A model that was trained on TORGO has heard these speakers. Measure those with the experiment instead.
Each sitting's results and each adapter are kept, so a run that is cut short goes on where it was.
"""

import argparse
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from build_models import HELD_OUT_COMMAND_IDS

from msdasr.corpus.read import read_corpus
from msdasr.digests import file_digest
from msdasr.experiment.outcomes import Clips, outcomes_of
from msdasr.experiment.plan import ALL, COMMANDS, DICTATION, PHRASES, WORDS, Sitting, Training, tuned_sittings
from msdasr.experiment.report_paper import number, p_value
from msdasr.experiment.splits import make_tasks
from msdasr.experiment.tuned import sit, tuned_on
from msdasr.models import SHIPPED, load_models
from msdasr.parallel import workers
from msdasr.recognition.dictation import decoder_of
from msdasr.recognition.eagerness import TUNED_CAUTION
from msdasr.recognition.model import Model
from msdasr.recognition.result import Alternative, Result
from msdasr.settings import Protocol
from msdasr.severity.levels import level_of
from msdasr.storage import write_text

TYPICAL = "typical"
LISTS = [
    f"{WORDS}-0",
    f"{WORDS}-10",
    f"{WORDS}-100",
    f"{COMMANDS}-0",
    f"{COMMANDS}-{ALL}",
    f"{PHRASES}-{ALL}",
    f"{TYPICAL}-0",
]
NETWORK = [f"{WORDS}-100+", f"{COMMANDS}-{ALL}+", f"{DICTATION}-0", f"{DICTATION}-{ALL}", f"{DICTATION}-{ALL}+"]


def planned(data: Path, every: int) -> list[Sitting]:
    torgo = read_corpus(data / "torgo", need={"text", "speaker", "severity"})
    sittings = list(tuned_sittings(make_tasks(data / "torgo", torgo), Protocol(sizes=(10, 100))))
    sittings += [replace(sitting, n="0", enroll=(), other=()) for sitting in sittings if sitting.task == COMMANDS]
    sittings = [replace(s, test=s.test[::every]) if s.task == DICTATION else s for s in sittings]
    typical = read_corpus(data / "speech-commands")
    said = [c for c in typical if c.columns["kind"] == "command" and c.speaker.startswith(HELD_OUT_COMMAND_IDS)]
    noise = [replace(clip, text="") for clip in typical if clip.columns["kind"] == "noise"]
    return [
        *sittings,
        Sitting(TYPICAL, "0", "", Training("", ()), (), said, tuple(sorted({c.text for c in said})), noise),
    ]


def tuned(model: Model, sitting: Sitting, args: argparse.Namespace) -> Model:
    folder = args.cache / "adapters" / Path(model.network).name
    if args.universal:
        clips, folder = read_corpus(args.data / "torgo"), folder / "universal"
        words = [c for c in clips if c.speaker != sitting.speaker and level_of(c.severity) and len(c.words) == 1]
        model = tuned_on(model, words, folder / f"{sitting.speaker}.msdasr")
    own = tuned_on(model, sitting.enroll, folder / f"{sitting.speaker}-{sitting.task}-{sitting.n}.msdasr")
    return own.with_caution(TUNED_CAUTION * (own.adapter.digest != (model.adapter and model.adapter.digest)))


def results(folder: Path, model: Model, sitting: Sitting) -> list[Result]:
    adapter = model.adapter and model.adapter.digest
    path = folder / f"{sitting.speaker}-{sitting.task}-{sitting.n}-{len(sitting.test)}-{adapter}.json"
    if not path.exists():
        heard = [
            (r.status, r.confidence, "".join(a.text for a in r.alternatives) or r.text)
            for r in sit(model, sitting, folder.parent / "features")
        ]
        write_text(path, json.dumps(heard))
    return [Result("", status, sure, (Alternative(text, 0),)) for status, sure, text in json.loads(path.read_bytes())]


def row(name: str, clips: Clips, speakers: Sequence[str], value=lambda clips: clips.wer, note: str = "") -> None:
    groups = [*(clips.where(lambda o, s=s: o.speaker == s) for s in speakers), clips]
    print(
        f"| {name} | {' | '.join(number(value(g)) if g else '' for g in groups)} | {len(clips)} | {note} |", flush=True
    )


def share(test):
    return lambda clips: 100 * len(clips.where(test)) / len(clips)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a shipped model's name, or a model file")
    parser.add_argument("rows", nargs="*", metavar="TASK-N", help="with + to tune first (default: the model card's)")
    parser.add_argument("--data", type=Path, default=os.environ.get("MSDASR_DATA", "../shared/data"))
    parser.add_argument("--cache", type=Path, default="exp/card", help="delete it when the code has changed")
    parser.add_argument("--every", type=int, default=1, help="take every so many of each speaker's sentences")
    parser.add_argument("--speakers", nargs="+", metavar="ID", help="only these")
    parser.add_argument("--universal", action="store_true", help="tuning starts on the other speakers' words")
    args = parser.parse_args()
    path = Path(args.model) if Path(args.model).is_file() else SHIPPED / f"{args.model}.msdasr"
    folder = args.cache / (file_digest(path) if path.exists() else args.model)
    model, sittings, done = load_models(args.model).unadapted, planned(args.data, args.every), dict[str, Clips]()
    sittings = [sitting for sitting in sittings if sitting.speaker in (args.speakers or [sitting.speaker])]
    speakers = sorted({sitting.speaker for sitting in sittings} - {""})
    print(f"| {args.model}, % | {' | '.join(speakers)} | all | clips | |\n|---{'|--:' * (len(speakers) + 2)}|---|")
    for name in args.rows or LISTS + NETWORK * bool(decoder_of(model)):
        own = [sitting for sitting in sittings if f"{sitting.task}-{sitting.n}" == name.rstrip("+")]
        models = [tuned(model, sitting, args) if name[-1] == "+" else model for sitting in own]
        with workers() as mapper:
            heard = zip(own, mapper(partial(results, folder), models, own), strict=True)
            clips = Clips(outcome for sitting, its in heard for outcome in outcomes_of(sitting, "", "", "", its))
        done[name], other = clips.where(lambda o: o.listed), clips.where(lambda o: not o.listed)
        note = ""
        if name[-1] == "+" and (before := done.get(name[:-1])):
            tests = {s: its.against(before) for s, its in done[name].by("speaker").items()}
            note = "p against untuned: " + ", ".join(f"{s} {p_value(test.p)}" for s, test in tests.items())
        row(f"{name}: WER", done[name], speakers, note=note)
        if name == f"{COMMANDS}-{ALL}" and (typed := done.get(f"{COMMANDS}-0")):
            later = done[name].where(lambda o: not o.same_session)
            row("... recorded in another session", later, speakers)
            ids = {outcome.utt for outcome in later}
            row("... the same clips, only typed", Clips(o for o in typed if o.utt in ids), speakers)
        if other:
            row("... accepted and right", done[name], speakers, share(lambda o: o.accepted and not o.counts.errors))
            row("... others accepted", other, speakers, share(lambda o: o.accepted))
            row("... others that give a word without rejection", other, speakers, share(lambda o: bool(o.heard)))


if __name__ == "__main__":
    main()
