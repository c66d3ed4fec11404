"""Whisper's decoder on the short window beside faster-whisper, on the dictation task's test clips.

The peer needs an environment of its own, with faster-whisper, and with transformers and torch to convert its weights.
Texts are kept in --cache, so a later run makes only those that are missing.
"""

import argparse
import logging
import os
import time
from pathlib import Path

import numpy as np
from peer.dictation import HEADER, SPEAKERS, Transcriber, cached_texts, faster_whisper, table_row, task_rows

from msdasr import Recognizer
from msdasr.audio.activity import sound_span
from msdasr.audio.samples import RATE, read_audio
from msdasr.parallel import cores
from msdasr.whisper.adapter import Adapter
from msdasr.whisper.decoder import load_decoder
from msdasr.whisper.encoder import load_encoder
from msdasr.whisper.weights import read_config


def ours(name: str, adapter: Adapter | None) -> Transcriber:
    encoder, decoder = load_encoder(name, (read_config(name)["encoder_layers"],)), load_decoder(name)

    def transcribe(samples: np.ndarray) -> tuple[str, float]:
        start = time.perf_counter()
        frames = encoder(samples[slice(*sound_span(samples))], adapter)
        return decoder.listen(frames, adapter).search()[0].text, time.perf_counter() - start

    return transcribe


def shipped() -> Transcriber:
    """Dictation as users run it, with the HMM in the search."""
    recognizer = Recognizer(dictate=True)

    def transcribe(samples: np.ndarray) -> tuple[str, float]:
        start = time.perf_counter()
        return recognizer.recognize(samples).text, time.perf_counter() - start

    return transcribe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["peer", "ours", "timing"])
    parser.add_argument("--network", default="openai/whisper-small")
    parser.add_argument("--adapter", help="a file; {speaker} is filled in")
    parser.add_argument("--speakers", nargs="+", default=SPEAKERS)
    parser.add_argument("--every", type=int, default=1, help="take every so many clips of each speaker")
    parser.add_argument("--peer-python", type=Path, default=".peers/faster-whisper/bin/python")
    parser.add_argument("--data", type=Path, default=os.environ.get("MSDASR_DATA", "../shared/data"))
    parser.add_argument("--cache", type=Path, default="exp/dictation")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("msdasr").setLevel(logging.INFO)
    own = {speaker: task_rows(args.data, "dictation", "test", [speaker])[:: args.every] for speaker in args.speakers}
    rows, short = [row for some in own.values() for row in some], Path(args.network).name

    def adapter(speaker: str) -> Adapter | None:
        return Adapter.load(Path(args.adapter.format(speaker=speaker))) if args.adapter else None

    if args.what == "ours":
        texts = {}
        for speaker, some in own.items():
            chosen = adapter(speaker)
            path = args.cache / f"ours-{short}-{chosen.digest if chosen else 'none'}.json"
            texts |= cached_texts(path, some, ours(args.network, chosen))
        print(HEADER, table_row(f"{short}, adapter {args.adapter}", rows, texts), sep="\n")
        return
    with faster_whisper(args.peer_python, args.network, args.cache, cores()) as peer:
        if args.what == "peer":
            texts = cached_texts(args.cache / f"peer-{short}.json", rows, peer)
            print(HEADER, table_row(f"faster-whisper, {short}", rows, texts), sep="\n")
            return
        sides, clips = (shipped(), peer), [read_audio(row.path) for row in rows]
        seconds = np.array([[side(clip)[1] for side in sides] for clip in [clips[0], *clips]])[1:]
    (we, they), length = np.median(seconds, axis=0), np.median([len(clip) for clip in clips]) / RATE
    print(f"{len(clips)} sentences, {cores()} cores. Medians: clip {length:.1f} s, ours {we:.2f} s, peer {they:.2f} s.")
    print(f"That is {they / we:.1f} times its speed, and {seconds[:, 1].sum() / seconds[:, 0].sum():.1f} in the sum.")


if __name__ == "__main__":
    main()
