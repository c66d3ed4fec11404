"""Whisper's equations in NumPy, on a full window and with no cache: the oracle for the network."""

import numpy as np
from scipy.special import erf, log_softmax, softmax
from tiny_whisper import HEADS, WIDTH

from msdasr.whisper.adapter import Adapter


def random_adapter(weights, rank=2, size=0.1):
    """An adapter to every linear map, and the weights with it merged in."""
    rng, arrays, merged = np.random.default_rng(1), {}, dict(weights)
    for name, matrix in weights.items():
        if ".layers.0." in name and matrix.ndim == 2:
            down, up = (
                rng.normal(0, size, (2, *s)).astype("e") for s in [(matrix.shape[1], rank), (rank, len(matrix))]
            )
            short = name.replace("layers.0.", "").removesuffix(".weight")
            arrays |= {f"{short}.down": down, f"{short}.up": up}
            for i in range(2):
                merged[name.replace(".0.", f".{i}.")] = weights[name.replace(".0.", f".{i}.")] + (down[i] @ up[i]).T
    return Adapter(arrays), merged


def encode(w, mel):
    def windows(x):
        return np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0).reshape(len(x), -1)

    x = _gelu(_apply(w, windows(_gelu(_apply(w, windows(mel.T), "encoder.conv1")))[::2], "encoder.conv2"))
    x = x + w["encoder.embed_positions.weight"][: len(x)]
    for layer in "encoder.layers.0", "encoder.layers.1":
        x = _feed_forward(w, _attend(w, x, None, f"{layer}.self_attn"), layer)
    return _standard(x)


def decode(w, frames, tokens, vocabulary):
    """The log-probabilities after each token, among the first ``vocabulary``."""
    frames = frames * w["encoder.layer_norm.weight"] + w["encoder.layer_norm.bias"]
    x = w["decoder.embed_tokens.weight"][list(tokens)] + w["decoder.embed_positions.weight"][: len(tokens)]
    for layer in "decoder.layers.0", "decoder.layers.1":
        x = _attend(w, x, None, f"{layer}.self_attn", np.triu(np.full((len(x), len(x)), -np.inf), 1))
        x = _feed_forward(w, _attend(w, x, frames, f"{layer}.encoder_attn"), layer)
    return log_softmax(_apply(w, x, "decoder.layer_norm") @ w["decoder.embed_tokens.weight"][:vocabulary].T, axis=1)


def _attend(w, x, source, name, mask=0):
    normed = _apply(w, x, f"{name}_layer_norm")
    source = normed if source is None else source
    parts = [_apply(w, normed if p == "q" else source, f"{name}.{p}_proj") for p in "qkv"]
    heads = zip(*(np.split(part, HEADS, axis=1) for part in parts), strict=True)
    attended = np.hstack([softmax(q @ k.T / np.sqrt(WIDTH / HEADS) + mask, axis=1) @ v for q, k, v in heads])
    return x + _apply(w, attended, f"{name}.out_proj")


def _feed_forward(w, x, layer):
    return x + _apply(w, _gelu(_apply(w, _apply(w, x, f"{layer}.final_layer_norm"), f"{layer}.fc1")), f"{layer}.fc2")


def _apply(w, x, name):
    weight = w[f"{name}.weight"]
    return (_standard(x) * weight if weight.ndim == 1 else x @ weight.reshape(len(weight), -1).T) + w[f"{name}.bias"]


def _gelu(x):
    return x * (1 + erf(x / np.sqrt(2))) / 2


def _standard(x):
    return (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
