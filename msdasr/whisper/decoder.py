"""Whisper's decoder on the encoder's frames: how likely given texts are, and which texts are likely."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.parallel import threads_for_one_task
from msdasr.whisper import memory
from msdasr.whisper.adapter import NO_CHANGE, Adapter
from msdasr.whisper.encoder import full_window
from msdasr.whisper.mel import HOP, MAX_FRAMES
from msdasr.whisper.network import HEARD, HIDDEN, PAST
from msdasr.whisper.runtime import Session, converted, kept_arrays, runtime
from msdasr.whisper.search import Hypothesis, Prefix, beam_search
from msdasr.whisper.tokens import Tokens, sentence_case, spoken
from msdasr.whisper.weights import read_config, weights_digest

MAX_TOKENS = 220
NO_SPEECH, NO_WORD = 0.35, 0.2  # chances that must both be passed; severe speech comes near the first
_TOKENS_AT_ONCE = 256  # each has a row of 50,000 probabilities
_KEPT_TOKENS = 8  # the rows after prefixes up to this long are kept
_loading = threading.Lock()


class Decoder:
    def __init__(self, name: str, threads: int) -> None:
        runtime()
        self.config, self.tokens, self._memory = read_config(name), Tokens(name), decoder_memory(name)
        self._listener = _open_listener(name, threads)
        self.step = Session(converted(name, "decoder", lambda graph: graph.trace_decoder()), threads, [])

    def listen(self, frames: np.ndarray, adapter: Adapter | None = None) -> Heard:
        """``frames`` end with the encoder's last layer, and were made with the same adapter."""
        if len(frames) > MAX_FRAMES:
            raise MsdasrError(f"Whisper hears at most {MAX_FRAMES * HOP // RATE} s at once. Cut the clip at a pause.")
        values = (adapter or NO_CHANGE).inputs(self.config, "decoder")
        heard = self._listener(
            values | self._memory | {"frames": frames[:, -self.config["d_model"] :].astype(np.float32)}
        )
        return Heard(self, values | self.by_layer(HEARD, heard), len(frames) * HOP / RATE)

    def by_layer(self, names: Sequence[str], arrays: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        keys = (f"decoder.layers.{i}.{name}" for i in range(self.config["decoder_layers"]) for name in names)
        return dict(zip(keys, arrays, strict=True))


class Heard:
    """One clip, as the decoder attends to it. What one question works out serves the next, so it is for one thread."""

    def __init__(self, decoder: Decoder, values: dict[str, np.ndarray], seconds: float) -> None:
        self._decoder, self._tokens, self._values, self._seconds = decoder, decoder.tokens, values, seconds
        self._tree = TokenTree(decoder, values)

    def score(self, texts: Sequence[str]) -> np.ndarray:
        """The log-probability that the clip is each text and no more, whatever its case and punctuation."""
        forms = [{self._tokens.encode(form)[:MAX_TOKENS] for form in _forms(text)} for text in texts]
        scores: dict[Prefix, float] = {}
        waiting = sorted(set().union(*forms))
        while waiting:
            count = max(1, int(np.searchsorted(np.cumsum([len(form) for form in waiting]), _TOKENS_AT_ONCE)))
            tree = TokenTree(self._decoder, self._values) if scores or waiting[count:] else self._tree
            scores |= self._score(tree, waiting[:count])
            waiting = waiting[count:]
        return np.array([np.logaddexp.reduce([scores[form] for form in some]) for some in forms])

    def is_speech(self) -> bool:
        """Not where Whisper expects its mark for no speech, and would open with a note such as "[coughs]"."""
        word = np.exp(self._tree([()])[0][self._tokens.opening]).sum()
        return not (self._tree.no_speech > NO_SPEECH and 1 - word > NO_WORD)

    def search(self, *, beam: int = 5, margin: float = 8.0, **options: Any) -> list[Hypothesis]:
        """The best texts of `beam_search`. One whose text is empty says that nothing was said."""
        return beam_search(self._tree, self._tokens, self._seconds, beam=beam, margin=margin, **options)

    def _score(self, tree: TokenTree, forms: Sequence[Prefix]) -> dict[Prefix, float]:
        tokens = self._tokens
        prefixes = sorted({form[:length] for form in forms for length in range(len(form) + 1)})
        after = dict(zip(prefixes, tree(prefixes), strict=True))

        def word_piece(row: np.ndarray, token: int, *, first: bool) -> float:
            """Given that no comma comes first. A first word's cases are separate forms."""
            if first or not tokens.starts_word(token):
                return row[token]
            either = np.logaddexp.reduce(row[list({token, tokens.other_case(token)})])
            return min(0.0, either - np.log1p(-min(np.exp(row[tokens.comma]), 0.999)))

        return {
            form: sum(word_piece(after[form[:i]], token, first=not i) for i, token in enumerate(form))
            + np.logaddexp.reduce(after[form][[*tokens.stops, tokens.end]])
            for form in forms
        }


class TokenTree:
    """Log-probabilities of the token after each prefix. A token's keys and values serve all that follow from it."""

    def __init__(self, decoder: Decoder, values: dict[str, np.ndarray]) -> None:
        self._decoder = decoder
        self._values = values | memory.empty(decoder.config, "decoder", "self_attn")
        self._places: dict[Prefix, int] = {}  # counted from the end, since new tokens go in front
        self._total, self._rows = 0, dict[Prefix, np.ndarray]()
        self.no_speech = 0.0  # the chance of Whisper's mark for it, known after the first call

    def __call__(self, prefixes: Sequence[Prefix]) -> list[np.ndarray]:
        missing = [prefix for prefix in prefixes if prefix not in self._rows]
        rows = self._rows | dict(zip(missing, self._pass(missing) if missing else (), strict=True))
        self._rows = {prefix: row for prefix, row in rows.items() if len(prefix) <= _KEPT_TOKENS}
        return [rows[prefix] for prefix in prefixes]

    def _pass(self, prefixes: Sequence[Prefix]) -> np.ndarray:
        tokens = self._decoder.tokens
        paths = [tokens.prompt + prefix for prefix in prefixes]
        unseen = {path[:length] for path in paths for length in range(1, len(path))} - self._places.keys()
        new = sorted({*unseen, *paths})
        total = self._total = self._total + len(new)
        self._places |= {path: row - total for row, path in enumerate(new)}
        mask = np.full((len(new), total), HIDDEN)
        for row, path in enumerate(new):
            mask[row, [self._places[path[:length]] for length in range(1, len(path) + 1)]] = 0
        last, positions = np.array([[path[-1] for path in new], [len(path) - 1 for path in new]], np.int64)
        logits, *past = self._decoder.step(self._values | {"tokens": last, "positions": positions, "mask": mask})
        self._values |= self._decoder.by_layer(PAST, past)
        if total == len(new):
            self.no_speech = float(1 / np.exp((logits[0] - logits[0, tokens.no_speech]).clip(max=50)).sum())
        logits = logits[[self._places[path] + total for path in paths], : tokens.end + 1]
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return logits


def load_decoder(name: str) -> Decoder:
    """It is converted once, and loaded once a process."""
    with _loading:
        return _load(name, weights_digest(name), threads_for_one_task())


@cache
def _load(name: str, digest: str, threads: int) -> Decoder:
    return Decoder(name, threads)


def decoder_memory(name: str) -> dict[str, np.ndarray]:
    def remember() -> dict[str, np.ndarray]:
        config = read_config(name)
        values = memory.empty(config, "decoder", "encoder_attn") | NO_CHANGE.inputs(config, "decoder")
        heard = _open_listener(name, 1)(values | {"frames": full_window(name, config["encoder_layers"])[-3]})
        return memory.remember("decoder", "encoder_attn", heard[::3], heard[1::3])

    return kept_arrays(name, "memory of the decoder", remember)


def _open_listener(name: str, threads: int) -> Session:
    return Session(converted(name, "cross-attention", lambda graph: graph.trace_listener()), threads, [])


def _forms(text: str) -> set[str]:
    lower = spoken(text).lower()
    return {lower, sentence_case(lower)}
