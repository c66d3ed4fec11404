"""Kaldi's usual lang directory, with five-state silence, and its grammars and decoding graphs."""

import math
from collections.abc import Mapping, Sequence

from msdasr.hmm.topology import PhoneSet
from msdasr.kaldi.lang import AFTER_WORD, BEFORE_WORD, SILENCE_ID, phone_names, write_lang
from msdasr.kaldi.transitions import LEFT_TO_RIGHT, Topology
from peer.programs import Kaldi

FIVE_STATES = ((0, 1, 2, 3), (1, 2, 3, 4), (1, 2, 3, 4), (1, 2, 3, 4), (4, 5))
ONE_SILENCE_OR_NONE = [(AFTER_WORD, BEFORE_WORD, phone, 0, math.log(2)) for phone in (0, SILENCE_ID)]


def prepare_lang(
    kaldi: Kaldi,
    lang: str,
    phones: Sequence[str],
    lexicon: Mapping[str, Sequence[Sequence[str]]],
    *,
    positions: bool = True,
) -> None:
    """Variants of a phone, by its place in the word and by a stress digit, share a tree root and are asked about."""
    inventory = PhoneSet(tuple(phones))
    names = phone_names(inventory) if positions else ["SIL", *phones]
    entries = {
        word: [tuple(p + 1 for p in inventory.encode(way)) if positions else tuple(names.index(p) + 1 for p in way)
               for way in ways]
        for word, ways in lexicon.items()
    }  # fmt: skip
    topology = Topology(dict.fromkeys(range(1, len(names) + 1), LEFT_TO_RIGHT) | {SILENCE_ID: FIVE_STATES})
    write_lang(kaldi.home / lang, names, entries, topology, ONE_SILENCE_OR_NONE)

    roots: dict[str, list[str]] = {}
    variants: dict[str, list[str]] = {"SIL": [str(SILENCE_ID)]}
    for number, name in enumerate(names, 1):
        base, _, place = name.partition("_")
        roots.setdefault(base.rstrip("012"), []).append(str(number))
        for mark in filter(None, (place, base[-1] if base[-1] in "012" else "")):
            variants.setdefault(mark, []).append(str(number))
    kaldi.write(f"{lang}/phones/sets.int", [" ".join(root) for root in roots.values()])
    kaldi.write(f"{lang}/phones/roots.int", [" ".join(["shared split", *root]) for root in roots.values()])
    kaldi.write(f"{lang}/phones/extra_questions.int", [" ".join(variants[mark]) for mark in sorted(variants)])


def word_list_grammar(kaldi: Kaldi, lang: str, words: Sequence[str]) -> None:
    kaldi.write(f"{lang}/G.txt", [*(f"0 1 {word} {word}" for word in words), "1"])
    kaldi.run(
        f"fstcompile --isymbols={lang}/words.txt --osymbols={lang}/words.txt {lang}/G.txt | fstarcsort >{lang}/G.fst"
    )


def ngram_grammar(kaldi: Kaldi, lang: str, arpa: str) -> None:
    kaldi.run(f"arpa2fst --disambig-symbol=#0 --read-symbol-table={lang}/words.txt {arpa} {lang}/G.fst")


def make_graph(kaldi: Kaldi, lang: str, exp: str, *, self_loop_scale: float = 0.1) -> None:
    """Writes HCLG.fst into ``lang``."""
    kaldi.run(f"""
        fsttablecompose {lang}/L_disambig.fst {lang}/G.fst | fstdeterminizestar --use-log=true |
            fstminimizeencoded | fstpushspecial |
            fstcomposecontext --read-disambig-syms={lang}/phones/disambig.int {lang}/ilabels |
            fstarcsort >{lang}/CLG.fst
        make-h-transducer --disambig-syms-out={lang}/marks.int {lang}/ilabels {exp}/tree {exp}/final.mdl |
            fsttablecompose - {lang}/CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols {lang}/marks.int |
            fstrmepslocal | fstminimizeencoded |
            add-self-loops --self-loop-scale={self_loop_scale} --reorder=true {exp}/final.mdl |
            fstconvert --fst_type=const >{lang}/HCLG.fst
    """)
