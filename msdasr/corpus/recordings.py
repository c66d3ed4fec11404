"""Loose recordings, and folders of recordings that are named by what was said."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import Scan, ids_from_paths
from msdasr.problems import Problem, listing
from msdasr.progress import log
from msdasr.text.normalize import normalize

# What recorders and file managers add to tell takes apart: "water 2", "water (2)", "water_02", "water - Copy".
_TAKE = re.compile(r"(?:[\s_-]+(?:take[\s_-]*)?\d+|\s*\(\d+\)|(?<=[^\W\d_]{3})\d+)$", re.I)
_COPY = re.compile(r"(?:(?:\s-)?\scopy(?:\s\d+|\s\(\d+\))?|\s\(copy(?:\s\d+)?\))+$", re.I)
# The names that recorders, editors and messengers give. Alone, some of these words could have been said.
_UNNAMED = re.compile(
    r"(?:(?:new|my) recording|recording|untitled|voice ?(?:memo|note|message)|(?:audio|mono|stereo) track"
    r"|(?:audio|voice|sound|take|track|clip|rec|record|memo)[\s_.(-]*\d+"
    r"|(?:zoom|tascam_|ste-|mono-|img_|vid_|mov_|dr|ds|ws|dm|vn)\d{3,}(?:_\w{1,4}|s\d+)?|(?:ptt|aud)-\d{8}-wa\d+"
    r"|(?:whatsapp (?:audio|ptt) |signal-)?\d{4}-\d\d-\d\d(?: at [\d.]+(?: [ap]m)?)?|\d)[\d\s_.()-]*",
    re.I,
)


def from_audio_files(paths: Iterable[Path]) -> list[Utterance]:
    """An utterance for each file, in order, under its name without the ending where that is distinct."""
    files = [Path(path).absolute() for path in paths]
    return [Utterance(name, file, where=str(file)) for name, file in zip(ids_from_paths(files), files, strict=True)]


def read_recordings(folder: Path, files: list[Path], scan: Scan) -> None:
    """A file in a subfolder says the subfolder's name. Any other says its own name, less the number of its take."""
    takes, in_folder = defaultdict(list), defaultdict(set)
    for clip in from_audio_files(files):
        stem, parent = clip.path.stem, clip.path.parent
        if normalize(said := stem) not in scan.phrases:
            stem = said = _COPY.sub("", stem)
        if normalize(said) not in scan.phrases:
            said = "" if _UNNAMED.fullmatch(stem) else _TAKE.sub("", stem) or stem
        if parent != folder:
            if said.replace(" ", "").isalpha():
                in_folder[parent.name].add(said.lower())
            said = parent.name
        elif not said and "text" in scan.need:
            message = "is not named by what was said. Rename it, as in 'water 2.wav', or move it to a folder so named."
            scan.problems.append(Problem(clip.where, message))
        takes[said.lower()].append(stem if parent == folder else said)
        scan.add(replace(clip, columns={"text": said}), prompt=said)
    if "text" not in scan.need:
        return
    for said, stems in takes.items():  # takes would begin with no number, or with 1
        numbered = all(re.search(r" (?!1$)[1-9]\d*$", stem) and stem.lower() != said for stem in stems)
        if said and numbered and normalize(said) not in scan.phrases:
            names, read_as = (
                listing([f"'{stem}'" for stem in stems]),
                "are read as takes" if stems[1:] else "is read as a take",
            )
            log.warning(f"{names} {read_as} of '{said}'. If the number was said, name it '{stems[0]} (1)'.")
    if mixed := [name for name, names in in_folder.items() if len(names) > 1]:
        log.warning(
            f"Every recording in {listing(mixed)} is read as saying its folder's name, though the files' names differ."
            " If those are the words, pass that folder itself."
        )
