"""A printable report on one speaker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from msdasr.assessment import plots
from msdasr.assessment.conditions import conditions, prompt_note
from msdasr.assessment.extraction import Data, by_speaker, features, readable
from msdasr.assessment.joining import Joined, UnmeasurableError, join
from msdasr.assessment.measures import MEASURES, NAMES, Measure, measure
from msdasr.assessment.model import MIN_SPEECH_SECONDS, AssessmentModel
from msdasr.assessment.recognition import NOTHING, Recognition, phone_confusions, recognize, word_counts
from msdasr.assessment.sessions import sessions
from msdasr.assessment.speakers import REFERENCE, FeatureTable, find_group
from msdasr.assessment.timing import TIMING, timing
from msdasr.audio.activity import has_speech
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.problems import listing
from msdasr.recognition.model import Model
from msdasr.reports.pages import render
from msdasr.scoring.wer import count_errors
from msdasr.severity import measures as kim

Clips = Mapping[Utterance, np.ndarray]

SEVERITY = (
    Measure("word_recognition_rate", "Recordings recognized without error", "%"),
    Measure("voiced_percent", "Voiced share of speech", "%"),
    Measure("lp_residual_mean", "Prediction residual, mean"),
    Measure("lp_residual_std", "Prediction residual, SD"),
    Measure("lp_residual_zcr", "Residual zero crossings, mean", "per sample"),
    Measure("lp_residual_zcr_kurtosis", "Residual zero crossings, kurtosis"),
    Measure("zcr_skewness", "Zero crossings, skewness"),
    Measure("rolloff_std", "Spectral roll-off, SD", "Hz"),
    Measure("flatness_centroid_kurtosis", "Flatness over centroid, kurtosis"),
    Measure("loglike_kurtosis", "Log-likelihood, kurtosis"),
)
WORD_ACCURACY = Measure("word_accuracy", "Word accuracy", "%")
PLOTTED = (
    "word_accuracy",
    "words_per_minute",
    "syllables_per_s",
    "pause_percent",
    "voiced_duration_mean_s",
    "f2_std_hz",
    "spectral_sparsity_mean",
)
MOST_CONFUSIONS, MOST_MISSING = 12, 5
SESSIONS_ACROSS = 6
FEW_REFERENCES = 10
CLIPPED_SHARE = 0.001


def speaker_report(
    data: Data,
    *,
    speaker: str | None = None,
    model: AssessmentModel | None = None,
    reference: Data | None = None,
    reference_group: str | None = None,
    recognizer: Model | None = None,
) -> str:
    """One self-contained HTML page.

    ``model`` adds a class, and its reference speakers for comparison. ``reference`` supplies other speakers to compare
    with, as recordings or a feature table. ``recognizer``, such as ``Recognizer().model``, adds word accuracy,
    phone confusions and two of the severity measures.
    """
    name, utterances = _one_speaker(data, speaker)
    by_session = sessions(utterances)
    group = _comparison_group(name, model, reference, reference_group)
    try:
        clips = dict(readable(utterances))
        joined = join(clips.values())
        values = measure(joined)
    except UnmeasurableError as error:
        raise UnmeasurableError(f"There is no report for '{name}': {error}.") from error
    prompted = {clip: samples for clip, samples in clips.items() if clip.text}
    recognition = recognize(recognizer, prompted) if recognizer and prompted else None
    errors = phone_confusions(recognition, list(clips)) if recognition else []
    others = group.values if group else np.zeros((0, len(NAMES)))
    mean, std = (others.mean(axis=0), others.std(axis=0, ddof=1)) if group else np.full((2, len(NAMES)), np.nan)
    spread = np.where(std > 0, std, np.nan)
    per_session = {when: _session(clips, own, recognition) for when, own in by_session.items()}
    return render(
        "assessment/templates/report.html",
        name=name,
        recordings=len(clips),
        joined=joined,
        cautions=_cautions(utterances, clips, joined, group),
        model=model,
        prediction=model and model.predict(_model_input(model, name, list(clips)))[0],
        group=group,
        measures=list(zip(MEASURES, values, mean, std, (values - mean) / spread, strict=True)),
        comparison=group and plots.comparison((values - mean) / spread, (others - mean) / spread),
        timing=list(zip(TIMING, timing(joined, _spoken_texts(clips)), strict=True)),
        contour=plots.contour(joined),
        spectra=plots.spectra(joined, values, others),
        severity=_severity(clips, recognition),
        prompted=bool(prompted),
        recognition=recognition,
        counts=recognition and word_counts(recognition, list(clips)),
        confusions=[row for row in errors if row.heard != NOTHING][:MOST_CONFUSIONS],
        missing=[row for row in errors if row.heard == NOTHING][:MOST_MISSING],
        change=_change(per_session, by_session),
        number=_number,
    )


def _one_speaker(data: Data, wanted: str | None) -> tuple[str, list[Utterance]]:
    speakers = by_speaker(data)
    if wanted is None and len(speakers) != 1:
        raise MsdasrError(f"A report is for one speaker. Choose with --speaker: {listing(list(speakers))}.")
    name = next(iter(speakers)) if wanted is None else wanted
    if name not in speakers:
        raise UnknownChoiceError("speaker", name, speakers)
    return name, speakers[name]


def _comparison_group(
    name: str, model: AssessmentModel | None, reference: Data | None, wanted: str | None
) -> FeatureTable | None:
    """The reference speakers' 28 measures. Data of several groups give one of them; nobody is their own reference."""
    if reference is not None:
        table = features(reference)
    elif model and model.training.names[: len(NAMES)] == NAMES:
        table = model.training
    else:
        return None
    table.require_speakers()
    if table.names[: len(NAMES)] != NAMES:
        raise MsdasrError(
            "The reference table lacks the 28 measures. Give recordings, or a table from `assess features`."
        )
    groups = set(table.groups.tolist())
    wanted = wanted or (table.speakers[0].group if len(groups) == 1 else model.reference if model else REFERENCE)
    if (chosen := find_group(wanted, groups)) is None:
        raise MsdasrError(
            f"The reference has no group '{wanted}'. Name one with --reference-group: {', '.join(sorted(groups))}."
        )
    members = [
        replace(s, values=s.values[: len(NAMES)]) for s in table.speakers if s.group == chosen and s.name != name
    ]
    if len(members) < 2:
        raise MsdasrError(
            f"A comparison needs at least two reference speakers besides '{name}'; there are {len(members)}."
        )
    return replace(table, names=NAMES, speakers=tuple(members))


def _model_input(model: AssessmentModel, name: str, utterances: Sequence[Utterance]) -> FeatureTable:
    return features([replace(clip, speaker=name) for clip in utterances], model.feature_set)


def _cautions(utterances: Sequence[Utterance], clips: Clips, joined: Joined, group: FeatureTable | None) -> list[str]:
    own = conditions(list(clips), joined)
    unread = [clip.id for clip in utterances if clip not in clips]
    silent = [clip.id for clip, samples in clips.items() if not has_speech(samples)]
    clipped = [clip.id for clip, samples in clips.items() if np.mean(np.abs(samples) > 0.999) > CLIPPED_SHARE]
    notes = {
        "This speech is simulated.": own.simulated,
        f"With under {MIN_SPEECH_SECONDS:g} s of speech, the measures are unreliable.": joined.speech_seconds
        < MIN_SPEECH_SECONDS,
        f"Left out because they cannot be read: {listing(unread, 5)}.": bool(unread),
        f"Left out of the acoustic measures because they hold no speech: {listing(silent, 5)}.": bool(silent),
        f"Recorded too loud, which distorts the spectral measures: {listing(clipped, 5)}.": bool(clipped),
    }
    if group:
        prompts = [own.prompts, *(other.conditions.prompts for other in group.speakers)]
        note = prompt_note(prompts, ["speaker", *["reference"] * len(group.speakers)])
        notes |= {
            "The reference group is simulated speech, and no norm for a real person.": group.simulated,
            f"The reference group has only {len(group.speakers)} speakers, so its spread is uncertain.": len(
                group.speakers
            )
            < FEW_REFERENCES,
            f"Left out of the reference data, as they could not be measured: {listing(list(group.refused), 5)}.": bool(
                group.refused
            ),
            note: bool(note),
        }
    return [note for note, holds in notes.items() if holds]


def _spoken_texts(clips: Clips) -> list[str]:
    return [clip.text for clip, samples in clips.items() if has_speech(samples)]


def _severity(clips: Clips, recognition: Recognition | None) -> list[tuple[Measure, float]]:
    decoded = recognition.decoded(list(clips)) if recognition else []
    pooled = kim.pool(
        [kim.measure_clip(samples) for samples in clips.values()],
        [decoding.loglikes for _, decoding in decoded],
        [not count_errors(clip.text, decoding.text).errors for clip, decoding in decoded],
    )
    return [(row, pooled[kim.NAMES.index(row.name)]) for row in SEVERITY]


def _session(clips: Clips, utterances: Sequence[Utterance], recognition: Recognition | None) -> dict[Measure, float]:
    """One session's measures; none where its recordings cannot be measured."""
    own = {clip: clips[clip] for clip in utterances if clip in clips}
    try:
        joined = join(own.values())
        values = [*timing(joined, _spoken_texts(own)), *measure(joined)]
    except UnmeasurableError:
        return {}
    counts = word_counts(recognition, list(own)) if recognition else None
    accuracy = 100 - counts.wer if counts and counts.words else np.nan
    return {WORD_ACCURACY: accuracy, **dict(zip((*TIMING, *MEASURES), values, strict=True))}


def _change(
    measured: Mapping[str, Mapping[Measure, float]], by_session: Mapping[str, Sequence[Utterance]]
) -> dict[str, object] | None:
    if not any(measured.values()):
        return None
    series = {row: [own.get(row, np.nan) for own in measured.values()] for row in (WORD_ACCURACY, *TIMING, *MEASURES)}
    series = {row: values for row, values in series.items() if np.isfinite(values).any()}
    plotted = [row for row in series if row.name in PLOTTED][:6]
    shown = [0, *range(max(1, len(measured) - SESSIONS_ACROSS + 1), len(measured))]
    return {
        "names": [list(measured)[index] for index in shown],
        "hidden": len(measured) - len(shown),
        "rows": [(row, [values[index] for index in shown], values[-1] - values[0]) for row, values in series.items()],
        "plot": plots.change(list(measured), {row: series[row] for row in plotted}),
        "differing": [
            what
            for what, field in (("prompts", "text"), ("microphones", "mic"))
            if len({frozenset(getattr(clip, field) for clip in own) for own in by_session.values()}) > 1
        ],
    }


def _number(value: float, sign: str = "", most_decimals: int = 3) -> str:
    """About three digits, with a true minus sign; a dash for what is undefined."""
    if not np.isfinite(value):
        return "–"
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2 if abs(value) >= 1 else 3
    return f"{value:{sign}z.{min(decimals, most_decimals)}f}".replace("-", "−")
