"""Run faster-whisper in its own environment: for each .npy path on standard input, print its text and seconds."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel


def main(name: str, folder: Path, threads: int) -> None:
    if not (folder / "model.bin").exists():
        from ctranslate2.converters import TransformersConverter

        converter = TransformersConverter(name, copy_files=["tokenizer.json", "preprocessor_config.json"])
        converter.convert(str(folder), quantization="int8", force=True)
    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)
    for line in sys.stdin:
        samples, start = np.load(line.strip()), time.perf_counter()
        text = "".join(segment.text for segment in model.transcribe(samples, language="en", beam_size=5)[0])
        print(json.dumps([text.strip(), time.perf_counter() - start]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
