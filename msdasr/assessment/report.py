"""A printable report on one speaker."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from msdasr.assessment import appendix
from msdasr.assessment.catalogue import CONSONANTS, TITLES
from msdasr.assessment.clinical import Clips
from msdasr.assessment.conditions import conditions, prompt_note
from msdasr.assessment.consonants import confusions, ipa
from msdasr.assessment.extraction import Data, by_speaker, features, readable
from msdasr.assessment.findings import TOPICS, Finding, findings, number, span
from msdasr.assessment.joining import UnmeasurableError
from msdasr.assessment.model import MIN_SPEECH_SECONDS, AssessmentModel
from msdasr.assessment.recognition import PromptRecognizer, recognizable
from msdasr.assessment.reference import (
    MANY,
    Reference,
    Speakers,
    from_recordings,
    from_table,
    reference_speakers,
    typical,
)
from msdasr.assessment.speakers import FeatureTable
from msdasr.assessment.tasks import SENTENCES, WORDS, is_prompted, task_of
from msdasr.assessment.visits import Visit, by_visit
from msdasr.audio.activity import has_speech
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.problems import listing
from msdasr.progress import progress
from msdasr.recognition.model import Model
from msdasr.reports.pages import render
from msdasr.text.lexicon import Lexicon

MOST_VISITS = 15
MOST_CONFUSIONS = 3  # on the first page


class Report(NamedTuple):
    page: str
    findings: list[Finding]
    cautions: list[str]


def speaker_report(
    data: Data,
    *,
    speaker: str | None = None,
    model: AssessmentModel | None = None,
    reference: Data | None = None,
    reference_group: str | None = None,
    recognizer: Model | None = None,
    task: str = "",
) -> str:
    """One self-contained HTML page.

    ``model`` adds a class, and its reference speakers for comparison. ``reference`` supplies other speakers to compare
    with, as recordings or a feature table. ``recognizer``, such as ``Recognizer().model``, adds the words recognized
    and the consonants. ``task`` is that of the recordings that name none.
    """
    name, utterances = _one_speaker(data, speaker)
    utterances = [replace(c, columns={**c.columns, "task": c.columns.get("task") or task}) for c in utterances]
    others = reference_speakers(reference, model, reference_group, without=name)
    return report_on(name, utterances, recognizer, others, model).page


def report_on(
    name: str,
    utterances: Sequence[Utterance],
    recognizer: Model | None,
    others: Speakers | None = None,
    model: AssessmentModel | None = None,
) -> Report:
    prompts = [clip.text for clip in utterances if is_prompted(clip)]
    if isinstance(others, dict) and prompts:
        prompts += [clip.text for clips in others.values() for clip in clips if is_prompted(clip)]
    listener = PromptRecognizer(recognizer, prompts) if recognizer and prompts else None
    lexicon = recognizer.lexicon if recognizer else Lexicon.english()
    visits, left_out = _visits(name, utterances, listener, lexicon)

    compared = typical(recognizer)
    if isinstance(others, FeatureTable):
        compared = from_table(others).over(compared)
    elif others:
        compared = from_recordings(others, listener, lexicon).over(compared)
    first_page, now = findings(visits, compared), visits[-1]
    spoken = next((finding.visit for finding in first_page if finding.key.measure == CONSONANTS), None)
    usable = [replace(clip, speaker=name) for visit in visits for clip in visit.clips]
    cautions = [*left_out, *_cautions(now, listener), *_reference_cautions(now, compared)]
    page = render(
        "assessment/templates/report.html",
        name=name,
        today=datetime.date.today().isoformat(),
        visits=visits,
        findings=first_page,
        confusions=confusions(spoken.consonants, compared.consonants)[:MOST_CONFUSIONS] if spoken else [],
        ratings=[
            (label, rated[-2:])
            for column, label in appendix.RATINGS.items()
            if (rated := [(visit.name, rating) for visit in visits if (rating := visit.rating(column))])
        ],
        model=model,
        prediction=model and model.predict(features(usable, model.feature_set))[0],
        cautions=cautions,
        recognizer=listener,
        appendix=[
            *appendix.by_task(visits, compared),
            *(appendix.consonants(spoken, compared) if spoken else ()),
            *(appendix.over_time(visits, first_page) if len(visits) > 1 else ()),
            *appendix.paper_measures(now, compared),
            *appendix.severity(now, recognizer),
        ],
        tasks=TITLES,
        number=number,
        span=span,
        ipa=ipa,
        heard_as=appendix.heard_as,
    )
    return Report(page, first_page, cautions)


def _one_speaker(data: Data, wanted: str | None) -> tuple[str, list[Utterance]]:
    speakers = by_speaker(data)
    if wanted is None and len(speakers) != 1:
        raise MsdasrError(f"A report is for one speaker. Choose with --speaker: {listing(list(speakers))}.")
    name = next(iter(speakers)) if wanted is None else wanted
    if name not in speakers:
        raise UnknownChoiceError("speaker", name, speakers)
    return name, speakers[name]


def _visits(
    name: str, utterances: Sequence[Utterance], recognizer: PromptRecognizer | None, lexicon: Lexicon
) -> tuple[list[Visit], list[str]]:
    """The first visit and the latest ones, and notes on what was left out."""
    every = list(by_visit(utterances).items())
    chosen = dict(every[:1] + every[1:][1 - MOST_VISITS :])
    listed = [clip for own in chosen.values() for clip in own]
    try:
        clips = dict(readable(listed))
        if not (spoken := {clip: samples for clip, samples in clips.items() if has_speech(samples)}):
            raise UnmeasurableError("the recordings hold no speech")
    except UnmeasurableError as error:
        raise UnmeasurableError(f"There is no report for '{name}': {error}.") from error
    apart: dict[str, Clips] = {when: {c: spoken[c] for c in own if c in spoken} for when, own in chosen.items()}
    sample = {clip: samples for own in apart.values() for clip, samples in recognizable(own).items()}
    heard = recognizer.hear_all(sample) if recognizer else {}
    visits = [Visit.of(when, own, heard, lexicon) for when, own in progress(apart.items(), "measuring") if own]
    unread = [clip.id for clip in listed if clip not in clips]
    silent = [clip.id for clip in clips if clip not in spoken]
    notes = {
        f"Only the first visit and the latest {MOST_VISITS - 1} of {len(every)} are shown.": len(every) > MOST_VISITS,
        f"Left out because they cannot be read: {listing(unread, 3)}.": unread,
        f"Left out because they hold no speech: {listing(silent, 3)}.": silent,
    }
    return visits, [note for note, holds in notes.items() if holds]


def _cautions(visit: Visit, recognizer: PromptRecognizer | None) -> list[str]:
    prompted = [clip for clip in visit.clips if is_prompted(clip)]
    unprompted = [clip for clip in visit.clips if task_of(clip) in (WORDS, SENTENCES) and not clip.text]
    headlines = {key: topic.title.lower() for topic in TOPICS for key in topic.keys[:1]}
    withheld = {key: why for key, why in visit.measured.withheld.items() if key in headlines}
    notes = {
        "This speech is simulated.": conditions(list(visit.clips), visit.joined).simulated,
        f"With under {MIN_SPEECH_SECONDS:g} s of speech, the measures are unreliable.": (
            visit.joined.speech_seconds < MIN_SPEECH_SECONDS
        ),
        f"Too loud, which distorts the spectrum: {listing(visit.measured.clipped, 3)}.": visit.measured.clipped,
        "Speech rate, words recognized and consonants need the prompts, in a text column.": unprompted,
        "The recognizer was not run, so there are no words recognized and no consonants.": prompted and not recognizer,
        f"Words and consonants come from {len(visit.heard)} of the {len(prompted)} prompted recordings: an even sample "
        "of those that last up to two minutes.": recognizer and len(visit.heard) < len(prompted),
    }
    return [note for note, holds in notes.items() if holds] + [
        f"Withheld, because {reason}: {', '.join(headlines[key] for key in withheld if withheld[key] == reason)}."
        for reason in dict.fromkeys(withheld.values())
    ]


def _reference_cautions(visit: Visit, reference: Reference) -> list[str]:
    if not (group := reference.group):
        return []
    count = len(group.speakers)
    prompts = [conditions(list(visit.clips), visit.joined).prompts, *(s.conditions.prompts for s in group.speakers)]
    note = prompt_note(prompts, ["speaker", *["reference"] * count])
    notes = {
        "The reference group is simulated speech, and no norm for a real person.": group.simulated,
        f"The reference is only {count} speaker{'s' * (count > 1)}, so typical speech varies more than it shows.": (
            count < MANY
        ),
        f"Left out of the reference, as they could not be measured: {listing(list(group.refused), 3)}.": group.refused,
        note: note,
    }
    return [note for note, holds in notes.items() if holds]
