"""The speech check, and the report that follows a voice over time.

The assessment is imported on first use, since it would double the time that the server takes to start.
"""

import threading
from datetime import date
from functools import lru_cache
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from msdasr.profiles.changes import NotFoundError
from msdasr.profiles.manifest import Recording
from msdasr.profiles.profile import Profile
from msdasr.profiles.recordings import check_speech
from msdasr.server.dependencies import Samples, TheProfile, audio_body

Source = Annotated[Literal["checks", "recordings"], Query(description="The checks, or the takes that teach the voice.")]

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
_measuring = threading.Lock()

router = APIRouter(prefix="/api/profiles/{profile}")


class StepView(BaseModel):
    task: str
    text: str
    instruction: str


class CheckView(BaseModel):
    id: str
    task: str
    text: str
    day: str
    seconds: float


class NewCheck(CheckView):
    advice: str | None  # on how to record it better


class Checkup(BaseModel):
    today: str
    steps: list[StepView]
    checks: list[CheckView]  # oldest first


class FindingView(BaseModel):
    headline: str
    value: str  # with its interval and unit
    reference: str
    trend: str  # since the last visit, and over all; empty at the first
    meaning: str


class Findings(BaseModel):
    findings: list[FindingView]
    cautions: list[str]


@router.get("/checks")
def list_checks(mine: TheProfile) -> Checkup:
    """The steps of the speech check, and every recording of one."""
    from msdasr.assessment.checkup import STEPS

    steps = [StepView(**step._asdict()) for step in STEPS]
    return Checkup(today=date.today().isoformat(), steps=steps, checks=[*map(_check_view, mine.checks)])


@router.post("/checks", status_code=201, openapi_extra=audio_body)
def add_check(mine: TheProfile, samples: Samples, step: int) -> NewCheck:
    """A recording of one step, counted from 0. It teaches the recognizer nothing."""
    from msdasr.assessment.checkup import STEPS, advice

    if step not in range(len(STEPS)):
        raise NotFoundError(f"The check has the steps 0 to {len(STEPS) - 1}.")
    check_speech(samples)
    item = mine.add_check(STEPS[step].task, STEPS[step].text, samples)
    return NewCheck(**dict(_check_view(item)), advice=advice(item.task, samples) or None)


@router.get("/findings")
def read_findings(mine: TheProfile, of: Source = "checks") -> Findings:
    """The first page of the report. It may take a minute."""
    return _report(mine, of)[0]


@router.get("/report", response_class=HTMLResponse)
def read_report(mine: TheProfile, of: Source = "checks") -> HTMLResponse:
    """The printable report, in which each day is a visit."""
    return HTMLResponse(_report(mine, of)[1], headers={"Content-Security-Policy": _POLICY})


def _check_view(item: Recording) -> CheckView:
    from msdasr.assessment.checkup import day_of

    return CheckView(id=item.id, task=item.task, text=item.shown, day=day_of(item), seconds=item.seconds)


def _report(mine: Profile, of: str) -> tuple[Findings, str]:
    with _measuring:
        printed = mine.manifest.name, mine.manifest.base, date.today()
        return _measured(mine, mine.checks if of == "checks" else mine.recordings, printed)


@lru_cache(maxsize=1)
def _measured(mine: Profile, recordings: tuple[Recording, ...], _also_depends_on: object) -> tuple[Findings, str]:
    from msdasr.assessment.checkup import profile_report
    from msdasr.assessment.findings import shown

    report = profile_report(mine, recordings)
    findings = [
        FindingView(
            headline=finding.headline,
            value=f"{shown(finding.interval)} {finding.key.measure.unit}",
            reference=finding.reference,
            trend=f"{finding.trend} {finding.drift}".strip(),
            meaning=finding.topic.meaning,
        )
        for finding in report.findings
    ]
    return Findings(findings=findings, cautions=report.cautions), report.page
