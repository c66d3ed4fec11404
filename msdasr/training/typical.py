"""From typical speech to a model: monophones, tied triphones, and then the same again on augmented examples."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from msdasr.corpus.records import Utterance
from msdasr.errors import MsdasrError
from msdasr.features.cache import batches
from msdasr.features.front_end import Clip
from msdasr.features.mfcc import CEPSTRA
from msdasr.features.projection import Projection
from msdasr.hmm import shards as work
from msdasr.hmm.discriminant import Scatter, lda, scatter
from msdasr.hmm.search import Alignment
from msdasr.hmm.shards import Mapper, Shard
from msdasr.hmm.topology import PhoneSet
from msdasr.hmm.train import Schedule, Trained, flat_start, from_alignments, refine, tie_states
from msdasr.hmm.tree import Tree
from msdasr.progress import log, ticks
from msdasr.recognition.confidence import Trial, calibrate
from msdasr.recognition.model import Discriminant, Model, pronounce
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.settings import Settings, Size
from msdasr.text.lexicon import Lexicon, load_lexicon
from msdasr.training.data import Part, augments, corpus_features, example_features, project

FLAT_START_FRAMES = 120_000
MONOPHONES = Schedule(iterations=14, gaussians=500, realign=(1, 2, 3, 4, 5, 6, 8, 10, 12), beam=100)
ALIGNER = Size(leaves=1000, gaussians=4000, iterations=8)  # finds the words to cut examples from
RIVALS = 100
CALIBRATION_WORDS = 600


def train(utterances: Sequence[Utterance], settings: Settings, mapper: Mapper, cache: Path) -> Model:
    """``cache`` is a folder for features, which a cluster's workers must share. A later call reuses what fits."""
    lexicon, phones = phone_inventory(utterances, load_lexicon(settings.lexicon))
    words = pronounce((word for utterance in utterances for word in utterance.words), lexicon, phones)
    parts = corpus_features(utterances, settings, mapper, cache)
    with tempfile.TemporaryDirectory(prefix=".training-", dir=cache) as scratch:
        run = _Run(phones, mapper, np.random.default_rng(settings.seed), Path(scratch))
        raw = [part.shard(words) for part in parts]
        projection, held_out = Projection.deltas(CEPSTRA), None
        shards = run.project(projection, raw)
        alignments = run.align(run.monophones(shards), shards, settings.model.beam)
        if augments(settings):
            aligner = run.grow(run.tie(shards, alignments, ALIGNER), shards, ALIGNER, "Aligner")
            parts = example_features(parts, aligner.alignments, settings, mapper, cache, run.rng)
            held_out = _hold_out(parts)
            raw = [work.without(part.shard(words), clips) for part, clips in zip(parts, held_out, strict=True)]
            projection, shards, alignments = run.start_on_examples(parts, raw, settings.model)
        trained, size, kept = run.tie(shards, alignments, settings.model), settings.model, None
        if size.lda_dim:
            stats = run.scatter(raw, trained.alignments, trained.model.gmms.num_pdfs, size)
            axes = lda(stats, size.kept_dim or size.lda_dim, shrinkage=size.shrinkage)
            projection = Projection(size.context, *axes)
            if size.kept_dim:
                kept = Discriminant(projection, stats.through(*axes))
            else:
                shards = run.project(projection, raw)
                trained = run.tie(shards, trained.alignments, size)
        if not kept:
            trained = run.grow(trained, shards, size, "Triphones")
    model = Model(settings, lexicon, projection, trained.model, _rivals(utterances))
    model = model.along(kept) if kept else model
    _report_size(model)
    if partner := settings.of_partner():
        log.info("Training the MFCC partner.")
        (cache / "partner").mkdir(exist_ok=True)
        model = replace(model, partner=train(utterances, partner, mapper, cache / "partner"))
    return _calibrated(model, parts, held_out, mapper) if held_out else model


def phone_inventory(utterances: Sequence[Utterance], lexicon: Lexicon) -> tuple[Lexicon, PhoneSet]:
    """The phones that the transcripts use. From here on, the nearest of them stands in for any other."""
    known = lexicon.lookup(word for utterance in utterances for word in utterance.words)
    names = tuple(sorted({phone for ways in known.values() for way in ways for phone in way}))
    return lexicon.restricted(names), PhoneSet(names)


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

    def align(self, trained: Trained, shards: Sequence[Shard], beam: float) -> list[Alignment]:
        alignments = list(self.mapper(partial(work.align, trained.model, beam), shards))
        failed = np.concatenate([a.pdfs[s.offsets[:-1]] < 0 for s, a in zip(shards, alignments, strict=True)])
        if failed.all():
            raise MsdasrError("Every clip is too short for its transcript. Check that the texts belong to the audio.")
        if failed.any():
            log.info(f"Left out {failed.sum()} of {len(failed)} clips, which are too short for their transcripts.")
        return alignments

    def start_on_examples(
        self, parts: Sequence[Part], raw: Sequence[Shard], size: Size
    ) -> tuple[Projection, list[Shard], list[Alignment]]:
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
        return projection, shards, list(self.mapper(partial(work.align, monophones.model, size.beam), shards))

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


def _rivals(utterances: Sequence[Utterance]) -> tuple[str, ...]:
    """Common words, but not the commonest, which are mostly a sound or two long."""
    counts = Counter(word for utterance in utterances for word in utterance.words if word.isalpha())
    common = sorted(counts, key=lambda word: (-counts[word], word))
    return tuple(common[min(100, max(0, len(common) - RIVALS)) :][:RIVALS])


def _hold_out(parts: Sequence[Part]) -> list[np.ndarray]:
    """For each part, the single words that calibrate the confidence instead of training the model."""
    single = [np.flatnonzero([len(words) == 1 for words in part.transcripts]) for part in parts]
    step = max(10, sum(map(len, single)) // CALIBRATION_WORDS)
    return [clips[step - 1 :: step] for clips in single]


def _calibrated(model: Model, parts: Sequence[Part], held_out: list[np.ndarray], mapper: Mapper) -> Model:
    """Held-out words are tried against each half of them. Lists that long hold near misses, as real ones do."""
    said = [
        (part.transcripts[clip][0], np.array(frames[clip]))
        for part, clips in zip(parts, held_out, strict=True)
        for frames in [part.frames.clips()]
        for clip in clips
    ]
    trials = [trial for some in mapper(partial(_trials, model, said), (0, 1)) for trial in some]
    return replace(model, calibration=calibrate(trials, model.calibration, model.settings.decoding.false_accepts))


def _trials(model: Model, said: Sequence[tuple[str, np.ndarray]], half: int) -> list[Trial]:
    decoder = PhraseDecoder(model, [*model.rivals[:1], *(text for text, _ in said[half::2])])
    return [trial for text, frames in said if (trial := decoder.trial(Clip(frames), text))]


def _report_size(model: Model) -> None:
    gmms, size = model.acoustic.gmms, model.settings.model
    made = f"{gmms.num_pdfs:,} tied states and {len(gmms.weights):,} Gaussians"
    if gmms.num_pdfs < size.leaves or (not size.kept_dim and len(gmms.weights) < 0.95 * size.gaussians):
        log.info(f"The model is capped at what the data support: {made}, not {size.leaves:,} and {size.gaussians:,}.")
    else:
        log.info(f"The model has {made}.")
