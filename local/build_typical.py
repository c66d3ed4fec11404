"""Measure what typical speakers get, into msdasr/assessment/typical.json. Run it again when a shipped model changes.

The recognizers hear only speakers who were left out of their training.
"""

import argparse
import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from build_models import HELD_OUT_COMMAND_IDS
from peer.workloads import HELD_OUT

from msdasr.assessment import catalogue as named
from msdasr.assessment.extraction import by_speaker
from msdasr.assessment.measures import Measure
from msdasr.assessment.recognition import PromptRecognizer
from msdasr.assessment.reference import TYPICAL, Norm, identity, measure_speakers
from msdasr.corpus.read import read_corpus
from msdasr.corpus.records import Utterance
from msdasr.models import load_models, shipped_names
from msdasr.storage import write_text
from msdasr.text.lexicon import Lexicon

READER_CLIPS = 10
# Not phonation time, since these vowels were cut; nor pitch and formants, which depend on sex; nor pauses and
# melody, of which an audiobook has far more than short sentences do.
VOWEL = (
    *named.PITCH[1:],
    named.F0_TREMOR,
    named.LOUDNESS_TREMOR,
    *named.PERTURBATION,
    named.CPPS,
    named.VOWEL_DISTANCE,
)
READING = (named.ARTICULATION, named.CPPS)


def norms(rows: dict, measures: Iterable[Measure], source: str) -> dict[str, list]:
    found = {key.name: Norm.of(own, source.format(len(own))) for key, own in rows.items() if key.measure in measures}
    return {name: [*(round(value, 3) for value in norm[:3]), norm.source] for name, norm in found.items()}


def acoustic(data: Path, readers: dict[str, list[Utterance]]) -> dict[str, list]:
    controls = [clips for clips in by_speaker(data / "als").values() if clips[0].group == "control"]
    vowels, _ = measure_speakers(controls, None, Lexicon.english(), 0)
    reading, _ = measure_speakers([clips[1:3] for clips in readers.values()], None, Lexicon.english(), 0)
    return norms(vowels, VOWEL, "{} healthy adults, on smartphones") | norms(reading, READING, "{} audiobook readers")


def recognition(name: str, readers: Sequence[list[Utterance]], words: list[Utterance]) -> tuple[str, dict]:
    model, consonants, together = load_models(name).baseline, Counter[tuple[str, str]](), {}
    for clips in [*readers, words]:
        recognizer = PromptRecognizer(model, [clip.text for clip in clips])
        rows, heard = measure_speakers([clips], recognizer, model.lexicon, math.inf)
        consonants.update(heard)
        for key, own in rows.items():
            together.setdefault(key, []).extend(own)
    speakers = len({clip.speaker for clip in words})
    found = norms(together, named.RECOGNITION, "{} typical readers, on other sentences")
    found |= norms(rows, named.RECOGNITION, f"{speakers} typical speakers together, on easy words")
    table: dict[str, dict[str, int]] = {}
    for (prompted, heard_as), times in sorted(consonants.items()):
        table.setdefault(prompted, {})[heard_as] = times
    print(name, found)
    return identity(model), {"name": name, "norms": found, "consonants": table}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds als, librispeech/train-clean-5 and speech-commands")
    parser.add_argument("--only", choices=["acoustic", *shipped_names()], help="keep the rest as it is")
    args = parser.parse_args()
    stored = json.loads(TYPICAL.read_text(encoding="utf-8"))
    readers = by_speaker(args.data / "librispeech" / "train-clean-5")
    held_out = [readers[name][:READER_CLIPS] for name in sorted(readers, key=int)[-HELD_OUT:]]
    commands = read_corpus(args.data / "speech-commands", need=["text"])
    words = [
        clip for clip in commands if clip.speaker.startswith(HELD_OUT_COMMAND_IDS) and clip.columns["kind"] != "noise"
    ]
    if args.only in (None, "acoustic"):
        stored["norms"] = acoustic(args.data, readers)
    for name in (name for name in shipped_names() if args.only in (None, name)):
        others = [item for item in stored["recognizers"].items() if item[1]["name"] != name]
        stored["recognizers"] = dict([*others, recognition(name, held_out, words)])
    write_text(TYPICAL, json.dumps(stored, ensure_ascii=False, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
