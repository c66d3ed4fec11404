"""Tune an adapter to one speaker's takes, and keep it only if it is no worse on takes that it did not see."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from msdasr.audio.activity import sound_span
from msdasr.errors import MsdasrError
from msdasr.whisper import variation
from msdasr.whisper.adapter import Adapter
from msdasr.whisper.decoder import decoder_memory
from msdasr.whisper.encoder import encoder_memory
from msdasr.whisper.mel import MAX_FRAMES, log_mel
from msdasr.whisper.rows import Example, Row, pack, room_for
from msdasr.whisper.tokens import Tokens, sentence_case, spoken
from msdasr.whisper.weights import read_config

if TYPE_CHECKING:
    from msdasr.whisper.gradients import Network

MIN_TAKES = 5
_MARGIN = 0.3  # seconds kept around the speech, as the front end does
_SIZES = (384, 768, MAX_FRAMES)  # of rows


@dataclass(frozen=True)
class Recipe:
    rank: int = 8
    layers: int = 12  # of the encoder, from the top
    rate: float = 4e-4
    decoder_rate: float = 0.0
    decoder: bool = False
    epochs: int = 8  # at most
    frames: int = 50_000  # at most, in all epochs; this bounds the time
    held_out: float = 0.1
    stretch: float = 1.15
    colour: float = 0.0  # dB
    mask: float = 0.05
    join: float = 0.0
    repeat: int = 1
    scale: float = 1.0


@dataclass(frozen=True)
class Tuned:
    adapter: Adapter | None  # the start itself, unless ``accepted``
    accepted: bool
    held_out: tuple[int, ...]  # places among the takes
    loss_before: float  # nats a token, on those
    loss_after: float


class Cancelled(Exception):
    """Tuning was asked to stop."""


def can_tune() -> bool:
    return all(map(find_spec, ("jax", "optax")))


def tune(
    name: str,
    start: Adapter | None,
    takes: Sequence[tuple[np.ndarray, str]],
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[float], object] = lambda share: None,
    cancelled: Callable[[], bool] = lambda: False,
    recipe: Recipe = Recipe(),
) -> Tuned:
    """``takes`` are samples and their text, in any order. ``threads`` holds only before a process first uses JAX."""
    if not can_tune():
        raise MsdasrError(
            "Tuning needs JAX and Optax, which are not installed; there is no JAX for Intel Macs or Windows on ARM."
            " Tune the profile on another computer and copy its folder here. Enrollment works without them."
        )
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
    checks = _hold_out(examples, recipe.held_out, tokens, rng)
    held = [place for places in checks for place in places]
    rows = list(_epochs([example for place, example in examples.items() if place not in held], recipe, tokens, rng))
    network = load_network(name, start, recipe.layers)
    ranks = {"encoder": recipe.rank} | ({"decoder": recipe.rank} if recipe.decoder else {})
    rates = {"encoder": recipe.rate, "decoder": recipe.decoder_rate}
    factors = unchanged = network.new_factors(ranks, rng)
    done = np.cumsum([len(row.padding) for row in rows])
    steps = descend(network, factors, ([row] for row in rows), len(rows), rates, tokens.end + 1)
    for frames in done:
        report(0.05 + 0.9 * frames / done[-1])
        factors, loss = next(steps)
        loss.block_until_ready()
    factors = {key: value * recipe.scale**0.5 for key, value in factors.items()}
    before, after = np.array(
        [
            [
                example_losses(network, some, pack([examples[p] for p in places], _SIZES, tokens), tokens.end + 1).sum()
                for places in checks
            ]
            for some in (unchanged, factors)
        ]
    )
    report(1)
    count = sum(len(examples[place].tokens) + 1 for place in held)
    accepted, new = _no_worse(before, after), network.adapter(factors)
    adapter = (start + new if start else new) if accepted else start
    return Tuned(adapter, accepted, tuple(sorted(held)), before.sum() / count, after.sum() / count)


def load_network(name: str, start: Adapter | None, tuned_layers: int) -> "Network":
    from msdasr.whisper.gradients import Network

    memories = encoder_memory(name, read_config(name)["encoder_layers"]) | decoder_memory(name)
    return Network.load(name, memories, start, tuned_layers)


def _examples(takes: Sequence[tuple[np.ndarray, str]], bands: int, tokens: Tokens) -> dict[int, Example]:
    """By their places among the takes, in an order that only their content decides."""
    examples = {}
    for place in sorted(range(len(takes)), key=lambda i: (takes[i][1], hashlib.sha256(takes[i][0].tobytes()).digest())):
        samples, text = takes[place]
        mel = log_mel(samples[slice(*sound_span(samples, margin=_MARGIN))], bands)
        example = Example(mel, tokens.encode(f"{sentence_case(spoken(text))}."))
        if spoken(text) and room_for(example, tokens).max() <= MAX_FRAMES:
            examples[place] = example
    if len(examples) < MIN_TAKES:
        raise MsdasrError(
            f"Tuning needs at least {MIN_TAKES} takes of under 30 seconds, and there are {len(examples)}. Record more."
        )
    return examples


def _no_worse(before: np.ndarray, after: np.ndarray) -> bool:
    return bool((after <= before).all())


def _words(example: Example, tokens: Tokens) -> int:
    return sum(map(tokens.starts_word, example.tokens))


def _hold_out(examples: dict[int, Example], share: float, tokens: Tokens, rng: np.random.Generator) -> list[list[int]]:
    """Some short takes and some sentences, checked apart: a gain on the one must not hide a loss on the other."""
    kinds = [[p for p, example in examples.items() if (_words(example, tokens) > 3) == long] for long in (False, True)]
    return [rng.permutation(kind)[: max(1, round(share * len(kind)))].tolist() for kind in kinds if len(kind) > 2]


def _epochs(examples: list[Example], recipe: Recipe, tokens: Tokens, rng: np.random.Generator) -> Iterator[Row]:
    examples = [e for e in examples for _ in range(recipe.repeat if _words(e, tokens) > 3 else 1)]
    longest = max(room_for(example, tokens).max() for example in examples)
    limit, varied, frames = next(size for size in _SIZES if size >= longest), list[Example](), 0
    for i in np.concatenate([rng.permutation(len(examples)) for _ in range(recipe.epochs)]):
        mel, text = examples[i]
        if varied and rng.random() < recipe.join and _words(examples[i], tokens) == 1 and varied[-1].frames < 200:
            last = varied.pop()
            frames -= last.frames
            mel, text = variation.joined([last.mel, mel]), last.tokens[:-1] + text
        mel = variation.stretched(mel, recipe.stretch, 2 * limit, rng)
        varied.append(Example(variation.masked(variation.coloured(mel, recipe.colour, rng), recipe.mask, rng), text))
        if (frames := frames + varied[-1].frames) > recipe.frames:
            break
    return pack(varied, _SIZES, tokens)
