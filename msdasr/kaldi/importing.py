"""A delta or LDA+MLLT model that Kaldi trained, as one of ours."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from msdasr.errors import MsdasrError
from msdasr.features.front_end import FrontEnd
from msdasr.hmm.topology import POSITIONS, STATES, PhoneSet
from msdasr.kaldi.event_map import read_tree
from msdasr.kaldi.folding import KaldiModel, fold
from msdasr.kaldi.front_end import from_affine, read_projection, read_use_energy
from msdasr.kaldi.mdl import read_mdl
from msdasr.kaldi.transitions import Topology
from msdasr.problems import InputError, Problem, listing
from msdasr.progress import log
from msdasr.recognition.model import Model
from msdasr.recognition.scorers.hmm import HmmScorer
from msdasr.settings import Settings
from msdasr.text.files import read_keyed
from msdasr.text.lexicon import load_lexicon
from msdasr.text.phones import ARPABET

_SILENCES = ("SIL", "SP")  # the first of these that a model has is its optional silence
_NOISES = ("SPN", "NSN")
_USUALLY_UNSTRESSED = ("AH", "ER", "IH")
_MIN_COVERAGE = 0.9  # of the lexicon's phones; the nearest phone stands in for each of the rest


def import_model(
    folder: Path,
    mfcc_config: Path,
    settings: Settings,
    *,
    phone_table: Path | None = None,
    transform: np.ndarray | None = None,
) -> Model:
    """``settings`` has the lexicon, and how the model will adapt and decode. ``transform`` is an fMLLR matrix."""
    mdl = folder / "final.mdl"
    if transform is None and (folder / "final.alimdl").exists():
        mdl = folder / "final.alimdl"
        log.info(f"This model expects speaker transforms, so its speaker-independent form is read: {mdl}.")
    transitions, gmms = read_mdl(mdl)
    source, projection = KaldiModel(read_tree(folder / "tree"), transitions, gmms), read_projection(folder)
    if transform is not None:
        projection = projection.then(*from_affine(transform, len(projection.offset), "The speaker's matrix"))
    if len(projection.offset) != gmms.dim:
        raise MsdasrError(
            f"{mdl} takes {gmms.dim} values a frame, and the folder's features give {len(projection.offset)}."
            " Add its final.mat and splice_opts. Models with pitch features cannot be imported."
        )
    phones, variants = _phones(phone_table or folder / "phones.txt", transitions.topology)
    lexicon = load_lexicon(settings.lexicon)
    spoken = {phone for phone in lexicon.phones if phone.upper() not in (*_SILENCES, *_NOISES)}
    if len(missing := sorted(spoken - set(phones.names))) > (1 - _MIN_COVERAGE) * len(spoken):
        raise MsdasrError(f"The model lacks the phones {listing(missing)}. Give the lexicon that it was trained with.")
    try:
        acoustic = fold(source, phones, variants)
    except LookupError as error:
        raise MsdasrError(f"{folder / 'tree'} does not belong to {mdl} ({error}). Take both from one run.") from error
    front_end = FrontEnd(use_energy=read_use_energy(mfcc_config), mean_over="clip", mean_share=1.0, floor_db=0.0)
    stream = tuple(scorer for scorer in settings.scorers if (scorer.stream or scorer.name) == settings.scorers[0].name)
    hmm = HmmScorer(stream[0], front_end, projection, acoustic, settings.speaker, settings.decoding)
    return Model.of(replace(settings, front_end=front_end, scorers=stream), lexicon.restricted(phones.names), [hmm])


def _phones(path: Path, topology: Topology) -> tuple[PhoneSet, list[list[int]]]:
    """Our phone set, and Kaldi's phones for each member. Noise phones are left out."""
    names = _symbol_table(path)
    if {number for number, name in names.items() if number and name[0] != "#"} != topology.hmms.keys():
        raise InputError(
            Problem(str(path), "does not list the model's phones. Give the table that it was trained with.")
        )
    places = {phone: _without_position(names[phone]) for phone in sorted(topology.hmms)}
    silence = next((p for name in _SILENCES for p in places if names[p].upper() == name), min(places))
    speech = {
        phone: (base, place)
        for phone, (base, place) in places.items()
        if base != places[silence][0] and base.upper() not in _NOISES and len(topology.hmms[phone]) == STATES
    }
    if not speech:
        raise MsdasrError(f"None of the phones in {path} has {STATES} states. Train with Kaldi's usual topology.")
    stressed = all(base.rstrip("012") in ARPABET for base, _ in speech.values())  # lexicons then lose their stress
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for phone, (base, place) in speech.items():
        name = base.rstrip("012") if stressed else base
        usual = base == name + ("0" if name in _USUALLY_UNSTRESSED else "1")
        found[name][place].insert(0 if usual else len(speech), phone)
    bases = tuple(sorted(found))
    variants = [found[base].get(place) or next(iter(found[base].values())) for base in bases for place in POSITIONS]
    return PhoneSet(bases), [[silence], *variants]


def _without_position(name: str) -> tuple[str, str]:
    base, _, place = name.rpartition("_")
    return (base, place) if base and place in POSITIONS else (name, "")


def _symbol_table(path: Path) -> dict[int, str]:
    problems: list[Problem] = []
    entries = read_keyed(path, problems)
    problems += [
        Problem(entry.where, "should be a phone and its number, as in Kaldi's phones.txt.")
        for entry in entries.values()
        if not (entry.value.isdecimal() and len(entry.value) < 10)
    ]
    if problems:
        raise InputError(*problems)
    return {int(entry.value): name for name, entry in entries.items()}
