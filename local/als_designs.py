"""Every design that was tried on the ALS vowels, by nested validation, and what choosing among them is worth.

The last two parts choose a design inside each training fold, and choose features on all speakers as a warning.
"""

import argparse
import functools
from pathlib import Path

import numpy as np
import scipy.fft
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import lasso_path
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from msdasr import assessment
from msdasr.assessment.extraction import by_speaker
from msdasr.assessment.feature_sets import voiced_bands
from msdasr.assessment.linear import LinearClassifier
from msdasr.assessment.spectrum import spectrogram
from msdasr.assessment.tasks import vowel_of
from msdasr.assessment.validation import Validation
from msdasr.audio.samples import RATE
from msdasr.corpus.loading import load
from msdasr.features.voicing import pitch

GROUPS = ["control", "als"]
LASSO_FEATURES = 32


def cepstra(samples: np.ndarray) -> np.ndarray:
    """Twelve mean cepstra, and how much each moves in 40 ms."""
    frames = scipy.fft.dct(voiced_bands(samples), norm="ortho")[:, 1:13]
    return np.r_[frames.mean(axis=0), np.log(np.abs(frames[4:] - frames[:-4]).mean(axis=0))]


def harmonics(samples: np.ndarray) -> np.ndarray:
    """The mean and SD of the first eight harmonics' levels, from the strongest."""
    hertz = pitch(samples)
    levels = 10 * np.log10(spectrogram(samples, 1024)[hertz > 0] + 1e-12)
    bins = np.rint(hertz[hertz > 0, None] * np.arange(1, 9) * 1024 / RATE).astype(int)
    found = np.max([np.take_along_axis(levels, np.minimum(bins + step, 512), 1) for step in (-1, 0, 1)], axis=0)
    found -= found.max(axis=1, keepdims=True)
    return np.r_[found.mean(axis=0), found.std(axis=0)]


def feature_sets(corpus: Path, cache: Path) -> tuple[dict[str, np.ndarray], np.ndarray]:
    speakers = by_speaker(corpus)

    def table(kind: str, vowels: str = "ai") -> assessment.FeatureTable:
        if not (path := cache / f"{kind}-{vowels}.tsv").exists():
            clips = [clip for own in speakers.values() for clip in own if vowel_of(clip) in vowels]
            assessment.write_features(assessment.features(clips, kind), path)
        return assessment.features(path)

    voice, paper, contrast = table("voice"), table("handcrafted").values, table("contrast").values
    linear = [name.startswith(("vowel_hnr", "vowel_cpps", "vowel_f1", "vowel_f2", "vowel_i_")) for name in voice.names]
    sounds = [[load(clip) for clip in sorted(own, key=vowel_of)] for own in speakers.values()]
    spectral, harmonic = (np.array([np.hstack([*map(f, own)]) for own in sounds]) for f in (cepstra, harmonics))
    distance = voice.with_columns(["vowel_i_to_a_hz"]).values
    return {
        "the 28 measures": paper,
        "voice": voice.values,
        "encoder": table("encoder").values,
        "contrast": contrast,
        "voice, in logarithms": np.where(linear, voice.values, np.log(np.abs(voice.values))),
        "voice, each vowel apart": np.hstack([table("voice", "a").values, table("voice", "i").values, distance]),
        "cepstra of each vowel": spectral,
        "harmonics of each vowel": harmonic,
        "voice and contrast": np.hstack([voice.values, contrast]),
        "the 28 and contrast": np.hstack([paper, contrast]),
        "all but the encoder": np.hstack([paper, contrast, voice.values, spectral, harmonic]),
    }, voice.groups


class BestSet(ClassifierMixin, BaseEstimator):
    """The linear classifier on whichever block of columns validates best on the training speakers."""

    def __init__(self, edges: tuple[int, ...]) -> None:
        self.edges = edges

    def fit(self, X: np.ndarray, y: np.ndarray) -> BestSet:
        blocks = [slice(*pair) for pair in zip(self.edges, self.edges[1:], strict=False)]
        score = functools.partial(cross_val_score, y=y, scoring="balanced_accuracy")
        self.classes_ = np.unique(y)
        self.block_ = max(blocks, key=lambda block: score(LinearClassifier(), X[:, block]).mean())
        self.model_ = LinearClassifier().fit(X[:, self.block_], y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(X[:, self.block_])


class Lasso(ClassifierMixin, BaseEstimator):
    """Plain LDA on the features that the LASSO keeps."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Lasso:
        self.kept_ = lasso_features(X, y)
        self.model_ = LinearDiscriminantAnalysis().fit(X[:, self.kept_], y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(X[:, self.kept_])


def lasso_features(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    target = (y == GROUPS[1]) - np.mean(y == GROUPS[1])
    kept = lasso_path(StandardScaler().fit_transform(X), target, eps=0.03)[1] != 0
    return kept[:, np.abs(kept.sum(axis=0) - LASSO_FEATURES).argmin()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="ALS")
    parser.add_argument("--exp", type=Path, default=Path("exp/assessment/designs"), help="keeps the feature tables")
    args = parser.parse_args()
    sets, y = feature_sets(args.corpus, args.exp)

    def score(estimator: BaseEstimator, X: np.ndarray, labels: np.ndarray = y) -> str:
        return str(Validation().run(estimator, X, labels).accuracy(GROUPS).balanced)

    print("| features | values | the paper's SVM | linear |\n|---|--:|--:|--:|")
    for name, X in sets.items():
        svm = score(assessment.HierarchicalClassifier(GROUPS[0]), X)
        print(f"| {name} | {X.shape[1]} | {svm} | {score(LinearClassifier(), X)} |", flush=True)
    edges = tuple(np.cumsum([0, *(X.shape[1] for X in sets.values())]).tolist())
    print("The set chosen inside each training fold, linear:", score(BestSet(edges), np.hstack([*sets.values()])))

    X, plain = SimpleImputer().fit_transform(sets["all but the encoder"]), LinearDiscriminantAnalysis()
    shuffled = np.random.default_rng(0).permutation(y)
    print("LASSO and LDA, chosen inside each training fold:", score(Lasso(), X))
    print("LASSO and LDA, chosen once on all speakers:", score(plain, X[:, lasso_features(X, y)]))
    print("The same with shuffled labels:", score(plain, X[:, lasso_features(X, shuffled)], shuffled))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
