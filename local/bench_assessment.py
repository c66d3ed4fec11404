"""Measure the assessment against its peers: Praat for formants and voicing, GridSearchCV for the search.

Needs the dev extra. All times are CPU seconds on one thread.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from msdasr import assessment
from msdasr.assessment.classifier import CS, GAMMAS, SIZES, SelectedSVM
from msdasr.assessment.extraction import by_speaker
from msdasr.assessment.formants import formants
from msdasr.assessment.joining import join
from msdasr.assessment.measures import measure
from msdasr.assessment.speakers import PAPER_GROUPS, FeatureTable
from msdasr.audio.samples import RATE
from msdasr.corpus.loading import load
from msdasr.corpus.records import Utterance
from msdasr.features.voicing import voiced_frames

CLIPS = 100
GAINS = ((6, "FLOAT"), (-40, "FLOAT"), (-20, "PCM_16"))  # dB; 16 bits add rounding noise


def timed[T](work: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def against_praat(corpus: Path) -> None:
    everything = [clip for own in by_speaker(corpus).values() for clip in own]
    chosen = everything[:: max(1, len(everything) // CLIPS)][:CLIPS]
    clips, decoding = timed(lambda: [load(clip) for clip in chosen])
    rows, praat_seconds = [], 0.0
    for samples in clips:
        sound = parselmouth.Sound(samples.astype(float), RATE)
        (pitch, burg), seconds = timed(lambda s=sound: (s.to_pitch_ac(0.01), s.to_formant_burg(0.01)))  # type: ignore[misc]
        praat_seconds += seconds
        frames, theirs = (pitch.xs() * 100).astype(int), pitch.selected_array["frequency"] > 0
        voiced = voiced_frames(samples)
        both = frames[theirs & voiced[frames]]
        expected = np.array([[burg.get_value_at_time(n, (frame + 0.5) / 100) for n in (1, 2)] for frame in both])
        errors = (
            np.nanmedian(np.abs(formants(samples, voiced)[both] / expected - 1), axis=0) if len(both) else [np.nan] * 2
        )
        rows.append([*errors, np.mean(voiced[frames] != theirs)])
    _, ours = timed(lambda: measure(join(clips)))
    audio = sum(map(len, clips)) / RATE
    print(f"\n{corpus.name}: {len(clips)} clips, {audio:.0f} s")
    for name, median, tail in zip(
        ("F1", "F2", "voicing"), *100 * np.nanpercentile(rows, [50, 90], axis=0), strict=True
    ):
        print(f"  {name} differs from Praat's by {median:.1f}% in the median clip, {tail:.1f}% at the 90th percentile")
    print(f"  28 measures: {audio / ours:.0f} × real time; with decoding {audio / (ours + decoding):.0f} ×")
    print(f"  Praat's pitch and formants alone: {audio / praat_seconds:.0f} × real time")


def against_grid_search(table: FeatureTable, folds: int) -> None:
    """Every SVM of Table 1, in the first ``folds`` of the 50 outer folds."""
    X, y = table.values, table.groups
    ours = plain = 0.0
    same, searches, agreed, decisions = 0, 0, 0, 0
    for train, test in list(RepeatedStratifiedKFold(n_repeats=10, random_state=0).split(X, y))[:folds]:
        for kept, second, sizes in _svms():
            rows = train[np.isin(y[train], kept)]
            labels = np.isin(y[rows], second)
            grid = {"selectkbest__k": sizes or [X.shape[1]], "svc__C": CS, "svc__gamma": GAMMAS}
            pipeline = make_pipeline(StandardScaler(), SelectKBest(), SVC())
            start = time.process_time()
            peer = GridSearchCV(pipeline, grid, scoring="balanced_accuracy").fit(X[rows], labels)
            middle = time.process_time()
            svm = SelectedSVM(sizes=sizes).fit(X[rows], labels)
            plain, ours = plain + middle - start, ours + time.process_time() - middle
            same, searches = same + (svm.settings_ == tuple(peer.best_params_[key] for key in grid)), searches + 1
            agreed, decisions = agreed + np.sum(svm.predict(X[test]) == peer.predict(X[test])), decisions + len(test)
    _, whole = timed(lambda: assessment.evaluate(table))
    print(f"\nSearch on {len(y)} simulated speakers, {folds} of 50 outer folds")
    print(f"  GridSearchCV {plain:.1f} s, ours {ours:.2f} s: {plain / ours:.0f} times as fast")
    print(f"  same settings in {same} of {searches} searches; same decision in {agreed} of {decisions}")
    print(f"  our whole evaluation, 50 folds and both controls: {whole:.1f} s")


def _svms() -> list[tuple[tuple[str, ...], tuple[str, ...], tuple[int, ...] | None]]:
    """The groups that each SVM sees, those of its second class, and its selection sizes."""
    typical, dysarthria, apraxia = PAPER_GROUPS
    patients = (dysarthria, apraxia)
    return [
        *((PAPER_GROUPS, patients, sizes) for sizes in (SIZES, None)),
        *((patients, (dysarthria,), sizes) for sizes in (SIZES, None)),
        *((pair, pair[1:], None) for pair in ((apraxia, dysarthria), (apraxia, typical), (dysarthria, typical))),
        *((PAPER_GROUPS, (group,), None) for group in PAPER_GROUPS),
    ]


def new_speakers(table: FeatureTable, folder: Path, corpora: list[Path]) -> None:
    """Whether gain changes a class, and whom a model of simulated speech refuses."""
    model = assessment.train(table)
    fresh = [clip for own in by_speaker(assessment.simulate(folder / "new", seed=1)).values() for clip in own]
    before = model.predict(assessment.features(fresh))
    refused = sum(prediction.group is None for prediction in before)
    print(f"\nA model of simulated speech gives no class to {refused} of {len(before)} new simulated speakers")
    for decibels, subtype in GAINS:
        scaled = [replace(clip, path=folder / clip.path.name) for clip in fresh]
        for clip, copy in zip(fresh, scaled, strict=True):
            soundfile.write(copy.path, load(clip) * 10 ** (decibels / 20), RATE, subtype)
        after = model.predict(assessment.features(scaled))
        changed = [old for old, new in zip(before, after, strict=True) if old.group != new.group]
        close = sum("close call" in " ".join(old.notes) for old in changed)
        print(f"  {decibels:+} dB as {subtype}: the result changes for {len(changed)}, {close} of them close calls")
    for corpus in corpora:
        real: list[Utterance] = []
        for own in by_speaker(corpus).values():
            real += sorted(own, key=lambda clip: -len(clip.text))[:3]
        classes = [prediction.group for prediction in model.predict(assessment.features(real))]
        print(f"  {corpus.name}: no class for {classes.count(None)} of {len(classes)} real speakers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path, metavar="DATA", help="real speech, with speakers")
    parser.add_argument("--folds", type=int, default=5, help="outer folds for GridSearchCV, of 50 (default: 5)")
    args = parser.parse_args()
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        corpus = assessment.simulate(Path(scratch) / "simulated")
        assessment.features(next(iter(by_speaker(corpus).values())))  # load the compiled code
        table, seconds = timed(lambda: assessment.features(corpus))
        audio = sum(speaker.conditions.length[0] for speaker in table.speakers)
        print(f"Simulated WAV files to features and controls: {audio:.0f} s at {audio / seconds:.0f} × real time")
        for real in args.corpora:
            against_praat(real)
        new_speakers(table, Path(scratch), args.corpora)
        if args.folds:
            against_grid_search(table, args.folds)


if __name__ == "__main__":
    main()
