"""Tune an adapter to one speaker's takes, and keep it only if it is no worse on takes that it did not see."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from msdasr.audio.activity import sound_span
from msdasr.errors import MsdasrError
from msdasr.whisper import variation
from msdasr.whisper.adapter import Adapter
from msdasr.whisper.decoder import decoder_memory
from msdasr.whisper.encoder import encoder_memory
from msdasr.whisper.mel import MAX_FRAMES, log_mel
from msdasr.whisper.rows import Example, Row, Vocabulary, pack, room_for
from msdasr.whisper.tokens import Tokens, sentence_case, spoken
from msdasr.whisper.weights import read_config

if TYPE_CHECKING:
    from msdasr.whisper.gradients import Factors, Network

MIN_TAKES = 5
RANK = 8
LAYERS = 12  # of the encoder, from the top
RATE = 4e-4
EPOCHS, FRAMES = 12, 50_000  # at most; the frames of all epochs bound the time
HELD_OUT, MOST_HELD_OUT = 0.1, 30  # of each kind of take
_STRETCH, _MASKED = 1.15, 0.05
_WITH_TALK, _TALK_DB = 1 / 3, (8, 22)  # of the examples; below the take
_SENTENCE = 4  # words
_SIZES = (384, 768, 1152, MAX_FRAMES)  # of rows


@dataclass(frozen=True)
class Tuned:
    adapter: Adapter | None  # the start itself, unless ``accepted``
    accepted: bool
    held_out: tuple[int, ...]  # places among the takes
    loss_before: float  # nats a token, on those
    loss_after: float


class Cancelled(Exception):
    """Tuning was asked to stop."""


def tune(
    name: str,
    start: Adapter | None,
    takes: Sequence[tuple[np.ndarray, str]],
    *,
    epochs: int = EPOCHS,
    frames: float = FRAMES,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[float], object] = lambda share: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Tuned:
    """``takes`` are samples and their text, in any order. ``threads`` holds only before a process first uses JAX."""
    if threads:
        os.environ["PJRT_NPROC"] = str(threads)
    from msdasr.whisper.descent import descend, example_losses

    def report(share: float) -> None:
        if cancelled():
            raise Cancelled
        progress(share)

    report(0)
    tokens, rng = Tokens(name), np.random.default_rng(seed)
    examples = _examples(takes, read_config(name)["num_mel_bins"], tokens)
    checks = _hold_out(examples, tokens, rng)
    held = sorted(place for places in checks for place in places)
    rows = _epochs([example for place, example in examples.items() if place not in held], epochs, frames, tokens, rng)
    network = load_network(name, start, LAYERS)

    def losses(factors: Factors) -> np.ndarray:
        packed = (pack([examples[place] for place in places], _SIZES, tokens) for places in checks)
        return np.array([example_losses(network, factors, some, Vocabulary.of(tokens)).sum() for some in packed])

    factors = network.new_factors(RANK, rng)
    before, steps = losses(factors), descend(network, factors, rows, RATE, Vocabulary.of(tokens))
    sizes = np.array([len(row.padding) for row in rows])
    for done in (np.cumsum(sizes) - sizes) / sizes.sum():
        report(0.05 + 0.9 * float(done))
        factors = next(steps)
    after = losses(factors)
    report(1)
    accepted, new = bool((after <= before).all()), network.adapter(factors)
    adapter = (start + new if start else new) if accepted else start
    count = sum(len(examples[place].tokens) + 1 for place in held)
    return Tuned(adapter, accepted, tuple(held), float(before.sum() / count), float(after.sum() / count))


def load_network(name: str, start: Adapter | None, tuned_layers: int) -> Network:
    from msdasr.whisper.gradients import Network

    memories = encoder_memory(name, read_config(name)["encoder_layers"]) | decoder_memory(name)
    return Network.load(name, memories, start, tuned_layers)


def _examples(takes: Sequence[tuple[np.ndarray, str]], bands: int, tokens: Tokens) -> dict[int, Example]:
    """By their places among the takes, in an order that only their content decides."""
    examples = {}
    for place in sorted(range(len(takes)), key=lambda i: (takes[i][1], hashlib.sha256(takes[i][0].tobytes()).digest())):
        samples, text = takes[place]
        mel = log_mel(samples[slice(*sound_span(samples))], bands)
        example = Example(mel, tokens.encode(f"{sentence_case(spoken(text))}."))
        if spoken(text) and room_for(example, tokens).max() <= MAX_FRAMES:
            examples[place] = example
    if len(examples) < MIN_TAKES:
        raise MsdasrError(
            f"Tuning needs at least {MIN_TAKES} takes of under 30 seconds, and there are {len(examples)}. Record more."
        )
    return examples


def _hold_out(examples: dict[int, Example], tokens: Tokens, rng: np.random.Generator) -> list[list[int]]:
    """Some short takes and some sentences, checked apart: a gain on the one must not hide a loss on the other."""
    sentence = {place: sum(map(tokens.starts_word, example.tokens)) >= _SENTENCE for place, example in examples.items()}
    kinds = [[place for place in examples if sentence[place] == kind] for kind in (False, True)]
    counts = [min(max(1, round(HELD_OUT * len(kind))), MOST_HELD_OUT) for kind in kinds]
    return [rng.permutation(kind)[:count].tolist() for kind, count in zip(kinds, counts, strict=True) if len(kind) > 2]


def _epochs(examples: list[Example], epochs: int, most: float, tokens: Tokens, rng: np.random.Generator) -> list[Row]:
    longest = max(room_for(example, tokens).max() for example in examples)
    limit, varied, frames = next(size for size in _SIZES if size >= longest), list[Example](), 0
    talk = variation.run_together([example.mel for example in examples])
    for i in np.concatenate([rng.permutation(len(examples)) for _ in range(epochs)]):
        mel = variation.stretched(examples[i].mel, _STRETCH, 2 * limit, rng)
        if rng.random() < _WITH_TALK:
            mel = variation.with_talk(mel, talk, rng.uniform(*_TALK_DB), rng)
        varied.append(Example(variation.masked(mel, _MASKED, rng), examples[i].tokens))
        if (frames := frames + varied[-1].frames) > most:
            break
    return list(pack(varied, _SIZES, tokens))
