"""Stages 7 and 8: adapt each system to each speaker, and recognize their test clips one by one."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msdasr.digests import fingerprint
from msdasr.experiment.clips import StoredClip
from msdasr.experiment.models import DECISIONS
from msdasr.experiment.outcomes import AUTOMATIC, Outcome, outcomes_of
from msdasr.experiment.plan import COMMANDS, WORDS, Sitting
from msdasr.experiment.setup import PAPER, Setup, load_model
from msdasr.progress import progress
from msdasr.recognition.confidence import Calibration
from msdasr.recognition.enrollment import enroll
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.result import NO_SPEECH, Result
from msdasr.settings import Settings
from msdasr.severity.levels import INITIAL_MODEL, MILD, MODELS, UNIVERSAL


@dataclass(frozen=True)
class Voice:
    """An initial model and the takes that adapt it. Systems that make the same choice share one."""

    initial: Path
    settings: Settings
    folder: str  # under speakers/
    takes: tuple[StoredClip, ...]

    def path(self, folder: Path) -> Path:
        if not self.takes:
            return self.initial
        name = fingerprint(self.initial.relative_to(folder).parts, [take.id for take in self.takes])
        return folder / "speakers" / self.folder / f"{name}.msdasr"


@dataclass(frozen=True, eq=False)
class Run:
    sitting: Sitting
    system: str
    voice: Voice
    level: str  # as classified


def runs(setup: Setup) -> Iterator[Run]:
    levels = json.loads((setup.folder / DECISIONS).read_bytes())["levels"]
    for sitting, level in zip(setup.sittings, levels, strict=True):
        chosen = INITIAL_MODEL[level]
        systems = {AUTOMATIC: chosen}
        if setup.settings.protocol.full and sitting.task in (WORDS, COMMANDS):
            if sitting.n == "0":
                systems |= {name: name for name in ("baseline", *MODELS)}
            else:
                labelled = INITIAL_MODEL[setup.levels[sitting.speaker] or MILD]
                systems |= {"adapted-baseline": "baseline", "adapted-universal": UNIVERSAL, "manual": labelled}
            systems |= {PAPER: chosen} if setup.paper_settings else {}
        takes = tuple(setup.stored(sorted(sitting.enroll, key=lambda clip: clip.id)))
        for system, name in systems.items():
            path = setup.severity_model(sitting.training, name, paper=system == PAPER)
            settings = setup.paper_settings if system == PAPER and setup.paper_settings else setup.settings
            initial = setup.baseline if name == "baseline" else path
            yield Run(sitting, system, Voice(initial, settings, sitting.training.name, takes), level)


def adapt_speakers(setup: Setup, wanted: Iterable[Run]) -> None:
    voices = [voice for voice in dict.fromkeys(run.voice for run in wanted) if voice.takes]
    list(
        progress(setup.mapper(_adapt, voices, [voice.path(setup.folder) for voice in voices]), "Speakers", len(voices))
    )


def _adapt(voice: Voice, path: Path) -> None:
    enroll(load_model(voice.initial, voice.settings), [clip.take() for clip in voice.takes]).model.save(path)


def decode(setup: Setup, wanted: Iterable[Run]) -> list[Outcome]:
    calibrations = json.loads((setup.folder / DECISIONS).read_bytes())["calibrations"]
    jobs: dict[tuple, list[Run]] = {}
    for run in wanted:
        sitting, calibration = run.sitting, None
        if run.system == AUTOMATIC and sitting.other:
            found = calibrations[sitting.training.name]
            calibration = Calibration(tuple(found["weights"]), found["threshold"])
        clips = tuple(setup.clips.get(clip.id) for clip in (*sitting.test, *(sitting.other if calibration else ())))
        key = run.voice.path(setup.folder), run.voice.settings, calibration, sitting.vocabulary, clips
        jobs.setdefault(key, []).append(run)
    decoded = progress(setup.mapper(_decode, *zip(*jobs, strict=True)), "Decoding", len(jobs))
    return [
        outcome
        for shared, results in zip(jobs.values(), decoded, strict=True)
        for run in shared
        for outcome in outcomes_of(run.sitting, run.system, setup.levels[run.sitting.speaker], run.level, results)
    ]


def _decode(
    path: Path,
    settings: Settings,
    calibration: Calibration | None,
    vocabulary: Sequence[str],
    clips: Sequence[StoredClip | None],
) -> list[Result]:
    """With a calibration, each result has its confidence and may be rejected."""
    model, judged = load_model(path, settings), calibration is not None
    decoder = PhraseDecoder(replace(model, calibration=calibration or model.calibration), vocabulary)
    return [decoder.decode(c.clip(), reject=judged, alternatives=int(judged)) if c else NO_SPEECH for c in clips]
