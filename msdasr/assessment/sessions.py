"""One speaker's recordings, sorted into sessions."""

import datetime
import re
from collections import defaultdict
from collections.abc import Sequence

from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import natural
from msdasr.problems import InputError, Problem

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([T ].*)?")


def sessions(utterances: Sequence[Utterance]) -> dict[str, list[Utterance]]:
    """By date, earliest first, or by the ``session`` column where there are no dates. Empty with fewer than two."""
    dated = any(clip.date for clip in utterances)
    found = defaultdict(list)
    for clip in utterances:
        found[_date(clip) if dated else clip.session].append(clip)
    found.pop("", None)
    return {name: found[name] for name in sorted(found, key=natural)} if len(found) > 1 else {}


def _date(clip: Utterance) -> str:
    try:
        if match := _YEAR_FIRST.fullmatch(clip.date):
            return datetime.date(int(match[1]), int(match[2]), int(match[3])).isoformat()
    except ValueError:
        pass
    cause = f"has the date '{clip.date}'" if clip.date else "has no date, though other recordings do"
    raise InputError(Problem(clip.where or clip.id, f"{cause}. Write year, month and day, as in 2025-03-31."))
