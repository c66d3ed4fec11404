"""Time the encoder where it runs by default, beside the processor's 8-bit graph, and compare their frames."""

import argparse
import logging
import statistics
import timeit

import numpy as np

from msdasr.audio.samples import RATE
from msdasr.features.front_end import FrontEnd
from msdasr.parallel import cores
from msdasr.text.espeak import speak
from msdasr.whisper.encoder import Encoder, load_encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=FrontEnd.encoder, help="a repository's name or a folder")
    parser.add_argument("--layers", type=int, nargs="+", default=FrontEnd.layers)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    layers = tuple(args.layers)
    chosen, plain = load_encoder(args.encoder, layers), Encoder(args.encoder, layers, cores(), [])
    speech = speak("Please bring me a glass of water, and open the window.")
    print(f"| clip | {chosen.provider}, ms | {cores()} cores, ms | mean squared difference |\n|---|---|---|---|")
    for seconds in 2, 20:
        clip = np.resize(speech, seconds * RATE)
        difference = np.mean((chosen(clip).astype("f") - plain(clip)) ** 2)
        times = [1000 * statistics.median(timeit.repeat(lambda e=e, c=clip: e(c), number=1)) for e in (chosen, plain)]
        print(f"| {seconds} s | {times[0]:.0f} | {times[1]:.0f} | {difference:.4f} |")


if __name__ == "__main__":
    main()
