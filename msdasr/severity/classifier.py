"""The linear SVM that tells a speaker's level from their enrollment clips alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.hmm.grammars import phrase_list, transcript
from msdasr.hmm.graph import expand
from msdasr.hmm.search import search
from msdasr.hmm.stats import aligned_scores
from msdasr.hmm.topology import STATES
from msdasr.recognition.enrollment import Take
from msdasr.recognition.model import Model
from msdasr.severity.levels import MILD, MILD_TO_SEVERE
from msdasr.severity.measures import NAMES, ClipMeasures, pool

DRAWS_A_SPEAKER = 60
DRAW_SIZES = (10, 20, 50)
SVM_C = 0.01  # draws of one speaker are nearly alike, so the real sample is tiny and the margin must be soft


@dataclass(frozen=True, eq=False)
class Observation:
    """What the ten measures need of one clip."""

    measures: ClipMeasures
    log_likelihoods: np.ndarray  # of its speech frames, under the baseline
    recognized: bool


def observe(baseline: Model, takes: Sequence[Take], measures: Sequence[ClipMeasures]) -> list[Observation]:
    """A take is recognized if its text beats the baseline's fixed rivals, so a short phrase list does not look mild."""
    acoustic, beam = baseline.hmm.acoustic, baseline.hmm.decoding.beam
    words = baseline.spell_out([*baseline.rivals, *(take.text for take in takes)])
    rivals = expand(phrase_list([words[text] for text in baseline.rivals]), acoustic.tree)
    observations = []
    for take, measured in zip(takes, measures, strict=True):
        if not take.clip.has_speech:
            observations.append(Observation(measured, np.zeros(0), recognized=False))
            continue
        frames = baseline.hmm.projected(take.clip)
        own = search(acoustic, expand(transcript(words[take.text]), acoustic.tree), frames, trace_states=True)
        best = search(acoustic, rivals, frames, beam=beam).scores.max(initial=-np.inf)
        aligned = own.alignment()
        scores = aligned_scores(acoustic.gmms, frames, aligned.pdfs)[aligned.units >= STATES]
        observations.append(Observation(measured, scores, bool(len(own) and own.scores[0] > best - 0.01)))
    return observations


def ten_measures(clips: Sequence[Observation]) -> np.ndarray:
    """NaN throughout if the clips hold no speech."""
    if not any(clip.measures.frames for clip in clips):
        return np.full(len(NAMES), np.nan)
    return pool([c.measures for c in clips], [c.log_likelihoods for c in clips], [c.recognized for c in clips])


@dataclass(frozen=True, eq=False)
class Classifier:
    centre: np.ndarray
    weights: np.ndarray  # above zero means mild
    bias: float

    def level(self, clips: Sequence[Observation]) -> str:
        """Without speech to judge by, the level whose initial model suits everyone."""
        offsets = ten_measures(clips) - self.centre
        mild = not np.isnan(offsets).all() and np.nan_to_num(offsets) @ self.weights + self.bias > 0
        return MILD if mild else MILD_TO_SEVERE


def train_classifier(speakers: Mapping[str, tuple[str, Sequence[Observation]]], seed: int) -> Classifier:
    """From each speaker's level and clips, as many enrollment-sized draws. With one level only, it always says that."""
    from sklearn.svm import SVC

    rng, rows, mild = np.random.default_rng(seed), [], []
    for _, (level, clips) in sorted(speakers.items()):
        for draw in range(DRAWS_A_SPEAKER):
            chosen = rng.permutation(len(clips))[: DRAW_SIZES[draw % len(DRAW_SIZES)]]
            if not np.isnan(measures := ten_measures([clips[i] for i in chosen])).any():
                rows.append(measures)
                mild.append(level == MILD)
    if len(set(mild)) < 2:
        return Classifier(np.zeros(len(NAMES)), np.zeros(len(NAMES)), 1.0 if any(mild) else -1.0)
    centre, spread = np.mean(rows, axis=0), np.std(rows, axis=0) + 1e-9
    svm = SVC(kernel="linear", C=SVM_C, class_weight="balanced").fit((rows - centre) / spread, mild)
    return Classifier(centre, svm.coef_[0] / spread, float(svm.intercept_[0]))
