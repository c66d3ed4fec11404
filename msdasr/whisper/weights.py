"""Where a network's weights come from: the publisher's repository, or a folder of the user's."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from filelock import FileLock
from safetensors import SafetensorError, safe_open

from msdasr.errors import MsdasrError
from msdasr.progress import log

REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-small.en": "e8727524f962ee844a7319d92be39ac1bd25655a",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
}
_SIZES: tuple[str, ...] = ("d_model", "encoder_attention_heads", "num_mel_bins", "vocab_size")
_SIZES += tuple(f"{side}_{size}" for side in ("encoder", "decoder") for size in ("layers", "ffn_dim"))


def cache_folder() -> Path:
    return Path(os.environ.get("MSDASR_CACHE") or platformdirs.user_cache_dir("msdasr"))


def weights_digest(name: str) -> str:
    """Changes whenever the weights that serve ``name`` do. It downloads nothing and reads no weights."""
    identity: Any = REVISIONS.get(name)
    if folder := _own_folder(name):
        files = sorted(path for pattern in ("*.json", "*.safetensors") for path in folder.glob(pattern))
        stamps = [
            (path.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path in files for stat in [path.stat()]
        ]
        identity = [str(folder.resolve()), stamps]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Checkpoint:
    """A model as the transformers library saves it, in one file or in shards."""

    folder: Path
    config: dict[str, Any]
    places: dict[str, tuple[Path, str]]  # by a tensor's name without "model.": its file, and its name there

    @classmethod
    def open(cls, name: str) -> Checkpoint:
        config, whole = read_config(name), source_file(name, "model.safetensors")
        places: dict[str, tuple[Path, str]] = {}
        try:
            for path in [whole] if whole.exists() else sorted(whole.parent.glob("model-*.safetensors")) or [whole]:
                with safe_open(path, "numpy") as file:
                    places |= {key.removeprefix("model."): (path, key) for key in file.keys()}  # noqa: SIM118
        except (SafetensorError, OSError) as error:
            raise _not_whisper(whole.parent, str(error)) from error
        return cls(whole.parent, config, places)

    def __getitem__(self, name: str) -> np.ndarray:
        import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)

        if name not in self.places:
            raise _not_whisper(self.folder, f"it lacks {name}")
        path, key = self.places[name]
        with safe_open(path, "numpy") as file:  # reopened, so that its pages leave memory
            tensor = file.get_tensor(key).astype(np.float32)
        if not np.isfinite(tensor).all():
            raise _not_whisper(self.folder, f"{name} holds values that are not finite")
        return tensor


def read_config(name: str) -> dict[str, int]:
    """The network's sizes."""
    path = source_file(name, "config.json")
    try:
        config = json.loads(path.read_text(encoding="utf-8"))
        sizes = {key: config[key] for key in _SIZES}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _not_whisper(path.parent, f"{path.name}: {error!r}") from error
    if not all(type(size) is int and size > 0 for size in sizes.values()):
        raise _not_whisper(path.parent, f"{path.name} gives a size that is no whole number")
    return sizes


def _not_whisper(folder: Path, cause: str) -> MsdasrError:
    return MsdasrError(
        f"{folder} is not a whole Whisper model ({cause}). It needs config.json, and model.safetensors or its shards."
    )


def source_file(name: str, file: str) -> Path:
    """One file of a repository in REVISIONS, which is fetched if need be, or of a folder."""
    if folder := _own_folder(name):
        return folder / file
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(name, file, revision=REVISIONS[name]), str):
        return Path(cached)
    path = cache_folder() / "downloads" / f"{Path(name).name}-{REVISIONS[name][:12]}" / file
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("lock")):
        if not path.exists():
            _download(name, path)
    return path


def _own_folder(name: str) -> Path | None:
    """A model with two networks needs two folders, which lie in MSDASR_ENCODER under the networks' names."""
    if not (folder := os.environ.get("MSDASR_ENCODER")):
        return None if name in REVISIONS else Path(name)
    return named if (named := Path(folder, Path(name).name)).is_dir() else Path(folder)


def _download(name: str, path: Path) -> None:
    """The hub's own ``hf_hub_download`` starts again from nothing after each interruption."""
    from huggingface_hub import hf_hub_url
    from huggingface_hub.file_download import get_hf_file_metadata, http_get

    log.info(f"Fetching {path.name} of {name} from Hugging Face. No recording is sent anywhere.")
    part = path.with_name(f"{path.name}.part")
    try:
        remote = get_hf_file_metadata(hf_hub_url(name, path.name, revision=REVISIONS[name]), token=False)
        with part.open("ab") as file:
            http_get(remote.location, file, resume_size=file.tell(), expected_size=remote.size)
        if remote.etag and len(remote.etag) == 64 and _sha256(part) != remote.etag:  # only large files are named so
            part.unlink()
            raise ValueError("it arrived damaged")
    except Exception as error:  # the hub's client passes on whatever its transport raises
        raise MsdasrError(
            f"The weights of {name} could not be downloaded ({type(error).__name__}: {error})."
            " Try again: the download goes on from where it stopped. --model mfcc needs no download. Or set"
            " MSDASR_ENCODER to a folder that holds that model's config.json, model.safetensors and tokenizer.json."
        ) from error
    part.replace(path)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
