"""A cache of the costly work on each recording. Any of it may be lost or damaged; it is then done again."""

import hashlib
from contextlib import suppress
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

import numpy as np

from msdasr.audio.samples import read_audio
from msdasr.errors import MsdasrError
from msdasr.features.front_end import Clip, FrontEnd
from msdasr.severity.measures import ClipMeasures, measure_clip
from msdasr.storage import load_bundle, save_bundle

_KIND, _FORMAT = "cached analysis", 1


def analysis(recording: Path, front_end: FrontEnd, cache: Path) -> tuple[Clip, ClipMeasures]:
    """Of a recording whose name is a digest of its audio, so that an entry cannot go stale."""
    key = hashlib.sha256(repr((front_end, version("msdasr"), [f.name for f in fields(Clip)])).encode()).hexdigest()
    with suppress(MsdasrError, OSError):
        arrays, info = load_bundle(cache, _KIND, _FORMAT)
        if info.pop("key") == key:
            measures = ClipMeasures(arrays.pop("measures"))
            info.update(arrays)
            return Clip(**info), measures
    samples = read_audio(recording)
    clip, measures = front_end.analyse(samples), measure_clip(samples)
    arrays = {name: value for name, value in vars(clip).items() if isinstance(value, np.ndarray)}
    info = {name: np.asarray(value).item() for name, value in vars(clip).items() if name not in arrays}
    with suppress(OSError):
        save_bundle(cache, _KIND, _FORMAT, arrays | {"measures": measures.power_sums}, info | {"key": key})
    return clip, measures
