"""References and hypotheses by id: from Kaldi's text, sclite's trn, lines of JSON, a table, or any DATA."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from msdasr.corpus.kaldi_dir import LABELS
from msdasr.corpus.read import read_corpus
from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import as_id
from msdasr.corpus.spreadsheet import is_workbook
from msdasr.corpus.table import read_table
from msdasr.problems import InputError, Problem
from msdasr.text.files import MAX_LINES, numbered_lines, read_keyed, read_text

_TRN = re.compile(r"(.*)\(\s*([^\s()]+)(?: -?\d+)?\s*\)")  # some decoders write a score after the id
_IDS = {"path", "audio_filepath", "utt", "id"}


class Transcript(NamedTuple):
    text: str  # as typed
    labels: Mapping[str, str] = {}  # the speaker, and any other column


Found = tuple[str, Transcript, str]  # with the id before it, and the file and line after


def read_transcripts(path: Path) -> dict[str, Transcript]:
    """The format is told by content. An id that comes twice is an error."""
    found, first, problems = dict[str, Transcript](), dict[str, str](), list[Problem]()
    for key, transcript, where in _read(Path(path), problems):
        if (key := unicodedata.normalize("NFC", key)) in found:
            problems.append(Problem(where, f"'{key}' is also at {first[key]}. Remove or rename one."))
        found[key], first[key] = transcript, where
    if problems:
        raise InputError(*problems)
    return found


def texts_of(transcripts: Mapping[str, Transcript]) -> dict[str, str]:
    return {key: transcript.text for key, transcript in transcripts.items()}


def _read(path: Path, problems: list[Problem]) -> Iterable[Found]:
    if path.is_dir():
        return _kaldi_text(path / "text", problems) if (path / "text").is_file() else _corpus(path)
    if is_workbook(path) or path.suffix.lower() == ".csv":
        return _table(path)
    lines = numbered_lines(read_text(path, max_lines=MAX_LINES))
    if lines and lines[0][1].startswith('{"'):
        return _json_lines(path, lines, problems)
    headers = [{cell.strip(' "').lower() for cell in re.split("[\t,;|]", line)} for _, line in lines[:30]]
    if any(cells & _IDS and ("text" in cells or (not at and len(cells) > 2)) for at, cells in enumerate(headers)):
        return _table(path)
    in_brackets = {found[2] for _, line in lines if line[-1] == ")" and (found := _TRN.fullmatch(line))}
    if path.suffix.lower() == ".trn" or 2 * len(in_brackets) > len(lines):
        return _trn(path, lines, problems)
    return _kaldi_text(path, problems)


def _kaldi_text(path: Path, problems: list[Problem]) -> Iterator[Found]:
    """A data directory's ``text`` has its labels beside it."""

    def beside(prefix: str) -> dict[str, dict[str, str]]:
        files = sorted(path.parent.glob(f"{prefix}2*")) if path.name == "text" else []
        return {f.name[4:]: {key: e.value for key, e in read_keyed(f, []).items()} for f in files if f.is_file()}

    by_clip, by_speaker = beside("utt"), beside("spk")
    speakers = by_clip.pop("spk", {})
    by_speaker.pop("utt", None)
    for key, (text, where) in read_keyed(path, problems).items():
        labels = {name: its.get(speakers.get(key, ""), "") for name, its in by_speaker.items()}
        labels |= {name: its.get(key, "") for name, its in by_clip.items()}
        yield key, Transcript(text, labels | {"speaker": speakers[key]} if key in speakers else labels), where


def _trn(path: Path, lines: list[tuple[int, str]], problems: list[Problem]) -> Iterator[Found]:
    """As in sclite, an id begins with its speaker, up to a hyphen or else an underscore."""
    for number, line in lines:
        if found := _TRN.fullmatch(line):
            speaker, mark, _ = found[2].partition("-" if "-" in found[2] else "_")
            text = re.sub(r"</?s>", " ", found[1])
            yield found[2], Transcript(text, {"speaker": speaker} if mark else {}), f"{path}:{number}"
        elif not line.startswith(";;"):
            problems.append(Problem(f"{path}:{number}", "has no id. In a trn file, write the words, then (id)."))


def _json_lines(path: Path, lines: list[tuple[int, str]], problems: list[Problem]) -> Iterator[Found]:
    for number, line in lines:
        try:
            row = json.loads(line)
            yield str(row["id"]), Transcript(row["text"].strip()), f"{path}:{number}"
        except ValueError, KeyError, TypeError, AttributeError:
            problems.append(Problem(f"{path}:{number}", "is no JSON object with an id and a text. Write one a line."))


def _table(path: Path) -> Iterable[Found]:
    rows = read_table(path, ["text"])
    if not rows:
        return []
    if "path" in rows[0]:
        return _corpus(path)
    if not (column := next((name for name in ("utt", "id") if name in rows[0]), "")):
        raise InputError(Problem(str(path), "has no column named utt or path. Add one, to tell which clip a row is."))
    return ((as_id(row[column]), Transcript(row["text"], row), row.where) for row in rows)


def _corpus(path: Path) -> Iterator[Found]:
    """An empty cell is an empty text. Any other clip without words, such as one marked xxx, has no reference."""
    for clip in read_corpus(path, allow_pipes=True):  # no audio is opened, so no pipe runs
        if clip.text or (clip.columns.get("text") == "" and "path" in clip.columns):
            text = clip.reference or clip.columns.get("text") or clip.text
            yield clip.id, Transcript(text, {**clip.columns, **_labels(clip)}), clip.where


def _labels(clip: Utterance) -> dict[str, str]:
    return {name: str(value) for name in ("speaker", *LABELS) if (value := getattr(clip, name))}
