"""Adapt a model to many speakers at once: to a corpus's recording conditions, or to a level of severity."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from msdasr.adaptation.policy import BEAM, adapt
from msdasr.features.projection import Projection
from msdasr.features.stored import Span
from msdasr.hmm.discriminant import lda, scatter, unit_gaussians
from msdasr.hmm.grammars import Disfluency, transcript
from msdasr.hmm.shards import Shard, align, total
from msdasr.recognition.model import Model
from msdasr.recognition.scorers.hmm import Discriminant, HmmScorer
from msdasr.settings import Settings, Size

SHARD_FRAMES = 100_000

type Group = Literal["environment", "severity"]
type Said = Sequence[tuple[str, Mapping[str, Span]]]  # each clip's text, and its frames by front end's name


def adapt_to_group(model: Model, said: Said, settings: Settings, group: Group) -> Model:
    """Each HMM by its own settings. The clips are read a shard at a time, however many there are."""
    own = {entry.name: its for entry, its in settings.listed.items()}
    scorers = (
        _adapt(model, scorer, said, own[scorer.entry.name], group) if said and isinstance(scorer, HmmScorer) else scorer
        for scorer in model.scorers
    )
    return replace(model, scorers=tuple(scorers))


def along(hmm: HmmScorer, discriminant: Discriminant, size: Size) -> HmmScorer:
    """With the projection and Gaussians that these statistics call for."""
    axes = lda(discriminant.scatter, size.lda_dim, shrinkage=size.shrinkage / 2)
    gmms = unit_gaussians(discriminant.scatter.through(*axes), hmm.acoustic.tree.pdf_states, size.smoothing)
    projection, acoustic = discriminant.projection.then(*axes), replace(hmm.acoustic, gmms=gmms)
    return replace(hmm, projection=projection, acoustic=acoustic, discriminant=discriminant)


def _adapt(model: Model, hmm: HmmScorer, said: Said, settings: Settings, group: Group) -> HmmScorer:
    words = model.spell_out(text for text, _ in said)
    graphs = {text: transcript(spoken, Disfluency(hmm.disfluency.pause)) for text, spoken in words.items()}
    own = [(text, frames[hmm.front_end.name]) for text, frames in said]
    count = min(len(own), 1 + sum(len(span) for _, span in own) // SHARD_FRAMES)
    parts = [own[first::count] for first in range(count)]  # dealt out, so that each is a sample of every speaker

    def shards(projection: Projection) -> list[Shard]:
        return [
            Shard(
                partial(_projected, projection, [span for _, span in part]),
                np.cumsum([0, *(len(span) for _, span in part)]),
                [graphs[text] for text, _ in part],
            )
            for part in parts
        ]

    weight = settings.groups.corpus_weight
    if (kept := hmm.discriminant) and weight:
        gather = partial(scatter, hmm.acoustic.gmms.num_pdfs, 0, settings.model.visit_frames)
        alignments = map(partial(align, hmm.acoustic, BEAM), shards(hmm.projection))
        stats = total(map(gather, shards(kept.projection), alignments, strict=True)).times(weight)
        stats += kept.scatter
        hmm = along(hmm, replace(kept, scatter=stats), settings.model)
    acoustic, _ = adapt(hmm.acoustic, shards(hmm.projection), getattr(settings.groups, group), first_pass=1)
    return replace(hmm, acoustic=acoustic, canonical=None)


def _projected(projection: Projection, spans: Sequence[Span]) -> np.ndarray:
    return np.concatenate([projection(span()) for span in spans])
