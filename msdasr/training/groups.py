"""Adapt a model to many speakers at once: to a corpus's recording conditions, or to a level of severity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from msdasr.adaptation.policy import BEAM, adapt
from msdasr.features.cache import Span, batches
from msdasr.features.front_end import Clip
from msdasr.features.projection import Projection
from msdasr.hmm.discriminant import scatter
from msdasr.hmm.grammars import Disfluency, transcript
from msdasr.hmm.shards import Shard, align, total
from msdasr.recognition.model import Model

SHARD_FRAMES = 100_000


@dataclass(frozen=True)
class _MfccPart(Span):
    def __len__(self) -> int:
        return 2 * super().__len__()

    def __call__(self) -> np.ndarray:
        return Clip(super().__call__()).mfcc_part.frames


def adapt_to_group(model: Model, said: Sequence[tuple[str, Span]], group: Literal["environment", "severity"]) -> Model:
    """``said`` has each clip's text and frames. They are read a shard at a time, however many there are."""
    if not said:
        return model
    words = model.spell_out(text for text, _ in said)
    graphs = {text: transcript(spoken, Disfluency(model.disfluency.pause)) for text, spoken in words.items()}
    parts = batches(said, [len(span) for _, span in said], SHARD_FRAMES, least=1)

    def shards(projection: Projection) -> list[Shard]:
        return [
            Shard(
                partial(_projected, projection, [span for _, span in part]),
                np.cumsum([0, *(len(span) for _, span in part)]),
                [graphs[text] for text, _ in part],
            )
            for part in parts
        ]

    weight = model.settings.groups.corpus_weight
    if (kept := model.discriminant) and weight:
        gather = partial(scatter, model.acoustic.gmms.num_pdfs, 0, model.settings.model.visit_frames)
        alignments = map(partial(align, model.acoustic, BEAM), shards(model.projection))
        stats = total(map(gather, shards(kept.projection), alignments)).times(weight)
        stats += kept.scatter
        model = model.along(replace(kept, scatter=stats))
    acoustic, _ = adapt(model.acoustic, shards(model.projection), getattr(model.settings.groups, group))
    if partner := model.heeded_partner:
        partner = adapt_to_group(partner, [(text, _MfccPart(**vars(span))) for text, span in said], group)
    return replace(model, acoustic=acoustic, partner=partner)


def _projected(projection: Projection, spans: Sequence[Span]) -> np.ndarray:
    return np.concatenate([projection(span()) for span in spans])
