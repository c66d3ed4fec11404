"""Stages 3 to 6: the baseline, the severity models, and the classifier that picks among them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from msdasr.corpus.records import Utterance
from msdasr.experiment.clips import StoredClip, words_if_most
from msdasr.experiment.plan import ALL, COMMANDS, Training
from msdasr.experiment.setup import EVERYONE, Setup, load_model
from msdasr.progress import log, progress
from msdasr.recognition.confidence import Trial, calibrate
from msdasr.recognition.enrollment import enroll
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.settings import Settings
from msdasr.severity.classifier import Observation, observe, train_classifier
from msdasr.severity.levels import LEVELS, MILD, MODELS, UNIVERSAL, trains
from msdasr.severity.model_set import ModelSet
from msdasr.storage import write_text
from msdasr.training.groups import Said, adapt_to_group
from msdasr.training.typical import train

DECISIONS = "classifier/decisions.json"
MOST_TRIALS = 400  # of each kind from one speaker, to calibrate the confidence


def train_base(setup: Setup) -> None:
    train(setup.typical, setup.settings, setup.mapper, setup.features).save(setup.folder / "base" / "model.msdasr")


def environment_note(setup: Setup) -> str:
    """Why the environment is not adapted to; empty if it is."""
    found, wanted = len(setup.controls), max(1, setup.settings.groups.min_controls)
    if found >= wanted:
        return ""
    return (
        f"Environment adaptation is skipped: it takes {wanted} control speakers to stand for a room rather than a"
        f" voice, and the corpus has {found}. The baseline is the model of typical speech."
    )


def adapt_environment(setup: Setup) -> None:
    model = load_model(setup.folder / "base" / "model.msdasr", setup.settings)
    if note := environment_note(setup):
        log.info(note)
    else:
        controls = [clip for clip in setup.training_clips if clip.speaker in setup.controls]
        model = adapt_to_group(model, _said(setup, controls, copies=False), setup.settings, "environment")
    model.save(setup.baseline)


def severity_clips(setup: Setup, training: Training, name: str, settings: Settings) -> list[Utterance]:
    """A level that has no speaker in this fold is served by the universal model's."""
    allowed = [clip for clip in setup.training_clips if training.allows(clip) and clip.id in setup.clips]
    own, everyone = (
        [clip for clip in allowed if trains(model, clip.severity, include_severe=settings.groups.include_severe)]
        for model in (name, UNIVERSAL)
    )
    return own or everyone


def train_severity_models(setup: Setup) -> None:
    jobs = []
    for training in setup.trainings:
        whole = not training.without_words and (setup.settings.protocol.full or training.name == EVERYONE)
        wanted = [(setup.settings, [UNIVERSAL, *(LEVELS if whole else [MILD])])]
        if setup.paper_settings and not training.without_words and training.name != EVERYONE:
            wanted.append((setup.paper_settings, [UNIVERSAL, MILD]))
        for settings, names in wanted:
            said = {
                setup.severity_model(training, name, paper=settings is not setup.settings): _said(
                    setup, severity_clips(setup, training, name, settings), copies=bool(settings.groups.speeds)
                )
                for name in names
            }
            jobs.append((settings, said))
    jobs.sort(key=lambda job: -sum(map(len, job[1].values())))
    done = setup.mapper(partial(_severity_models, setup.baseline), *zip(*jobs, strict=True))
    list(progress(done, "Models", len(jobs)))


def _severity_models(baseline: Path, settings: Settings, said: dict[Path, Said]) -> None:
    start = load_model(baseline, settings)
    for path, clips in said.items():
        _without_statistics(adapt_to_group(start, clips, settings, "severity")).save(path)


def _said(setup: Setup, utterances: Sequence[Utterance], *, copies: bool) -> Said:
    return [
        (clip.text, frames)
        for clip in setup.stored(utterances)
        for frames in clip.speeds[: None if copies else 1]
        if all(map(len, frames.values()))
    ]


def _without_statistics(model: Model) -> Model:
    return replace(model, scorers=(replace(model.hmm, discriminant=None), *model.scorers[1:]))


def classify(setup: Setup) -> None:
    """Train each fold's classifier and confidence, decide the level of each sitting, and write ``models``.

    What is learned of one speaker here comes from the baseline, which has heard no speaker with dysarthria.
    """
    baseline = _without_statistics(load_model(setup.baseline, setup.settings))
    learnable = [
        clip for clip in words_if_most(setup.training_clips) if setup.levels[clip.speaker] and clip.id in setup.clips
    ]
    wanted = setup.stored(dict.fromkeys([*learnable, *(clip for sitting in setup.sittings for clip in sitting.enroll)]))
    groups = [wanted[first : first + 200] for first in range(0, len(wanted), 200)]
    seen = [
        one
        for some in progress(setup.mapper(partial(_observe, baseline), groups), "Measures", len(groups))
        for one in some
    ]
    observations = {clip.id: observation for clip, observation in zip(wanted, seen, strict=True)}

    commands = [sitting for sitting in setup.sittings if (sitting.task, sitting.n) == (COMMANDS, ALL)]
    tried = setup.mapper(
        partial(_trials, baseline),
        [setup.stored(sitting.enroll) for sitting in commands],
        [setup.stored([*sitting.test[:MOST_TRIALS], *sitting.other[:MOST_TRIALS]]) for sitting in commands],
        [sitting.vocabulary for sitting in commands],
    )
    trials = dict(
        zip((sitting.speaker for sitting in commands), progress(tried, "Confidence", len(commands)), strict=True)
    )

    classifiers, calibrations = {}, {}
    for training in setup.trainings:
        speakers: dict[str, tuple[str, list[Observation]]] = {}
        for clip in filter(training.allows, learnable):
            speakers.setdefault(clip.speaker, (setup.levels[clip.speaker], []))[1].append(observations[clip.id])
        classifiers[training.name] = train_classifier(speakers, setup.settings.seed)
        own = [trial for speaker in training.speakers for trial in trials.get(speaker, ())]
        calibrations[training.name] = calibrate(own, baseline.calibration, setup.settings.decoding.false_accepts)
    levels = [
        classifiers[sitting.training.name].level([observations[clip.id] for clip in setup.stored(sitting.enroll)])
        for sitting in setup.sittings
    ]
    decisions = {"levels": levels, "calibrations": {name: asdict(found) for name, found in calibrations.items()}}
    decisions["classifiers"] = {name: [*found.weights.tolist(), found.bias] for name, found in classifiers.items()}
    write_text(setup.folder / DECISIONS, json.dumps(decisions))

    paths = {name: setup.severity_model(setup.trainings[-1], name) for name in MODELS}
    models = {
        name: replace(load_model(path, setup.settings), calibration=calibrations[EVERYONE])
        for name, path in paths.items()
    }
    ModelSet(baseline, models, classifiers[EVERYONE]).save(setup.folder / "models")


def _observe(baseline: Model, clips: Sequence[StoredClip]) -> list[Observation]:
    return observe(baseline, [clip.take() for clip in clips], [clip.measures for clip in clips])


def _trials(
    baseline: Model, takes: Sequence[StoredClip], tests: Sequence[StoredClip], vocabulary: Sequence[str]
) -> list[Trial]:
    decoder = PhraseDecoder(enroll(baseline, [clip.take() for clip in takes]).model, vocabulary)
    return [trial for clip in tests if (trial := decoder.trial(clip.clip(), clip.text))]
