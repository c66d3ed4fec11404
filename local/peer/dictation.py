"""The dictation task's clips, faster-whisper's texts for them, and one scoring for both sides."""

import csv
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msdasr.audio.samples import read_audio
from msdasr.progress import progress
from msdasr.scoring.wer import count_errors, pool
from msdasr.storage import write_text

SPEAKERS = ("F03", "M03", "M02", "M05")
HEADER = "| system | " + " | ".join(SPEAKERS) + " | M02 and M05 | all | clips |\n|---" + "|--:" * 7 + "|"

Transcriber = Callable[[np.ndarray], tuple[str, float]]  # the text, and the seconds that it took


class Row(NamedTuple):
    id: str
    speaker: str
    text: str
    path: Path


def task_rows(data: Path, task: str, role: str, speakers: Sequence[str] = SPEAKERS) -> list[Row]:
    """In the file's order, which for enrollment is the order of teaching."""
    with (data / "torgo" / f"task-{task}.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["role"] == role]
    return [
        Row(row["utt"], row["speaker"], row["text"], data / "torgo" / row["speaker"] / f"{row['utt']}.opus")
        for row in rows
        if row["speaker"] in speakers
    ]


@contextmanager
def faster_whisper(python: Path, name: str, cache: Path, threads: int) -> Iterator[Transcriber]:
    """8 bits, a beam of 5, English, and otherwise its defaults."""
    command = [python, "-P", Path(__file__).with_name("transcribe.py"), name, cache / Path(name).name, str(threads)]
    pipe = subprocess.PIPE
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:

        def transcribe(samples: np.ndarray) -> tuple[str, float]:
            np.save(path := Path(folder) / "clip.npy", samples)
            print(path, file=peer.stdin, flush=True)
            return tuple(json.loads(peer.stdout.readline()))

        yield transcribe


def cached_texts(path: Path, rows: Sequence[Row], transcribe: Transcriber | None = None) -> dict[str, str]:
    """The texts in ``path`` by clip, to which ``transcribe`` adds those of ``rows`` that it lacks."""
    texts = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    if transcribe:
        for row in progress([row for row in rows if row.id not in texts], path.stem):
            texts[row.id] = transcribe(read_audio(row.path))[0]
            write_text(path, json.dumps(texts, indent=0))
    return texts


def table_row(system: str, rows: Sequence[Row], texts: Mapping[str, str]) -> str:
    """Pooled WER under `HEADER`."""
    groups = [*((speaker,) for speaker in SPEAKERS), ("M02", "M05"), SPEAKERS]
    counts = [[count_errors(row.text, texts[row.id]) for row in rows if row.speaker in group] for group in groups]
    return f"| {system} | {' | '.join(f'{pool(some).wer:.1f}' if some else '' for some in counts)} | {len(rows)} |"
