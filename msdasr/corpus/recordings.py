"""Loose recordings, and folders of recordings that are named by what was said."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import Scan, ids_from_paths
from msdasr.problems import Problem, listing
from msdasr.progress import log

# What recorders and file managers add to tell takes apart: "water 2", "water (2)", "water_02", "water - Copy".
_TAKE = re.compile(r"(?:[\s_-]+(?:take[\s_-]*)?\d+|\s*\(\d+\)|(?<=[^\W\d_]{3})\d+|\s-\scopy(?:\s\(\d+\))?)$", re.I)
_UNNAMED = re.compile(r"(?:new )?(?:recording|audio|voice(?: memo)?|untitled|take|track|clip|rec)?[\d\s_.()-]*", re.I)


def from_audio_files(paths: Iterable[Path]) -> list[Utterance]:
    """An utterance for each file, in order, under its name without the ending where that is distinct."""
    files = [Path(path).absolute() for path in paths]
    return [Utterance(name, file, where=str(file)) for name, file in zip(ids_from_paths(files), files, strict=True)]


def read_recordings(folder: Path, files: list[Path], scan: Scan) -> None:
    """A file in a subfolder says the subfolder's name. Any other says its own name, less the number of its take."""
    takes, in_folder = defaultdict(list), defaultdict(set)
    for clip in from_audio_files(files):
        stem, parent = clip.path.stem, clip.path.parent
        said = "" if _UNNAMED.fullmatch(stem) and re.search(r"\d", stem) else _TAKE.sub("", stem) or stem
        if parent != folder:
            if said.replace(" ", "").isalpha():
                in_folder[parent.name].add(said.lower())
            said = parent.name
        elif not said and "text" in scan.need:
            message = "is not named by what was said. Rename it, as in 'water 2.wav', or move it to a folder so named."
            scan.problems.append(Problem(clip.where, message))
        takes[said.lower()].append(stem if parent == folder else said)
        scan.add(clip, prompt=said)
    if "text" not in scan.need:
        return
    for said, (stem, *others) in takes.items():
        if said and not others and re.search(r" (?!1$)[1-9]\d*$", stem) and stem.lower() != said:
            log.warning(f"'{stem}' is read as a take of '{said}'. If the number was said, name it '{stem} (1)'.")
    if mixed := [name for name, names in in_folder.items() if len(names) > 1]:
        log.warning(
            f"Every recording in {listing(mixed)} is read as saying its folder's name, though the files' names differ."
            " If those are the words, pass that folder itself."
        )
