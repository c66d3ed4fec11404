"""Kim's two severity levels and three severity models."""

from msdasr.corpus.records import Severity

MILD, MILD_TO_SEVERE, UNIVERSAL = "mild", "mild-to-severe", "universal"
LEVELS = (MILD, MILD_TO_SEVERE)
MODELS = (MILD, MILD_TO_SEVERE, UNIVERSAL)

# The paper chose this mapping on its test speakers. We take it as published and never tune it on ours.
INITIAL_MODEL = {MILD: MILD, MILD_TO_SEVERE: UNIVERSAL}


def level_of(severity: Severity | None) -> str:
    """Empty for a control."""
    return {"mild": MILD, "moderate": MILD_TO_SEVERE, "severe": MILD_TO_SEVERE}.get(severity or "", "")


def trains(model: str, severity: Severity | None, *, include_severe: bool) -> bool:
    """Whether speech of this severity goes into that severity model."""
    level = level_of(severity)
    return bool(level) and model in (level, UNIVERSAL) and (include_severe or severity != "severe")
