"""Which takes may not say what their text says, judged by how their text ranks among other words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from msdasr.hmm.grammars import phrase_list
from msdasr.hmm.graph import expand
from msdasr.hmm.model import AcousticModel
from msdasr.hmm.search import Emissions, search

if TYPE_CHECKING:
    from msdasr.recognition.model import Model

GROUP = 20  # takes whose texts compete with one another
RIVALS = 30  # of the model's fixed words, which compete too
TRUE_SHAPE = 0.2  # a true text's share of better rivals is about Beta(TRUE_SHAPE, 1); a wrong one's is uniform
_PRIOR_TAKES = (1.0, 0.1)  # right and wrong takes imagined before any is heard
_CHANCE = 0.01


class Standing(NamedTuple):
    beaten_by: int
    out_of: int
    heard: str
    fellows: tuple[str, ...]  # the other takes' texts in the field


def standings(
    model: Model, acoustic: AcousticModel, beam: float, texts: Sequence[str], clips: Sequence[np.ndarray]
) -> list[Standing]:
    """``clips`` are projected frames. One Gaussian a state tells a wrong text from a right one well enough."""
    found, coarse = [], replace(acoustic, gmms=acoustic.gmms.collapsed)
    words = model.spell_out([*texts, *model.rivals[:RIVALS]])
    for first in range(0, len(texts), GROUP):
        own = texts[first : first + GROUP]
        field = list(dict.fromkeys([*own, *model.rivals[:RIVALS]]))
        graph = expand(phrase_list([words[text] for text in field]), acoustic.tree)
        for text, clip in zip(own, clips[first : first + GROUP], strict=True):
            emissions = Emissions.of(coarse, clip)
            for width in beam, np.inf:
                paths = search(coarse, graph, clip, beam=width, emissions=emissions)
                order = [field[label] for label in paths.last_labels()]
                if text in order:
                    break
            beaten_by = order.index(text) if text in order else len(order)
            found.append(Standing(beaten_by, len(field), [*order, text][0], tuple({*own} - {text})))
    return found


def trust(places: Sequence[Standing]) -> np.ndarray:
    """The chance that each take's text is right. The share of right takes is estimated along with it, by EM."""
    beaten, field = np.array([place[:2] for place in places], float).T
    odds = ((beaten + 1) ** TRUE_SHAPE - beaten**TRUE_SHAPE) * field ** (1 - TRUE_SHAPE)
    share = 0.9
    for _ in range(30):
        right = share * odds / (share * odds + 1 - share)
        share = (right.sum() + _PRIOR_TAKES[0]) / (len(right) + sum(_PRIOR_TAKES))
    return right


def mixed_up(suspects: Sequence[Standing]) -> bool:
    """Whether more of them sound like one another's texts than chance allows, as when files are misnamed."""
    if not (hits := sum(place.heard in place.fellows for place in suspects)):
        return False
    from scipy.special import bdtrc

    chance = np.mean([len(place.fellows) / max(place.out_of - 1, 1) for place in suspects])
    return bool(bdtrc(hits - 1, len(suspects), chance) < _CHANCE)
