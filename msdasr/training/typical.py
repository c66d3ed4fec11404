"""From typical speech to a model: monophones, tied triphones, and then the same again on augmented examples."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msdasr.adaptation.fmllr import mllt
from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.features.cache import FeatureCache
from msdasr.features.front_end import Clip
from msdasr.features.mfcc import CEPSTRA
from msdasr.features.projection import Projection
from msdasr.hmm import shards as work
from msdasr.hmm.discriminant import Scatter, lda, scatter
from msdasr.hmm.gmm import Gmms
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Mapper, Shard, batches
from msdasr.hmm.topology import STATES, PhoneSet
from msdasr.hmm.train import Schedule, Trained, flat_start, from_alignments, refine, tie_states
from msdasr.hmm.tree import Tree
from msdasr.problems import listing
from msdasr.progress import log, progress, ticks
from msdasr.recognition.model import Model, pronounce
from msdasr.recognition.scorers import scorer_class
from msdasr.recognition.scorers.hmm import Discriminant, HmmScorer
from msdasr.settings import ScorerSettings, Settings, Size
from msdasr.text.lexicon import Lexicon, load_lexicon
from msdasr.training import calibration
from msdasr.training.adapter import starting_adapter
from msdasr.training.data import Part, augments, corpus_features, example_features, project
from msdasr.training.groups import along
from msdasr.training.sat import Speakers, without_voices

FLAT_START_FRAMES, MLLT_FRAMES = 120_000, 250_000
SAT_ROUNDS = 3
MONOPHONES = Schedule(iterations=14, gaussians=500, realign=(1, 2, 3, 4, 5, 6, 8, 10, 12), beam=100)
ALIGNER = Size(leaves=1000, gaussians=4000, iterations=8)  # finds the words to cut examples from
RIVALS = 100


def train(
    utterances: Sequence[Utterance], settings: Settings, mapper: Mapper, folder: Path, *, lasting: bool = True
) -> Model:
    """``folder`` is for features, and a cluster's workers must share it. If ``lasting``, a later call reuses them."""
    hmms = {entry: own for entry, own in settings.listed.items() if scorer_class(entry.kind) is HmmScorer}
    if len(hmms) > 1 and not all(map(augments, hmms.values())):
        raise MsdasrError("Several HMMs are trained on examples from one alignment. Give each augment.words above 0.")
    lexicon, phones = phone_inventory(utterances, load_lexicon(settings.lexicon))
    words = pronounce((word for utterance in utterances for word in utterance.words), lexicon, phones)
    cache = FeatureCache(folder, lasting)
    parts = corpus_features(utterances, settings, mapper, cache)
    with tempfile.TemporaryDirectory(prefix=".training-", dir=folder) as scratch:
        run = _Run(phones, mapper, np.random.default_rng(settings.seed), Path(scratch))
        raw, deltas = [part.shard(words) for part in parts], Projection.deltas(CEPSTRA)
        shards = run.project(deltas, raw)
        ids = [name for part in parts for name in part.ids]
        alignments = run.align(run.monophones(shards), shards, settings.model.beam, ids)
        start = _Start(raw, deltas, shards, alignments, [part.speakers for part in parts])
        if not augments(settings):
            return Model.of(settings, lexicon, [run.triphones(start, *next(iter(hmms.items())))], _rivals(utterances))

        aligner = run.grow(run.tie(shards, start.alignments, ALIGNER), shards, ALIGNER, "Aligner")
        cut, made = partial(example_features, parts, aligner.alignments, mapper=mapper, cache=cache), list[Part]()
        held_out, trained = calibration.held_out_speakers(utterances), []
        heard = {speaker for part in parts for speaker in part.speakers} - held_out
        adapter = None
        if settings.augment.tuning:
            adapter = starting_adapter(parts, aligner.alignments, heard, settings, cache)
        for entry, own in hmms.items():
            if adapter and own.front_end.encoder == settings.front_end.encoder:
                own = replace(own, front_end=own.front_end.with_adapter(adapter))
            its_run = replace(run, rng=deepcopy(run.rng))  # so that an HMM is the same alone and beside others
            made += (examples := cut(heard, own.augment, own.front_end, rng=its_run.rng))
            start = its_run.start_on_examples(examples, [part.shard(words) for part in examples], own.model)
            trained.append(its_run.triphones(start, entry, own))
    model = Model.of(settings, lexicon, trained, _rivals(utterances))
    model = model.with_adapter(adapter, settings.front_end.encoder) if adapter else model
    counts = calibration.CORROBORATED_EXAMPLES if settings.decoding.corroborate else calibration.EXAMPLES
    recipe = replace(settings.augment, words=counts["words"], phrases=counts["phrases"])
    tests = {front_end.name: cut(held_out, recipe, front_end, rng=deepcopy(run.rng)) for front_end in model.front_ends}
    cache.prune("examples", [part.frames for part in chain(made, *tests.values())])
    return calibration.calibrated(model, _said(tests), mapper)


def phone_inventory(utterances: Sequence[Utterance], lexicon: Lexicon) -> tuple[Lexicon, PhoneSet]:
    """The phones that the transcripts use. From here on, the nearest of them stands in for any other."""
    known = lexicon.lookup(word for utterance in utterances for word in utterance.words)
    names = tuple(sorted({phone for ways in known.values() for way in ways for phone in way}))
    return lexicon.restricted(names), PhoneSet(names)


class _Start(NamedTuple):
    """What triphones are grown from."""

    raw: Sequence[Shard]
    projection: Projection
    shards: Sequence[Shard]  # through that projection
    alignments: Sequence[Alignment]
    speakers: Speakers


@dataclass(frozen=True)
class _Run:
    phones: PhoneSet
    mapper: Mapper
    rng: np.random.Generator
    scratch: Path

    def project(self, projection: Projection, raw: Sequence[Shard]) -> list[Shard]:
        return project(projection, raw, self.mapper, self.scratch)

    def monophones(self, shards: Sequence[Shard]) -> Trained:
        """A flat start works best on short clips, so it takes a sample that favours them."""
        places = [(shard, clip) for shard in shards for clip in range(len(shard.graphs))]
        lengths = np.concatenate([np.diff(shard.offsets) for shard in shards])
        order = np.argsort(np.maximum(lengths, 300) * self.rng.uniform(1, 1.2, len(lengths)))
        chosen = np.sort(order[: np.searchsorted(np.cumsum(lengths[order]), FLAT_START_FRAMES) + 1])
        sample = [
            Shard.of(
                [np.array(shard.frames()[shard.offsets[clip] : shard.offsets[clip + 1]]) for shard, clip in part],
                [shard.graphs[clip] for shard, clip in part],
            )
            for part in batches([places[i] for i in chosen], lengths[chosen], np.inf, least=4)
        ]
        return self._refine(flat_start(self.phones, sample, self.mapper), sample, MONOPHONES, "Monophones")

    def align(self, trained: Trained, shards: Sequence[Shard], beam: float, ids: Sequence[str] = ()) -> list[Alignment]:
        alignments = list(self.mapper(partial(work.align, trained.model, beam), shards))
        failed = np.concatenate([a.pdfs[s.offsets[:-1]] < 0 for s, a in zip(shards, alignments, strict=True)])
        if failed.all():
            raise MsdasrError("Every clip is too short for its transcript. Check that the texts belong to the audio.")
        if failed.any():
            named = f": {listing([*compress(ids, failed)])}" if ids else ""
            log.info(f"Left out {failed.sum()} of {len(failed)} clips, too short for their transcripts{named}.")
        return alignments

    def start_on_examples(self, parts: Sequence[Part], raw: Sequence[Shard], size: Size) -> _Start:
        """Monophones from the labels that the examples were born with, and their alignments."""
        tree = Tree.monophone(len(self.phones))
        labels = [
            Alignment(tree.pdfs(units, units, units), units) for part in parts if part.extra for units in [part.extra()]
        ]
        projection = Projection.deltas(CEPSTRA)
        if size.lda_dim:
            stats = self.scatter(raw, labels, tree.num_pdfs, size)
            projection = Projection(size.context, *lda(stats, size.lda_dim, shrinkage=size.shrinkage))
        shards = self.project(projection, raw)
        schedule = Schedule(3, 0 if size.kept_dim else 500, (), size.beam, variance_prior=size.variance_prior)
        monophones = self._refine(
            from_alignments(self.phones, tree, shards, labels, self.mapper), shards, schedule, "Monophones"
        )
        alignments = list(self.mapper(partial(work.align, monophones.model, size.beam), shards))
        return _Start(raw, projection, shards, alignments, [part.speakers for part in parts])

    def triphones(self, start: _Start, entry: ScorerSettings, settings: Settings) -> HmmScorer:
        (raw, projection, shards, alignments, speakers), kept, canonical = start, None, None
        size = _fitted(settings.model, sum(shard.offsets[-1] for shard in shards))
        trained = self.tie(shards, alignments, size)
        if size.mllt or size.sat:  # they need better alignments than monophones give
            trained = self.grow(trained, shards, replace(size, gaussians=2 * size.leaves, iterations=4), "Aligner")
        if size.lda_dim:
            stats = self.scatter(raw, trained.alignments, trained.model.gmms.num_pdfs, size)
            axes = lda(stats, size.kept_dim or size.lda_dim, shrinkage=size.shrinkage)
            projection = Projection(size.context, *axes)
            if size.kept_dim:
                kept = Discriminant(projection, stats.through(*axes))
            else:
                if size.mllt:
                    projection = projection.then(mllt(*self.sample(self.project(projection, raw), trained)))
                shards = self.project(projection, raw)
                trained = self.tie(shards, trained.alignments, size)
        if size.sat and any(len(set(own)) < len(own) for own in speakers):
            trained, canonical = self.adaptive(trained, shards, speakers, size)
        elif not kept:
            trained = self.grow(trained, shards, size, "Triphones")
        hmm = HmmScorer(entry, settings.front_end, projection, trained.model, settings.speaker, settings.decoding)
        hmm = along(hmm, kept, size) if kept else replace(hmm, canonical=canonical)
        _report_size(hmm.acoustic.gmms, size)
        return hmm

    def adaptive(self, start: Trained, shards: Sequence[Shard], speakers: Speakers, size: Size) -> tuple[Trained, Gmms]:
        """A model for the frames as they are, and its Gaussians for frames without their speakers' voices."""
        for _ in progress(range(SAT_ROUNDS), "Speakers' transforms"):
            moved = without_voices(start, shards, speakers, self.mapper, self.scratch)
            start = from_alignments(self.phones, start.model.tree, moved, start.alignments, self.mapper)
        adapted = self.grow(self.tie(moved, start.alignments, size), moved, size, "Triphones, speaker-adapted")
        schedule = Schedule(3, 0, (), size.beam, variance_prior=size.variance_prior)
        return self._refine(adapted, shards, schedule, "Triphones, for any speaker"), adapted.model.gmms

    def sample(self, shards: Sequence[Shard], trained: Trained) -> tuple[np.ndarray, np.ndarray]:
        """Frames of speech from all over the corpus, and their pdfs."""
        step = 1 + sum(shard.offsets[-1] for shard in shards) // MLLT_FRAMES
        places = [np.flatnonzero(alignment.units >= STATES)[::step] for alignment in trained.alignments]
        frames = [shard.frames()[own] for shard, own in zip(shards, places, strict=True)]
        pdfs = [alignment.pdfs[own] for alignment, own in zip(trained.alignments, places, strict=True)]
        return np.concatenate(frames), np.concatenate(pdfs)

    def scatter(self, raw: Sequence[Shard], alignments: Sequence[Alignment], num_pdfs: int, size: Size) -> Scatter:
        return work.total(self.mapper(partial(scatter, num_pdfs, size.context, size.visit_frames), raw, alignments))

    def tie(self, shards: Sequence[Shard], alignments: Sequence[Alignment], size: Size) -> Trained:
        return tie_states(self.phones, shards, alignments, size.leaves, self.mapper)

    def grow(self, start: Trained, shards: Sequence[Shard], size: Size, what: str) -> Trained:
        realign = (size.iterations // 4, size.iterations * 2 // 3)
        schedule = Schedule(size.iterations, size.gaussians, realign, size.beam, size.power, size.variance_prior)
        return self._refine(start, shards, schedule, what)

    def _refine(self, start: Trained, shards: Sequence[Shard], schedule: Schedule, what: str) -> Trained:
        with ticks(what, schedule.iterations) as tick:
            trained = refine(start, shards, schedule, self.mapper, self.rng, lambda _: tick())
        log.info(f"{what}: log-likelihood {trained.log_likelihood:.2f} a frame.")
        return trained


def _fitted(size: Size, frames: int) -> Size:
    share = min(1.0, frames / max(size.leaf_frames * size.leaves, 1)) if size.leaf_frames else 1.0
    return replace(size, leaves=max(1, round(share * size.leaves)), gaussians=round(share * size.gaussians))


def _rivals(utterances: Sequence[Utterance]) -> tuple[str, ...]:
    """Common words, but not the commonest, which are mostly a sound or two long."""
    counts = Counter(word for utterance in utterances for word in utterance.words if word.isalpha())
    common = sorted(counts, key=lambda word: (-counts[word], word))
    return tuple(common[min(100, max(0, len(common) - RIVALS)) :][:RIVALS])


def _said(examples: Mapping[str, Sequence[Part]]) -> list[tuple[str, Clip]]:
    """From the same examples through each front end."""
    texts = [" ".join(words) for part in next(iter(examples.values())) for words in part.transcripts]
    frames = [[np.array(clip) for part in parts for clip in part.frames.clips()] for parts in examples.values()]
    return [(text, Clip(dict(zip(examples, its, strict=True)))) for text, *its in zip(texts, *frames, strict=True)]


def _report_size(gmms: Gmms, size: Size) -> None:
    made = f"{gmms.num_pdfs:,} tied states and {len(gmms.weights):,} Gaussians"
    if gmms.num_pdfs < size.leaves or (not size.kept_dim and len(gmms.weights) < 0.95 * size.gaussians):
        log.info(f"The model is capped at what the data support: {made}, not {size.leaves:,} and {size.gaussians:,}.")
    else:
        log.info(f"The model has {made}.")
