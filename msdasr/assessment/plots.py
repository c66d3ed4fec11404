"""The plots of a speaker's report."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from msdasr.assessment.catalogue import EQUIPMENT_BOUND, RECOGNITION
from msdasr.assessment.findings import Finding
from msdasr.assessment.formants import formants
from msdasr.assessment.joining import Joined
from msdasr.assessment.measures import MEASURES, NAMES
from msdasr.assessment.spectrum import OCTAVE_CENTRES, loudness, loudness_peaks, spectrogram
from msdasr.assessment.timing import pauses
from msdasr.assessment.visits import Visit
from msdasr.features.windows import FRAMES_PER_SECOND
from msdasr.reports.pages import COLOURS, figure, image

SPEAKER, ACCENT, GREY = COLOURS[0], COLOURS[1], "#999999"
EXCERPT_SECONDS = 15
Z_LIMIT = 6
OCTAVES = [index for index, name in enumerate(NAMES) if name.startswith("octave_")]


def comparison(scores: np.ndarray, reference_scores: np.ndarray) -> Markup:
    """The speaker and each reference speaker, in the reference group's standard deviations."""
    with figure(7.2, 5.2) as plot:
        axes, rows = plot.subplots(), np.arange(len(MEASURES))
        axes.axvspan(-2, 2, color="#f0f0f0")
        others = np.clip(reference_scores, -Z_LIMIT, Z_LIMIT).ravel()
        axes.plot(others, np.tile(rows, len(reference_scores)), "|", color=GREY, label="reference speakers")
        axes.plot(np.clip(scores, -Z_LIMIT, Z_LIMIT), rows, "o", color=SPEAKER, label="this speaker")
        axes.set_yticks(rows, [measure.label for measure in MEASURES])
        axes.set(xlim=(-Z_LIMIT - 0.3, Z_LIMIT + 0.3), ylim=(len(rows) - 0.3, -0.7))
        axes.set_xlabel(f"standard deviations from the reference mean (drawn at ±{Z_LIMIT} if beyond)")
        plot.legend(loc="outside upper right", ncols=2)
        return image(plot, "Each measure against the reference speakers")


def contour(joined: Joined) -> Markup:
    """Loudness with its peaks, and pitch, with the pauses shaded."""
    level = loudness(spectrogram(joined.samples))
    level /= level.max()
    peaks, shown = loudness_peaks(level), min(len(level), EXCERPT_SECONDS * FRAMES_PER_SECOND)
    peaks, seconds = peaks[peaks < shown], np.arange(shown) / FRAMES_PER_SECOND
    with figure(7.2, 2.9) as plot:
        upper, lower = plot.subplots(2, sharex=True)
        upper.plot(seconds, level[:shown], color=SPEAKER, linewidth=1)
        upper.plot(seconds[peaks], level[peaks], ".", color=ACCENT)
        upper.set(ylabel="loudness", ylim=(0, 1.1))
        lower.plot(seconds, np.where(joined.pitch > 0, joined.pitch, np.nan)[:shown], ".", color=SPEAKER, markersize=2)
        lower.set_ylim(50, 2 * np.median(joined.pitch[joined.pitch > 0]))
        lower.set(ylabel="pitch (Hz)", xlabel="seconds", xlim=(0, seconds[-1]))
        for axes in (upper, lower):
            for start, end in (gap for gap in pauses(joined) if gap[0] < shown):
                axes.axvspan(start / FRAMES_PER_SECOND, end / FRAMES_PER_SECOND, color="#e4e4e4")
            for seam in joined.seams[joined.seams < shown]:
                axes.axvline(seam / FRAMES_PER_SECOND, color=GREY, linewidth=0.7, linestyle=":")
        upper.set_title(
            "The first seconds. Dots: loudness peaks. Shading: pauses. Dotted: a new recording.", fontsize=9
        )
        return image(plot, "Loudness and pitch over time")


def spectra(joined: Joined, values: np.ndarray, reference: np.ndarray) -> Markup:
    """The long-term spectrum beside the reference speakers', and where the voiced frames lie in F1 and F2."""
    tracks = np.nan_to_num(formants(joined.samples, joined.pitch > 0))
    with figure(7.2, 2.8) as plot:
        bands, vowels = plot.subplots(1, 2)
        if len(reference):
            levels = reference[:, OCTAVES]
            bands.fill_between(
                range(9), levels.min(axis=0), levels.max(axis=0), color="#dddddd", label="reference range"
            )
        bands.plot(values[OCTAVES], "o-", color=SPEAKER, label="this speaker")
        bands.set_xticks(range(9), [f"{hz / 1000:g}k" if hz >= 1000 else f"{int(hz)}" for hz in OCTAVE_CENTRES])
        bands.set(xlabel="octave band (Hz)", ylabel="dB from the speech level")
        bands.set_title("Long-term spectrum", fontsize=9)
        vowels.set_title("Formants; darker is more often", fontsize=9)
        bands.legend(loc="lower center")
        counts, f1, f2 = np.histogram2d(tracks[:, 0], tracks[:, 1], bins=30, range=((150, 1200), (500, 3200)))
        vowels.imshow(np.sqrt(counts), cmap="Blues", aspect="auto", extent=(f2[0], f2[-1], f1[-1], f1[0]))
        vowels.set(xlabel="F2 (Hz)", ylabel="F1 (Hz)", xlim=(f2[-1], f2[0]))
        return image(plot, "Long-term spectrum, and the first two formants of the voiced frames")


def change(visits: Sequence[Visit], findings: Sequence[Finding]) -> Markup:
    """The first page's measures at each visit, with their intervals. No line joins visits that cannot be compared."""
    with figure(7.2, 2.2 * -(-len(findings) // 3)) as plot:
        step = -(-len(visits) // 5)
        for index, finding in enumerate(findings, 1):
            axes, key = plot.add_subplot(-(-len(findings) // 3), 3, index), finding.key
            points = {
                at: v.measured.estimates[key].interval for at, v in enumerate(visits) if key in v.measured.estimates
            }
            if finding.norm:
                axes.axhspan(finding.norm.low, finding.norm.high, color="#e4e4e4")
            for first, second in pairwise(points):
                if key.measure not in EQUIPMENT_BOUND or not visits[first].other_equipment(visits[second], key.task):
                    axes.plot([first, second], [points[first].value, points[second].value], color=SPEAKER)
            values, lows, highs = np.array(list(points.values())).T
            axes.errorbar(list(points), values, [values - lows, highs - values], fmt="o", color=SPEAKER, elinewidth=1)
            axes.set_title(finding.topic.title, fontsize=9)
            low, high = (-3, 103) if key.measure in RECOGNITION else axes.get_ylim()
            axes.set(ylabel=key.measure.unit, xlim=(-0.4, len(visits) - 0.6), ylim=(min(0, low), max(0, high)))
            shown = range(len(visits) - 1, -1, -step)
            axes.set_xticks(shown, [visits[at].name[:14] for at in shown], rotation=30, ha="right")
        return image(plot, "The first page's measures at each visit")
