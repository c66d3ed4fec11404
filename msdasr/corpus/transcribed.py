"""Recordings with their transcripts beside them, as text files or Praat TextGrids."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from msdasr.corpus.recordings import from_audio_files
from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import Scan, as_id
from msdasr.errors import UnknownChoiceError
from msdasr.problems import InputError, Problem, listing
from msdasr.progress import log
from msdasr.text.files import read_text

if TYPE_CHECKING:
    from praatio.textgrid import IntervalTier, Textgrid

_ENDINGS = (".lab", ".txt", ".textgrid")  # in order of preference: a TextGrid beside a text is often an aligner's
_OF_A_FOLDER = "phrase.txt"
_UTTERANCES = re.compile(r"(.* - )?(text|transcript(ion)?|utterance|utt|sentence|phrase|orthography)s?", re.IGNORECASE)
_WORDS = re.compile(r"(.* - )?words?", re.IGNORECASE)
_NOT_SPEECH = re.compile(r"(.* - )?(phone|phoneme|segment|syllable|note|comment|translation)s?", re.IGNORECASE)
_PAUSES = {"sil", "sp", "spn", "<sil>", "<eps>"}
_TIMED_LINE = re.compile(r"^[ \t]*\d[\d.]*[ \t]+\d[\d.]*[ \t]+(?=\S)", re.MULTILINE)  # TIMIT's, HTK's and Audacity's


def transcript_files(files: list[Path]) -> dict[Path, Path]:
    """Of each recording that has one."""
    folders = {file.parent for file in files}
    beside = {(folder, path.name.lower()): path for folder in folders for path in folder.iterdir()}
    found = {}
    for audio in files:
        names = (*(audio.stem.lower() + ending for ending in _ENDINGS), _OF_A_FOLDER)
        if path := next(filter(None, (beside.get((audio.parent, name)) for name in names)), None):
            found[audio] = path
    return found


def read(folder: Path, files: list[Path], transcripts: Mapping[Path, Path], scan: Scan) -> None:
    """A subfolder names the speaker, unless it is one phrase's."""
    if "text" in scan.need and (
        lacking := [str(file.relative_to(folder)) for file in files if file not in transcripts]
    ):
        log.warning(f"Other recordings have a transcript beside them, and these have none: {listing(lacking)}.")
    several = set[str]()
    for clip in from_audio_files(files):
        path = transcripts.get(clip.path)
        if clip.path.parent != folder and not (path and path.name.lower() == _OF_A_FOLDER):
            clip = replace(clip, speaker=clip.path.parent.name)
        try:
            if path and path.suffix.lower() == ".textgrid":
                several |= _read_tiers(clip, path, scan)
            else:
                said = _without_times(read_text(path)) if path else ""
                scan.add(replace(clip, columns={"text": said}, where=str(path or clip.path)), prompt=said)
        except InputError as error:
            scan.problems += error.problems
    if several and not scan.tiers:
        log.warning(
            f"Each of these tiers is read as one speaker's: {listing(sorted(several))}. In 'align', --tier chooses."
        )


def open_textgrid(path: Path) -> Textgrid:
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        return textgrid.openTextgrid(str(path), False, "silence", duplicateNamesMode="rename")
    except (PraatioException, ValueError, IndexError, KeyError, AttributeError, TypeError) as error:
        message = "is no TextGrid in UTF-8 or UTF-16. In Praat, open it and choose 'Save as text file'."
        raise InputError(Problem(str(path), message)) from error


def _without_times(text: str) -> str:
    if len(_TIMED_LINE.findall(text)) == sum(bool(line.strip()) for line in text.splitlines()) and re.match(
        r"\s*(0\s+\d{4}|\d+\.\d+\t|\d{5,}\s+\d{5})", text
    ):
        return " ".join(word for word in _TIMED_LINE.sub("", text).split() if word not in _PAUSES)
    return " ".join(text.split())


def _read_tiers(clip: Utterance, path: Path, scan: Scan) -> set[str]:
    """Each interval is an utterance, but a tier of words is one. Returns the tiers' names if there are several."""
    tiers = _chosen(path, [t for t in open_textgrid(path).tiers if t.tierType == "IntervalTier" and t.entries], scan)
    for tier in tiers:
        spans = [(start, end, " ".join(text.split())) for start, end, text in tier.entries if text not in _PAUSES]
        if _WORDS.fullmatch(tier.name):
            spans = [(0.0, None, " ".join(text for _, _, text in spans))]
        speaker = tier.name.rpartition(" - ")[0] or tier.name if tiers[1:] else ""
        for number, (start, end, text) in enumerate(spans, 1):
            name = "-".join(filter(None, [clip.id, speaker, f"{number:04d}" * (len(spans) > 1)]))
            columns = {"text": text, "textgrid": str(path), "recording": clip.id, "tier": speaker}
            own = replace(clip, id=as_id(name), speaker=speaker or clip.speaker, start=max(0.0, start), end=end)
            scan.add(replace(own, columns=columns, where=str(path)), prompt=text)
    if not tiers:
        scan.add(replace(clip, where=str(path)))
    return {tier.name for tier in tiers if tiers[1:]}


def _chosen(path: Path, tiers: list[IntervalTier], scan: Scan) -> list[IntervalTier]:
    if scan.tiers:
        if named := [tier for tier in tiers if tier.name in scan.tiers]:
            return named
        raise InputError(Problem(str(path), str(UnknownChoiceError("tier", min(scan.tiers), [t.name for t in tiers]))))
    words = [tier for tier in tiers if _WORDS.fullmatch(tier.name)]
    others = [tier for tier in tiers if tier not in words and not _NOT_SPEECH.fullmatch(tier.name)]
    return [tier for tier in tiers if _UTTERANCES.fullmatch(tier.name)] or others or words
