"""The acoustic model, a value that is never changed in place."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msdasr.hmm.gmm import Gmms
from msdasr.hmm.topology import STATES, PhoneSet
from msdasr.hmm.tree import Tree


@dataclass(frozen=True, eq=False)
class AcousticModel:
    phones: PhoneSet
    tree: Tree
    gmms: Gmms
    self_loops: np.ndarray  # (P,) the probability of staying in a state of each pdf

    @cached_property
    def transitions(self) -> np.ndarray:
        """(P, 2) log probabilities of staying and of leaving."""
        loops = self.self_loops.astype(np.float32)
        return np.log(np.stack([loops, 1 - loops], axis=1))

    @cached_property
    def silent_pdfs(self) -> np.ndarray:
        """(P,) bool."""
        return self.tree.pdf_states < STATES

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            **{name: getattr(self.tree, name) for name in ("roots", "nodes", "questions")},
            **{name: getattr(self.gmms, name) for name in ("offsets", "weights", "means", "variances")},
            "self_loops": self.self_loops.astype(np.float32),
        }

    @classmethod
    def from_arrays(cls, phones: PhoneSet, arrays: dict[str, np.ndarray]) -> AcousticModel:
        tree = Tree(arrays["roots"], arrays["nodes"], arrays["questions"])
        gmms = Gmms(arrays["offsets"], arrays["weights"], arrays["means"], arrays["variances"])
        return cls(phones, tree, gmms, arrays["self_loops"])
