"""Kaldi's HMM topology and transition model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msdasr.hmm.search import Alignment
from msdasr.hmm.topology import STATES
from msdasr.kaldi.binary import Reader, Writer

Hmm = tuple[tuple[int, ...], ...]  # for each emitting state, the states that it may go to; the last state emits nothing

LEFT_TO_RIGHT: Hmm = tuple((state, state + 1) for state in range(STATES))
_FIRST_LOOP = 0.75


@dataclass(frozen=True)
class Topology:
    """Each state has a pdf class of its own number, as in all of Kaldi's GMM recipes."""

    hmms: Mapping[int, Hmm]  # by phone

    def text(self) -> str:
        lines = ["<Topology>"]
        for hmm in dict.fromkeys(self.hmms.values()):
            phones = " ".join(str(phone) for phone, its in self.hmms.items() if its == hmm)
            lines += "<TopologyEntry>", f"<ForPhones> {phones} </ForPhones>"
            for state, targets in enumerate(hmm):
                moves = " ".join(f"<Transition> {to} {chance}" for to, chance in _initial(targets))
                lines.append(f"<State> {state} <PdfClass> {state} {moves} </State>")
            lines += f"<State> {len(hmm)} </State>", "</TopologyEntry>"
        return "\n".join([*lines, "</Topology>"])

    def write(self, out: Writer) -> None:
        distinct = list(dict.fromkeys(self.hmms.values()))
        entries = [distinct.index(self.hmms[p]) if p in self.hmms else -1 for p in range(max(self.hmms) + 1)]
        out.put("<Topology>", sorted(self.hmms), entries, len(distinct))
        for hmm in distinct:
            out.put(len(hmm) + 1)
            for state, targets in enumerate(hmm):
                out.put(state, len(targets), *(value for move in _initial(targets) for value in move))
            out.put(-1, 0)
        out.put("</Topology>")

    @classmethod
    def read(cls, source: Reader) -> Topology:
        source.expect("<Topology>")
        phones, entries, count = source.integers(), source.integers(), source.integer()
        if count < 0:
            raise ValueError("it has the topology of a chain model")
        distinct = []
        for _ in range(count):
            states = []
            for state in range(source.integer()):
                pdf_class = source.integer()
                if targets := tuple((source.integer(), source.real())[0] for _ in range(source.integer())):
                    if pdf_class != state:
                        raise ValueError("its HMM states share pdf classes")
                    states.append(targets)
            distinct.append(tuple(states))
        source.expect("</Topology>")
        return cls({phone: distinct[entries[phone]] for phone in phones})


def _initial(targets: tuple[int, ...]) -> list[tuple[int, float]]:
    chances = [_FIRST_LOOP, 1 - _FIRST_LOOP] if len(targets) == 2 else [1 / len(targets)] * len(targets)
    return list(zip(targets, chances, strict=True))


@dataclass(frozen=True, eq=False)
class Transitions:
    """Transition ids count from 1 through the moves of each (phone, state, pdf), in the order of ``triples``."""

    topology: Topology
    triples: list[tuple[int, int, int]]
    log_probabilities: np.ndarray  # by transition id

    @cached_property
    def first_ids(self) -> dict[tuple[int, int, int], int]:
        sizes = [len(self.topology.hmms[phone][state]) for phone, state, _ in self.triples]
        return dict(zip(self.triples, np.cumsum([1, *sizes]).tolist(), strict=False))

    def moves(self, triple: tuple[int, int, int]) -> dict[int, float]:
        """The probability of going to each state."""
        targets, first = self.topology.hmms[triple[0]][triple[1]], self.first_ids[triple]
        return dict(zip(targets, np.exp(self.log_probabilities[first : first + len(targets)]), strict=True))

    def ids(self, alignment: Alignment) -> np.ndarray:
        """For LEFT_TO_RIGHT models. Kaldi's graphs take a state's way out first, and its self-loops afterwards."""
        phones, states = np.divmod(alignment.units, STATES)
        triples = zip((phones + 1).tolist(), states.tolist(), alignment.pdfs.tolist(), strict=True)
        entered = np.diff(alignment.units, prepend=-1) != 0
        return np.array([self.first_ids[triple] for triple in triples], np.int32) + entered

    def write(self, out: Writer) -> None:
        out.put("<TransitionModel>")
        self.topology.write(out)
        out.put("<Triples>", len(self.triples), *(value for triple in self.triples for value in triple), "</Triples>")
        out.put("<LogProbs>", self.log_probabilities, "</LogProbs>", "</TransitionModel>")

    @classmethod
    def read(cls, source: Reader) -> Transitions:
        source.expect("<TransitionModel>")
        topology = Topology.read(source)
        source.expect("<Triples>")
        triples = [(source.integer(), source.integer(), source.integer()) for _ in range(source.integer())]
        source.expect("</Triples>", "<LogProbs>")
        log_probabilities = source.array()
        source.expect("</LogProbs>", "</TransitionModel>")
        if len(log_probabilities) != 1 + sum(len(topology.hmms[phone][state]) for phone, state, _ in triples):
            raise ValueError("its transitions do not fit its topology")
        return cls(topology, triples, log_probabilities)
