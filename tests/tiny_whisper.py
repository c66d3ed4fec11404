"""A two-layer Whisper with random weights, so that no test downloads the real one."""

import json

import numpy as np
from safetensors.numpy import save_file

WIDTH, HEADS, BANDS = 64, 2, 80
WORDS = "call mum open the window switch off television i need my glasses please good morning water yes no"
SPECIAL = [f"<|{name}|>" for name in ("endoftext", "startoftranscript", "en", "transcribe", "notimestamps")]


def write_whisper(folder):
    rng, vocabulary = np.random.default_rng(0), _vocabulary()
    shapes = {"encoder.conv1": (WIDTH, BANDS, 3), "encoder.conv2": (WIDTH, WIDTH, 3)}
    for side, attentions in ("encoder", ["self_attn"]), ("decoder", ["self_attn", "encoder_attn"]):
        for layer in f"{side}.layers.0", f"{side}.layers.1":
            shapes |= {
                f"{layer}.{name}.{p}_proj": (WIDTH, WIDTH) for name in attentions for p in ("q", "k", "v", "out")
            }
            shapes |= {f"{layer}.fc1": (2 * WIDTH, WIDTH), f"{layer}.fc2": (WIDTH, 2 * WIDTH)}
            shapes |= {f"{layer}.{name}_layer_norm": (WIDTH,) for name in (*attentions, "final")}
    shapes |= {"encoder.layer_norm": (WIDTH,), "decoder.layer_norm": (WIDTH,)}
    weights = {"encoder.embed_positions.weight": np.sin(np.outer(np.arange(1500), np.geomspace(1e-4, 0.02, WIDTH)))}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = rng.normal(
            len(shape) == 1, 0.1 if len(shape) == 1 else np.prod(shape[1:]) ** -0.5, shape
        )
        weights[f"{name}.bias"] = rng.normal(0, 0.1, shape[0]) * ("k_proj" not in name)
    size = len(vocabulary) + len(SPECIAL)
    weights["decoder.embed_tokens.weight"] = rng.normal(0, 0.2, (size, WIDTH))
    weights["decoder.embed_positions.weight"] = rng.normal(0, 0.2, (448, WIDTH))
    save_file({f"model.{name}": value.astype("f") for name, value in weights.items()}, folder / "model.safetensors")
    config = {"d_model": WIDTH, "num_mel_bins": BANDS, "vocab_size": size}
    for side in "encoder", "decoder":
        config |= {f"{side}_layers": 2, f"{side}_attention_heads": HEADS, f"{side}_ffn_dim": 2 * WIDTH}
    (folder / "config.json").write_text(json.dumps(config))
    added = [{"content": name, "id": i} for i, name in enumerate(SPECIAL, len(vocabulary))]
    (folder / "tokenizer.json").write_text(json.dumps({"added_tokens": added, "model": {"vocab": vocabulary}}))
    return weights


def _vocabulary():
    """Every byte, in GPT-2's spelling, and each start of a few words in both cases."""
    pieces = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
    pieces += [f"Ġ{word[:n]}" for word in f"{WORDS} {WORDS.title()}".split() for n in range(1, len(word) + 1)]
    return {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}
