"""Our features, likelihoods and updates beside those of Kaldi's programs."""

import re

import kaldiio
import numpy as np
import pytest
from numpy.testing import assert_allclose

from msdasr.adaptation import fmllr
from msdasr.adaptation.map import map_means
from msdasr.adaptation.mllr import MllrOptions, mllr
from msdasr.adaptation.regression_tree import RegressionTree, grow_regression_tree
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.features import mfcc
from msdasr.features.projection import Projection
from msdasr.hmm.stats import accumulate
from msdasr.hmm.update import MIN_COUNT, reestimate
from msdasr.kaldi.lang import SILENCE_ID
from msdasr.kaldi.mdl import read_mdl

MODEL = "export/final.mdl"


def archive(kaldi, name):
    return dict(kaldiio.load_ark(str(kaldi.home / name)))


def bracketed(text, token):
    """The numbers of each vector or matrix that follows the token, in a text object."""
    return [np.array(body.split(), float) for body in re.findall(token + r"\s*\[([^\]]*)\]", text)]


@pytest.fixture(scope="module")
def stats(kaldi, speech, exported):
    """Ours, of frames that are moved away from the model. Kaldi's are in moved.acc."""
    rng, dim = np.random.default_rng(1), speech.model.hmm.acoustic.gmms.dim
    frames = archive(kaldi, "tables/feats.ark")
    spread = np.concatenate(list(frames.values())).std(axis=0)
    matrix = (np.eye(dim) + rng.normal(0, 0.03, (dim, dim))) * spread / spread[:, None]
    frames = {key: np.float32(own @ matrix + 0.2 * spread) for key, own in frames.items()}
    kaldiio.save_ark(str(kaldi.home / "moved.ark"), frames)
    kaldi.run(f"""
        ali-to-pdf {MODEL} ark:tables/ali.ark ark:pdfs.ark
        gmm-acc-stats-ali --binary=false {MODEL} ark:moved.ark ark:tables/ali.ark moved.acc
    """)
    pdfs = archive(kaldi, "pdfs.ark")
    return accumulate(
        speech.model.hmm.acoustic.gmms, *(np.concatenate([t[key] for key in frames]) for t in (frames, pdfs))
    )


@pytest.mark.parametrize("use_energy", [True, False])
def test_mfccs_and_deltas(kaldi, use_energy):
    kaldi.run(f"""
        compute-mfcc-feats --dither=0 --use-energy={str(use_energy).lower()} scp:sentences/wav.scp ark:- |
        add-deltas ark:- ark:deltas.ark
    """)
    theirs = archive(kaldi, "deltas.ark")
    for clip in read_corpus(kaldi.home / "sentences"):
        cepstra = mfcc.cepstra(mfcc.band_energies(load(clip)), use_energy=use_energy)
        assert_allclose(Projection.deltas(mfcc.CEPSTRA)(cepstra), theirs[clip.id], atol=0.01)


def test_likelihoods(kaldi, speech, exported):
    kaldi.run(f"subset-feats --n=3 ark:tables/feats.ark ark:- | gmm-compute-likes {MODEL} ark:- ark:likes.ark")
    frames, theirs = archive(kaldi, "tables/feats.ark"), archive(kaldi, "likes.ark")
    assert len(theirs) == 3
    for key, scores in theirs.items():
        assert_allclose(speech.model.hmm.acoustic.gmms.log_likelihoods(frames[key]), scores, rtol=1e-4)


def test_accumulation(kaldi, stats):
    text = (kaldi.home / "moved.acc").read_text()
    counts, sums, squares = (np.concatenate(bracketed(text, t)) for t in ("<OCCUPANCY>", "<MEANACCS>", "<DIAGVARACCS>"))
    # We drop posteriors under MIN_POSTERIOR, which Kaldi keeps.
    assert_allclose(stats.counts, counts, rtol=1e-3, atol=0.02)
    spread = np.sqrt(stats.squares.sum(axis=0) / counts.sum())
    assert_allclose(stats.sums / spread, sums.reshape(len(counts), -1) / spread, rtol=1e-3, atol=0.05)
    assert_allclose(stats.squares / spread**2, squares.reshape(len(counts), -1) / spread**2, rtol=1e-3, atol=0.1)
    assert stats.log_likelihood == pytest.approx(float(re.search(r"<total_like> (\S+)", text)[1]), rel=1e-5)


def test_maximum_likelihood_update(kaldi, speech, stats):
    options = f"--min-gaussian-occupancy={MIN_COUNT} --remove-low-count-gaussians=false --min-variance=0.01"
    kaldi.run(f"gmm-est {options} {MODEL} moved.acc updated.mdl")
    before, theirs = speech.model.hmm.acoustic.gmms, read_mdl(kaldi.home / "updated.mdl")[1]
    ours, spread = reestimate(before, stats, np.full(before.dim, 0.01)), np.sqrt(before.variances)
    assert np.abs((theirs.means - before.means) / spread).mean() > 0.1
    assert_allclose(ours.means / spread, theirs.means / spread, atol=0.01)
    assert_allclose(ours.variances, theirs.variances, rtol=0.03)
    assert_allclose(ours.weights, theirs.weights, atol=1e-3)


def test_map(kaldi, speech, stats):
    kaldi.run(f"gmm-est-map --update-flags=m --mean-tau=10 {MODEL} moved.acc map.mdl")
    before, theirs = speech.model.hmm.acoustic.gmms, read_mdl(kaldi.home / "map.mdl")[1]
    spread = np.sqrt(before.variances)
    assert np.abs((theirs.means - before.means) / spread).mean() > 0.1
    assert_allclose(map_means(before, stats, 10).means / spread, theirs.means / spread, atol=0.005)


@pytest.mark.parametrize("leaves", [1, 2])
def test_mllr(kaldi, speech, stats, leaves):
    """Both get the same classes. A leaf that refines the root's transform ends where Kaldi's leaf does."""
    acoustic, gmms = speech.model.hmm.acoustic, speech.model.hmm.acoustic.gmms
    root = grow_regression_tree(acoustic, 1)
    speech_gaussians = root.members[0]
    classes = [speech_gaussians[half::leaves] for half in range(leaves)]
    tree = root if leaves == 1 else RegressionTree([speech_gaussians, *classes], [-1, 0, 0])
    ours, form = mllr(gmms, stats, tree, MllrOptions())

    groups = [*classes, np.setdiff1d(np.arange(len(gmms.weights)), speech_gaussians)]
    pairs = np.stack([gmms.owners, np.arange(len(gmms.owners)) - gmms.offsets[gmms.owners]], axis=1)
    parents = " ".join([str(len(groups))] * (len(groups) + 1))
    regtree = [
        f"<REGTREE> <NUMNODES> {len(groups) + 1} <PARENTS> [ {parents} ] </PARENTS>",
        f"<BASECLASSES> <NUMBASECLASSES> {len(groups)}",
        *(f"<CLASS> {i} {len(own)} {' '.join(map(str, pairs[own].ravel()))} </CLASS>" for i, own in enumerate(groups)),
        "</BASECLASSES> </REGTREE>",
    ]
    kaldi.write("regtree", regtree)
    kaldi.write("everyone", [" ".join(["all", *kaldi.table("tables/feats.scp")])])
    text = kaldi.run(f"""
        ali-to-post ark:tables/ali.ark ark:post.ark
        gmm-est-regtree-mllr --mllr-use-regtree=false --spk2utt=ark:everyone {MODEL} ark:moved.ark ark:post.ark \\
            regtree ark,t:-
    """)
    assert form == "full"
    for own, rows in zip(classes, bracketed(text, "<XFORM>"), strict=False):
        rows, spread = rows.reshape(gmms.dim, gmms.dim + 1), np.sqrt(gmms.variances[own])
        theirs = gmms.means[own] @ rows[:, :-1].T + rows[:, -1]
        assert np.abs((theirs - gmms.means[own]) / spread).mean() > 0.1
        assert_allclose(ours.means[own] / spread, theirs / spread, atol=0.01)
    assert len(bracketed(text, "<XFORM>")) == len(groups)


def test_fmllr(kaldi, speech, stats, monkeypatch):
    """Kaldi's model is mixed down to one Gaussian a state, which is what ours aims at."""
    monkeypatch.setattr(fmllr, "MOST_FRAMES", 10**6)
    acoustic = speech.model.hmm.acoustic
    kaldi.write("everyone", [" ".join(["all", *kaldi.table("tables/feats.scp")])])
    kaldi.run(f"""
        gmm-est --write-occs=occs {MODEL} moved.acc /dev/null
        gmm-mixup --mix-down={acoustic.gmms.num_pdfs} {MODEL} occs single.mdl
        ali-to-post ark:tables/ali.ark ark:- | weight-silence-post 0 {SILENCE_ID} {MODEL} ark:- ark:- |
        gmm-est-fmllr --fmllr-num-iters={fmllr.SWEEPS} --spk2utt=ark:everyone single.mdl ark:moved.ark ark:- \\
            ark:fmllr.ark
    """)
    rows, frames, pdfs = archive(kaldi, "fmllr.ark")["all"], archive(kaldi, "moved.ark"), archive(kaldi, "pdfs.ark")
    frames, pdfs = (np.concatenate([table[key] for key in frames]) for table in (frames, pdfs))
    ours, theirs = fmllr.Fmllr(acoustic, prior=0)(frames, pdfs)(frames), frames @ rows[:, :-1].T + rows[:, -1]
    assert np.abs((theirs - frames) / frames.std(axis=0)).mean() > 0.1
    assert np.abs((ours - theirs) / frames.std(axis=0)).max() < 0.01
