"""All that follows the first page of a speaker's report."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from msdasr.assessment import plots
from msdasr.assessment.catalogue import BY_TASK, KEYS, TITLES, Key
from msdasr.assessment.consonants import NOTHING, Confusion, confusions, ipa, pairs, totals
from msdasr.assessment.findings import Finding, latest, number, shown, since_last, span
from msdasr.assessment.measures import MEASURES, Measure
from msdasr.assessment.reference import Reference
from msdasr.assessment.visits import Visit
from msdasr.problems import listing
from msdasr.recognition.model import Model
from msdasr.recognition.scorer import Take
from msdasr.reports.document import Heading, Paragraph, Part, Plot, Points, Table
from msdasr.severity import measures as kim
from msdasr.severity.classifier import Observation, observe, ten_measures

VISITS_ACROSS = 5
WITHHELD = "withheld"
RATINGS = {"rating": "Listener's rating", "pcc": "Listener's PCC"}
SEVERITY = (
    Measure("word_recognition_rate", "Recordings that beat a fixed list of words", "%"),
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


def by_task(visits: Sequence[Visit], reference: Reference) -> Iterator[Part]:
    for task, measures in BY_TASK.items():
        keys = [Key(task, measure) for measure in measures]
        if not (own := [visit for visit in visits if any(latest([visit], key) for key in keys)]):
            continue
        visit, rows, sources = own[-1], [], dict[str, None]()
        for key in (key for key in keys if key in visit.measured.estimates):
            norm, change = reference.norms.get(key), since_last(visits, visit, key)
            difference = "" if not change else shown(change.difference, "+") if change.difference else "not compared"
            sources |= {norm.source: None} if norm else {}
            value = shown(visit.measured.estimates[key].interval)
            rows.append([_label(key.measure), value, span(norm.low, norm.high) if norm else "", difference])
        yield Heading(", ".join(filter(None, [TITLES[task], visit.name])))
        if rows:
            yield _without_empty_columns(["Measure", "Value (95% interval)", "Reference", "Since last visit"], rows)
        yield from _reasons({key.measure: why for key, why in visit.measured.withheld.items() if key.task == task})
        notes = [f"Reference: {'; '.join(sources)}."] if sources else []
        if ranges := [f"{floor:g} to {ceiling:g} Hz" for floor, ceiling in visit.measured.pitch_ranges[task]]:
            notes.append(f"Praat's pitch range, fitted to the voice: {listing(ranges, 6)}.")
        yield from [Paragraph(" ".join(notes))] if notes else []


def consonants(visit: Visit, reference: Reference) -> Iterator[Part]:
    said, counts, typical = visit.consonants, pairs(visit.consonants), totals(reference.consonants)
    usual = {row.prompted: row for row in reversed(confusions(said, reference.consonants))}
    rows = []
    for phone, times in sorted(totals(counts).items(), key=lambda item: (counts[item[0], item[0]] / item[1], -item[1])):
        example = Counter(c.word for c in said if c.prompted == phone).most_common(1)[0][0]
        right, row = counts[phone, phone], usual.get(phone)
        norm = f"{100 * reference.consonants.get((phone, phone), 0) / typical[phone]:.0f}" if typical[phone] else ""
        substitute = f"{heard_as(row)}, {row.times} times" if row else ""
        word = row.word if row else example
        rows.append([f"/{ipa(phone)}/", word, substitute, f"{right} of {times}", f"{100 * right / times:.0f}", norm])
    yield Heading(", ".join(filter(None, ["Consonants, estimated", visit.name])))
    yield Paragraph(
        "The recognizer's estimate for each prompted consonant, weakest first. A score from a few tries means little. "
        + (
            "A substitute is shown only where it is significantly commoner than the recognizer's own errors on "
            "typical speech. Listen before you rely on it."
            if typical
            else "No substitute is shown, since this recognizer's own errors are unknown: give reference recordings."
        )
    )
    header = ["Consonant", "As in", "Usual substitute", "Right", "Score, %", "Typical, %"]
    yield _without_empty_columns(header, rows, labels=3)


def heard_as(row: Confusion) -> str:
    return "left out" if row.heard == NOTHING else f"heard as /{ipa(row.heard)}/"


def over_time(visits: Sequence[Visit], first_page: Sequence[Finding]) -> Iterator[Part]:
    yield Heading("Visit by visit")
    yield Paragraph(
        "The intervals cover the spread within one visit. Speech also varies from day to day, so trust a trend more "
        "than one step. Where the microphone or the room differs, so do voice quality, formants and the spectrum."
    )
    if first_page:
        yield Plot(plots.change(visits, first_page))
    rows = [
        ["Microphone", *(_folded(", ".join(visit.microphones)) for visit in visits)],
        *([label, *(_folded(visit.rating(column)) for visit in visits)] for column, label in RATINGS.items()),
        *([f"{TITLES[key.task]}: {_label(key.measure)}", *(_cell(v, key) for v in visits)] for key in KEYS.values()),
        *([_label(row), *(_value(visit.paper[row]) for visit in visits)] for row in MEASURES),
    ]
    for block in np.array_split(np.arange(len(visits)), -(-len(visits) // VISITS_ACROSS)):
        cells = [[label, *(values[place] for place in block)] for label, *values in rows]
        yield Table(
            ["Measure", *(_folded(visits[place].name) for place in block.tolist())],
            [row for row in cells if any(row[1:])],
        )
    whys = [
        f"{visit.name}: {why}."
        for visit in visits
        for why in dict.fromkeys([*visit.measured.withheld.values(), *visit.paper.values()])
        if isinstance(why, str)
    ]
    if whys:
        yield Paragraph("Why measures are withheld:")
        yield Points(whys)


def paper_measures(visit: Visit, reference: Reference) -> Iterator[Part]:
    values = np.array([np.nan if isinstance(value, str) else value for value in visit.paper.values()])
    others = np.ma.masked_invalid(reference.paper_values)
    header = ["Measure", "Value"]
    columns = [[*map(_label, MEASURES)], [*map(_value, visit.paper.values())]]
    yield Heading(", ".join(filter(None, ["The classifier's 28 measures", visit.name])))
    yield Paragraph(
        "From all of the visit's recordings, joined. Sparsity is the shape of a Chi distribution: 1 for steady noise, "
        "and lower where energy gathers in a few frequencies (spectral) or moments (temporal). Octave levels are "
        "relative to the level of the speech."
    )
    if len(others):
        mean = others.mean(axis=0).filled(np.nan)
        header, columns = [*header, "Reference mean"], [*columns, [*map(number, mean)]]
    if len(others) > 1:
        spread = np.ma.masked_equal(others.std(axis=0, ddof=1), 0).filled(np.nan)
        scores = (values - mean) / spread
        header += ["SD", "z"]
        columns += [[*map(number, spread)], [number(score, "+", like=10) for score in scores]]
    yield Table(header, list(zip(*columns, strict=True)))
    yield from _reasons({row: why for row, why in visit.paper.items() if isinstance(why, str)})
    if len(others) > 1:
        yield Paragraph("Among 28 measures, one or two lie over two standard deviations from the mean by chance.")
        yield Plot(plots.comparison(scores, (others.filled(np.nan) - mean) / spread))
    if np.isfinite(values).any():
        yield Plot(plots.spectra(visit.joined, values, others.filled(np.nan)))
        yield Plot(plots.contour(visit.joined))


def severity(visit: Visit, recognizer: Model | None) -> Iterator[Part]:
    if recognizer and visit.heard:
        takes = [Take(clip.id, clip.text, heard.clip) for clip, heard in visit.heard.items()]
        observed = observe(recognizer, takes, [kim.measure_clip(visit.clips[clip]) for clip in visit.heard])
    else:
        observed = [Observation(kim.measure_clip(samples), np.zeros(0), False) for samples in visit.clips.values()]
    values = dict(zip(kim.NAMES, ten_measures(observed), strict=True))
    rows = SEVERITY if visit.heard else SEVERITY[1:-1]
    yield Heading(", ".join(filter(None, ["Severity measures", visit.name])))
    yield Paragraph(
        "The ten measures from which the recognizer chooses a starting model for a new speaker. They are no clinical "
        "grade." + ("" if visit.heard else " Two more need prompts and the recognizer.")
    )
    yield Table(["Measure", "Value"], [[_label(row), number(values[row.name])] for row in rows])


def _label(measure: Measure) -> str:
    return f"{measure.label} ({measure.unit})" if measure.unit else measure.label


def _folded(typed: str) -> str:
    """With spaces at which a narrow column can wrap."""
    return " ".join(textwrap.wrap(typed, 12))


def _value(value: float | str) -> str:
    return WITHHELD if isinstance(value, str) else number(value)


def _cell(visit: Visit, key: Key) -> str:
    estimate = visit.measured.estimates.get(key)
    return number(estimate.value) if estimate else WITHHELD if key in visit.measured.withheld else ""


def _reasons(withheld: dict[Measure, str]) -> Iterator[Part]:
    for reason in dict.fromkeys(withheld.values()):
        names = "; ".join(measure.label for measure, why in withheld.items() if why == reason)
        yield Paragraph(f"Withheld, because {reason}: {names}.", warning=True)


def _without_empty_columns(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> Table:
    kept = [place for place in range(len(header)) if any(row[place] for row in rows)]
    header, *rows = [[row[place] for place in kept] for row in (header, *rows)]
    return Table(header, rows, sum(place < labels for place in kept))
