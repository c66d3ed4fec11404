"""A two-layer Whisper encoder with random weights, so that no test downloads the real one."""

import json

import numpy as np
from safetensors.numpy import save_file

WIDTH, HEADS, BANDS = 64, 2, 80


def write_whisper(folder):
    rng = np.random.default_rng(0)
    shapes = {"conv1": (WIDTH, BANDS, 3), "conv2": (WIDTH, WIDTH, 3)}
    for i in range(2):
        shapes |= {f"layers.{i}.self_attn.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")}
        shapes |= {f"layers.{i}.fc1": (2 * WIDTH, WIDTH), f"layers.{i}.fc2": (WIDTH, 2 * WIDTH)}
        shapes |= {f"layers.{i}.{name}_layer_norm": (WIDTH,) for name in ("self_attn", "final")}
    weights = {"embed_positions.weight": np.sin(np.outer(np.arange(1500), np.geomspace(1e-4, 0.02, WIDTH)))}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = rng.normal(
            len(shape) == 1, 0.1 if len(shape) == 1 else np.prod(shape[1:]) ** -0.5, shape
        )
        weights[f"{name}.bias"] = rng.normal(0, 0.1, shape[0]) * ("k_proj" not in name)
    save_file(
        {f"model.encoder.{name}": value.astype("f") for name, value in weights.items()}, folder / "model.safetensors"
    )
    (folder / "config.json").write_text(
        json.dumps({"d_model": WIDTH, "encoder_attention_heads": HEADS, "num_mel_bins": BANDS})
    )
    return weights
