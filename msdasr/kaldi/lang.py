"""A lang directory: symbol tables, the lexicon as text and as transducers, and the topology."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from msdasr.hmm.grammars import SILENCE_WEIGHT
from msdasr.hmm.topology import POSITIONS, PhoneSet
from msdasr.kaldi.fst import Arc, write_fst
from msdasr.kaldi.transitions import Topology
from msdasr.storage import write_text

Entries = Mapping[str, Sequence[tuple[int, ...]]]  # each word's pronunciations, in Kaldi's numbers for phones

UNKNOWN = "<unk>"
SILENCE_ID = 1
AFTER_WORD, BEFORE_WORD = 0, 1  # states of the lexicon transducer; the arcs between them say how silence may fall
ANY_SILENCE: tuple[Arc, ...] = (
    (AFTER_WORD, AFTER_WORD, SILENCE_ID, 0, -SILENCE_WEIGHT),
    (AFTER_WORD, BEFORE_WORD, 0, 0, 0.0),
)


def phone_names(phones: PhoneSet) -> list[str]:
    """In our order. Kaldi keeps 0 for no phone, so its number for each is ours plus one."""
    return ["SIL", *(f"{name}_{place}" for name in phones.names for place in POSITIONS)]


def write_lang(
    folder: Path, phones: Sequence[str], entries: Entries, topology: Topology, pauses: Sequence[Arc] = ANY_SILENCE
) -> None:
    """``phones`` starts with silence, which is also how UNKNOWN sounds."""
    entries = {UNKNOWN: [(SILENCE_ID,)]} | {word: entries[word] for word in sorted(entries) if word != UNKNOWN}
    plain = [(number, way) for number, ways in enumerate(entries.values(), 1) for way in ways]
    first_mark, word_mark = len(phones) + 1, len(entries) + 1
    marked = _disambiguated(plain, first_mark)
    marks = range(first_mark, max(way[-1] for _, way in marked) + 1)
    write_fst(folder / "L.fst", [*pauses, *_word_arcs(plain)], BEFORE_WORD)
    backoff = BEFORE_WORD, BEFORE_WORD, first_mark, word_mark, 0.0
    write_fst(folder / "L_disambig.fst", [*pauses, backoff, *_word_arcs(marked)], BEFORE_WORD)

    lexicon = (" ".join([word, *(phones[p - 1] for p in way)]) for word, ways in entries.items() for way in ways)
    files: dict[str, Iterable[object]] = {
        "phones.txt": _symbols([*phones, *(f"#{mark - first_mark}" for mark in marks)]),
        "words.txt": _symbols([*entries, "#0", "<s>", "</s>"]),
        "lexicon.txt": lexicon,
        "topo": [topology.text()],
        "oov.txt": [UNKNOWN],
        "oov.int": [1],
        "phones/disambig.int": marks,
        **{f"phones/{name}.csl": [SILENCE_ID] for name in ("silence", "optional_silence", "context_indep")},
    }
    for name, lines in files.items():
        write_text(folder / name, "".join(f"{line}\n" for line in lines))


def _symbols(names: Sequence[str]) -> list[str]:
    return [f"{name} {number}" for number, name in enumerate(["<eps>", *names])]


def _disambiguated(plain: list[tuple[int, tuple[int, ...]]], first_mark: int) -> list[tuple[int, tuple[int, ...]]]:
    """A mark follows each pronunciation that is also another, or the start of one, so that L∘G can be determinized."""
    uses = Counter([(SILENCE_ID,), *(way for _, way in plain)])
    ordered, seen = sorted(uses), Counter[tuple[int, ...]]()
    prefixes = {way for way, after in pairwise(ordered) if after[: len(way)] == way}
    marked = []
    for word, way in plain:
        seen[way] += 1
        marked.append((word, (*way, first_mark + seen[way]) if uses[way] > 1 or way in prefixes else way))
    return marked


def _word_arcs(ways: list[tuple[int, tuple[int, ...]]]) -> list[Arc]:
    arcs: list[Arc] = []
    newest = BEFORE_WORD
    for word, way in ways:
        state = BEFORE_WORD
        for phone in way[:-1]:
            newest += 1
            arcs.append((state, newest, phone, word, 0.0))
            state, word = newest, 0
        arcs.append((state, AFTER_WORD, way[-1], word, 0.0))
    return arcs
