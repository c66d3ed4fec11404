"""Loose recordings, and folders of recordings that are named by what was said."""

import re
from collections.abc import Iterable
from pathlib import Path

from msdasr.corpus.problems import Problem
from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import Scan, ids_from_paths

# What recorders and file managers add to tell takes apart: "water 2", "water (2)", "water_02", "water - Copy".
_TAKE = re.compile(r"(?:[\s_-]+(?:take[\s_-]*)?\d+|\s*\(\d+\)|(?<=[^\W\d_]{3})\d+|\s-\scopy(?:\s\(\d+\))?)$", re.I)
_UNNAMED = re.compile(r"(?:new )?(?:recording|audio|voice(?: memo)?|untitled|take|track|clip|rec)?[\d\s_.()-]*", re.I)


def from_audio_files(paths: Iterable[Path]) -> list[Utterance]:
    """An utterance for each file, in order, under its name without the ending where that is distinct."""
    files = [Path(path).absolute() for path in paths]
    return [Utterance(name, file, where=str(file)) for name, file in zip(ids_from_paths(files), files, strict=True)]


def read_recordings(folder: Path, files: list[Path], scan: Scan) -> None:
    """A file in a subfolder says the subfolder's name. Any other says its own name, less the number of its take."""
    for clip in from_audio_files(files):
        stem, nested = clip.path.stem, clip.path.parent != folder
        said = clip.path.parent.name if nested else _TAKE.sub("", stem) or stem
        if not nested and _UNNAMED.fullmatch(stem) and re.search(r"\d", stem):
            said = ""
            if "text" in scan.need:
                message = (
                    "is not named by what was said. Rename it, as in 'water 2.wav', or move it to a folder so named."
                )
                scan.problems.append(Problem(clip.where, message))
        scan.add(clip, prompt=said)
