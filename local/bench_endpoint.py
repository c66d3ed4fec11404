"""Does the end of speech keep all of the owner's speech, and nothing else? The detector, beside level alone."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import streams
from peer.dictation import SPEAKERS, task_rows

from msdasr.audio import activity, augment
from msdasr.audio.samples import RATE, read_audio
from msdasr.corpus.loading import load
from msdasr.live.endpoint import Endpointer, Segment
from msdasr.profiles.manifest import DEFAULT_WAIT

Scene = tuple[np.ndarray, list[streams.Said]]


def segments(samples: np.ndarray, voice_only: bool) -> list[Segment]:
    endpointer = Endpointer(DEFAULT_WAIT, voice_only=voice_only)
    return endpointer.feed(samples) + endpointer.finish()


def core(samples: np.ndarray) -> tuple[float, float]:
    """From the first to the last sound that is within 12 dB of the clip's loudest 100 ms."""
    level = np.convolve(activity.levels(samples), np.full(10, 0.1), "full")[9:-9]
    loud = np.flatnonzero(level > level.max() - 12)
    return loud[0] / 100, (loud[-1] + 10) / 100


def whole_and_alone(scene: Scene, cores: Sequence[tuple[float, float]], voice_only: bool) -> np.ndarray:
    """For each clip: whether one utterance holds its core, and whether that is also within 1.5 s of the clip."""
    found, rows = segments(scene[0], voice_only), []
    for said, (first, last) in zip(scene[1], cores, strict=True):
        own = [s for s in found if s.start <= said.start + first and said.start + last <= s.end]
        rows.append([bool(own), any(said.start - 1.5 <= s.start and s.end <= said.end + 1.5 for s in own)])
    return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("MSDASR_DATA", "../shared/data"))
    parser.add_argument("--clips", type=int, default=15, help="words, and as many sentences, of each speaker")
    args = parser.parse_args()
    rng = np.random.default_rng(0)

    def some(task: str, speaker: str) -> list[np.ndarray]:
        rows = task_rows(args.data, task, "test", [speaker])
        return [read_audio(row.path) for row in rows[:: len(rows) // args.clips][: args.clips]]

    def same(samples: np.ndarray) -> np.ndarray:
        return samples

    def slow(samples: np.ndarray) -> np.ndarray:
        return augment.stretch(samples, np.array([0, len(samples)]), np.array([2.0]))

    def uneven(samples: np.ndarray) -> np.ndarray:
        """Every other ten seconds are 15 dB quieter."""
        return samples * np.where(np.arange(len(samples)) // (10 * RATE) % 2, np.float32(0.18), np.float32(1))

    def in_turns(samples: np.ndarray) -> np.ndarray:
        """Talk for 3 to 12 s at a time, with pauses of up to 3 s."""
        lengths = RATE * rng.uniform([3, 0.5], [12, 3], (len(samples) // RATE, 2))
        talking = np.searchsorted(lengths.cumsum(), np.arange(len(samples))) % 2 == 0
        return samples + talking * streams.talk(args.data, len(samples), 15, rng)

    cases: dict[str, tuple[Callable, Callable]] = {
        "as recorded": (same, same),
        "twice as slow (synthetic)": (slow, same),
        "whispered (synthetic)": (lambda clip: streams.whispered(clip, rng), same),
        "quiet: noise 10 dB below": (same, lambda samples: streams.in_room(samples, rng, 10)),
        "loud and soft by turns": (same, uneven),
        "talk 15 dB below": (same, lambda samples: samples + streams.talk(args.data, len(samples), 15, rng)),
        "the same, with pauses": (same, in_turns),
    }
    clips = [some(task, speaker) for task in ("commands", "dictation") for speaker in SPEAKERS]
    print(f"| % of {sum(map(len, clips))} clips | whole | and alone | by level: whole | and alone |\n|---{'|--:' * 4}|")
    for name, (alter_clip, alter_stream) in cases.items():
        rows = []
        for own in clips:
            altered = [alter_clip(clip) for clip in own]
            samples, said = streams.stream([("", clip) for clip in altered], rng)
            cores = [np.multiply(core(clip), len(new) / len(clip)) for clip, new in zip(own, altered, strict=True)]
            scene = alter_stream(samples), said
            rows.append(np.hstack([whole_and_alone(scene, cores, voice_only) for voice_only in (True, False)]))
        print(f"| {name} | {' | '.join(f'{100 * x:.1f}' for x in np.vstack(rows).mean(axis=0))} |", flush=True)

    noises = {
        "synthetic knocks": [streams.knock(rng) for _ in range(100)],
        "noise clips": [streams.at_level(load(clip)) for clip in streams.speech_commands(args.data)[1]],
    }
    for name, sounds in noises.items():
        scenes = [streams.in_room(np.pad(sound, RATE), rng) for sound in sounds]
        started = [sum(bool(segments(scene, voice_only)) for scene in scenes) for voice_only in (True, False)]
        print(f"Of {len(scenes)} {name}, {started[0]} start an utterance; by level, {started[1]}.")


if __name__ == "__main__":
    main()
