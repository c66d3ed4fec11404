"""Examples packed end to end into rows of a few fixed sizes, since JAX compiles anew for each shape."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from msdasr.whisper.mel import HOP, PADDING, SILENCE
from msdasr.whisper.tokens import Tokens

FRAMES_A_TOKEN = 8  # a row has room for this many times as many frames as tokens


class Example(NamedTuple):
    mel: np.ndarray  # (bands, columns), with its padding
    tokens: tuple[int, ...]  # of the text alone

    @property
    def frames(self) -> int:
        return (self.mel.shape[1] + 1) // 2


class Vocabulary(NamedTuple):
    size: int  # without the special tokens, but for the end
    comma: int

    @classmethod
    def of(cls, tokens: Tokens) -> Vocabulary:
        return cls(tokens.end + 1, tokens.comma)


class Row(NamedTuple):
    mel: np.ndarray  # (bands, 2 F)
    frame_positions: np.ndarray  # (F,)
    frame_owners: np.ndarray  # (F,) the example that each belongs to, or -1
    padding: np.ndarray  # (F,) whether it is padding, which the decoder does not hear
    tokens: np.ndarray  # (N,)
    token_positions: np.ndarray
    token_owners: np.ndarray
    targets: np.ndarray  # (N, 3) the tokens of which any may follow, and then -1s


def pack(examples: Iterable[Example], sizes: Sequence[int], tokens: Tokens) -> Iterator[Row]:
    """First fit, in the given order. A row has the least of ``sizes`` that holds its first example."""
    bins: list[tuple[int, np.ndarray, list[Example]]] = []
    for example in examples:
        need = room_for(example, tokens)
        found = next((entry for entry in bins if (entry[1] >= need).all()), None)
        if found is None:
            size = next(size for size in sizes if size >= need.max())
            bins.append(found := (size, np.array([size, size]), []))
        found[1][:] -= need
        found[2].append(example)
    return (fill(held, size, tokens) for size, _, held in bins)


def room_for(example: Example, tokens: Tokens) -> np.ndarray:
    """The size of row that its frames need, and that its tokens need."""
    return np.array([example.frames, FRAMES_A_TOKEN * (len(tokens.prompt) + len(example.tokens))])


def fill(examples: Sequence[Example], size: int, tokens: Tokens) -> Row:
    length = size // FRAMES_A_TOKEN
    row = Row(
        mel=np.full((len(examples[0].mel), 2 * size), SILENCE, np.float32),
        frame_positions=np.zeros(size, np.int32),
        frame_owners=np.full(size, -1, np.int32),
        padding=np.ones(size, np.int32),
        tokens=np.full(length, tokens.end, np.int32),
        token_positions=np.zeros(length, np.int32),
        token_owners=np.full(length, -1, np.int32),
        targets=np.full((length, 3), -1, np.int32),
    )
    frame = token = 0
    for owner, example in enumerate(examples):
        frames, written = slice(frame, frame + example.frames), tokens.prompt + example.tokens
        row.mel[:, 2 * frame :][:, : example.mel.shape[1]] = example.mel
        row.frame_positions[frames], row.frame_owners[frames] = range(example.frames), owner
        row.padding[frame : frames.stop - PADDING // HOP] = 0
        places = slice(token, token + len(written))
        row.tokens[places], row.token_positions[places], row.token_owners[places] = written, range(len(written)), owner
        for place, target in enumerate((*example.tokens, tokens.end), token + len(tokens.prompt) - 1):
            ways = tokens.stops if target in tokens.stops else list({target, tokens.other_case(target)})
            row.targets[place, : len(ways)] = ways
        frame, token = frames.stop, places.stop
    return row
