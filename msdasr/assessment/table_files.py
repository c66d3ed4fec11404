"""Feature tables on disk. The speakers' recording conditions go in a second file, apart from the features."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from msdasr.assessment.catalogue import KEYS
from msdasr.assessment.conditions import DEMOGRAPHIC_NAMES, LENGTH_NAMES, NON_SPEECH_NAMES, Conditions, age_and_sex
from msdasr.assessment.feature_sets import feature_set_of
from msdasr.assessment.measures import NAMES
from msdasr.assessment.speakers import FeatureTable, Speaker, speaker_groups
from msdasr.corpus.scan import AUDIO_SUFFIXES
from msdasr.corpus.table import Row, read_table, write_table
from msdasr.problems import InputError, Problem, listing
from msdasr.progress import log

# Numbers that describe a row, not the speech. As features, they could give the group away.
NOT_FEATURES = {
    *("speaker", "group", "utt", "id", "index", "unnamed: 0", "session", "mic", "date", "severity", "pcc"),
    *("rating", "age", "sex", "gender"),
    *("file", "start", "end", "name", "class", "frameindex", "frametime"),  # openSMILE's
}
SUMMARY_ROWS = {"total", "sum", "mean", "average"}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "--undefined--"}  # as R, spreadsheets, Python and Praat write it
_NUMERIC = re.compile(r"[(+−-]*[.,]?\d")
CONTROL_COLUMNS = ("speaker", "prompts", "simulated", "speech_s", *LENGTH_NAMES, *NON_SPEECH_NAMES)


def controls_path(table: Path) -> Path:
    return table.with_suffix(f".controls{table.suffix}")


def feature_rows(path: Path) -> list[Row] | None:
    """The rows of a feature table, which is any table that names no recordings. None for other data."""
    if not path.is_file() or path.suffix.lower() in AUDIO_SUFFIXES or path.name == "wav.scp":
        return None
    rows = read_table(path, ["speaker"])
    return None if rows and "path" in rows[0] else rows


def write_features(table: FeatureTable, path: str | Path) -> None:
    """Write the table, and beside it the controls file that lets an evaluation of it run its controls."""
    controls = [
        [s.name, c.prompts, "yes" if c.simulated else "no", c.speech_seconds, *c.length, *map(float, c.non_speech)]
        for s, c in ((speaker, speaker.conditions) for speaker in table.speakers)
    ]
    rows = [[s.name, s.group, *("NA" if np.isnan(x) else x for x in s.values.tolist())] for s in table.speakers]
    write_table(Path(path), ["speaker", "group", *table.names], rows)
    named = [
        dict(zip(CONTROL_COLUMNS, cells, strict=False), age=s.conditions.age, sex=s.conditions.sex)
        for cells, s in zip(controls, table.speakers, strict=True)
    ]
    write_table(controls_path(Path(path)), (*CONTROL_COLUMNS, *DEMOGRAPHIC_NAMES), named)


def read_features(path: Path, rows: Sequence[Row]) -> FeatureTable:
    """Every column of numbers is a feature. Several rows of one speaker are averaged."""
    if not rows:
        raise InputError(Problem(str(path), "has a header and no rows."))
    columns = _feature_columns(path, rows)
    by_speaker = defaultdict(list)
    for row in rows:
        if row["speaker"].casefold() in SUMMARY_ROWS:
            raise InputError(Problem(row.where, "is a row of totals or means, not a speaker. Delete it."))
        if not row["speaker"]:
            raise InputError(Problem(row.where, "has no speaker. Fill it in, or delete the row."))
        by_speaker[unicodedata.normalize("NFC", row["speaker"])].append(row)
    if len(by_speaker) < len(rows):
        log.info(f"{path}: averaged {len(rows)} rows into one for each of {len(by_speaker)} speakers.")
    groups = speaker_groups({name: [row.get("group", "") for row in own] for name, own in by_speaker.items()})
    known = _read_conditions(controls_path(path))
    speakers, refused = [], {}
    for name, own in sorted(by_speaker.items()):
        values = np.ma.masked_invalid([_numbers(row, columns.values()) for row in own]).mean(axis=0).filled(np.nan)
        given = {field: value for field, value in age_and_sex(own).items() if value is not None}
        if np.isnan(values).all():
            refused[name] = "every value is missing"
        else:
            speakers.append(Speaker(name, groups[name], values, replace(known.get(name, Conditions()), **given)))
    return FeatureTable(feature_set_of(tuple(columns)) or path.name, tuple(columns), tuple(speakers), refused)


def _feature_columns(path: Path, rows: Sequence[Row]) -> dict[str, str]:
    """Each feature's column. A single numeric-looking cell makes a feature, so that a typo is reported."""
    columns = {
        "_".join(column.split()): column
        for column in rows[0]
        if column not in NOT_FEATURES
        and (column in NAMES or column in KEYS or any(_NUMERIC.match(row[column]) for row in rows))
    }
    if not columns:
        message = "has neither a 'path' column that names recordings, nor columns of numbers. Add one or the other."
        raise InputError(Problem(str(path), message))
    marks = {mark: row.where for row in rows for mark in ".," if mark in "".join(row[c] for c in columns.values())}
    if len(marks) > 1:
        raise InputError(
            Problem(marks[","], "mixes commas and points in numbers. Use one decimal mark, and no thousands mark.")
        )
    if ignored := sorted(rows[0].keys() - {"speaker", "group", *columns.values()}):
        log.info(f"{path}: not taken as features: {listing(ignored)}.")
    if columns.keys() >= set(NAMES):
        columns = dict.fromkeys(NAMES, "") | columns
        if extra := list(columns)[len(NAMES) :]:
            log.warning(f"{path}: taken as features beside the 28 measures: {listing(extra)}.")
    return columns


def _read_conditions(path: Path) -> dict[str, Conditions]:
    if not path.exists():
        return {}
    return {
        row["speaker"]: Conditions(
            row["prompts"],
            row["simulated"] == "yes",
            row.number("speech_s") if row["speech_s"] else None,
            _numbers(row, LENGTH_NAMES) if row[LENGTH_NAMES[0]] else (),
            _numbers(row, NON_SPEECH_NAMES) if row[NON_SPEECH_NAMES[0]] else (),
            **age_and_sex([row]),
        )
        for row in read_table(path, CONTROL_COLUMNS)
    }


def _numbers(row: Row, names: Iterable[str]) -> tuple[float, ...]:
    return tuple(np.nan if row[name].casefold() in MISSING else row.number(name) for name in names)
