"""Severity, from a label or from the percentage of consonants correct (PCC)."""

import re
import unicodedata

from msdasr.corpus.records import Severity
from msdasr.corpus.table import parse_number
from msdasr.errors import MsdasrError, UnknownChoiceError

# Kim's mild-to-severe level joins his two middle bands and leaves out the severe one, as "moderate" does here.
_LABELS: dict[Severity, str] = {
    "control": "control controls none typical neurotypical healthy normal",
    "mild": "mild very-mild",
    "moderate": "moderate mild-to-moderate moderate-to-severe mild-to-severe m-to-s",
    "severe": "severe very-severe profound",
}
_LEVELS = {label: level for level, labels in _LABELS.items() for label in labels.split()}
_BY_KEY = {label.replace("-to-", "-"): level for label, level in _LEVELS.items()} | {"mtos": _LEVELS["m-to-s"]}
_UNKNOWN = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null"}
MILD_PCC, SEVERE_PCC = 85.0, 50.0


def parse_severity(label: str, pcc: str = "") -> tuple[Severity | None, float | None]:
    """The level and the PCC. A label wins over the PCC's band, and may itself be a PCC."""
    label = unicodedata.normalize("NFKC", label)
    label, pcc = ("" if text.strip().lower() in _UNKNOWN else text.strip() for text in (label, pcc))
    if label[:1].isdigit():
        if label.isdecimal() and int(label) <= 10:
            raise MsdasrError(
                f"severity '{label}' could be a grade or a PCC. Write control, mild, moderate or severe, or '{label}%'."
            )
        label, pcc = "", pcc or label
    percent = _parse_pcc(pcc) if pcc else None
    if label:
        key = "-".join(word for word in re.findall(r"[^\W_]+", label.lower()) if word != "to")
        if key not in _BY_KEY:
            raise UnknownChoiceError("severity", label, _LEVELS)
        return _BY_KEY[key], percent
    if percent is None:
        return None, None
    return "mild" if percent >= MILD_PCC else "moderate" if percent >= SEVERE_PCC else "severe", percent


def _parse_pcc(text: str) -> float:
    try:
        percent = parse_number(text)
    except ValueError as error:
        raise MsdasrError(f"PCC '{text}' is not a number. Write it as 72.5, 72,5 or 72.5%.") from error
    if not 0 <= percent <= 100:
        raise MsdasrError(f"PCC '{text}' is not between 0 and 100. Correct it.")
    if 0 < percent <= 1 and "%" not in text:
        raise MsdasrError(f"PCC '{text}' could be a fraction or a percentage. Write {percent * 100:g}% or {text}%.")
    return percent
