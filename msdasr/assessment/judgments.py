"""Listeners' judgments, scored as the classifier's decisions are."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msdasr.assessment.accuracy import Accuracy, accuracy
from msdasr.assessment.speakers import FeatureTable, find_group, label
from msdasr.corpus.table import read_table
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.problems import InputError, Problem

COLUMNS = ("judge", "speaker", "judgment")


class Judgment(NamedTuple):
    judge: str
    speaker: str
    judgment: str  # the group that the judge chose
    where: str = "judgments"


def read_judgments(path: str | Path) -> list[Judgment]:
    rows = read_table(Path(path), COLUMNS)
    problems = [
        Problem(row.where, f"has no {name}. Fill it in, or delete the row.")
        for row in rows
        for name in COLUMNS
        if not row[name]
    ]
    if problems or not rows:
        raise InputError(*problems or [Problem(str(path), "has no rows. Add one for each judge and speaker.")])
    return [
        Judgment(row["judge"], unicodedata.normalize("NFC", row["speaker"]), row["judgment"], row.where) for row in rows
    ]


def perceptual_accuracy(judgments: Sequence[Judgment], table: FeatureTable, groups: Sequence[str]) -> Accuracy:
    """Each judge is scored on the speakers whom that judge heard; the mean and spread are across judges."""
    truth = {speaker.name: speaker.group for speaker in table.speakers}
    heard: dict[str, dict[str, str]] = defaultdict(dict)
    problems = []
    for judge, speaker, typed, where in judgments:
        answers, answer = heard[label(judge)], find_group(typed, groups)
        if speaker in table.refused:
            continue
        if speaker not in truth:
            problems.append(Problem(where, f"speaker '{speaker}' is not in the data. Check the spelling."))
        elif answer is None:
            problems.append(Problem(where, str(UnknownChoiceError("group", typed, groups))))
        elif answers.setdefault(speaker, answer) != answer:
            problems.append(Problem(where, f"'{judge}' has judged '{speaker}' differently before. Keep one row."))
    if problems:
        raise InputError(*problems)
    runs = [(np.array([truth[name] for name in own]), np.array(list(own.values()))) for own in heard.values() if own]
    if not any(set(true) == set(groups) for true, _ in runs):
        raise MsdasrError(f"Balanced accuracy needs a judge who heard speakers of every group: {', '.join(groups)}.")
    return accuracy(runs, groups)
