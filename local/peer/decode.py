"""Recognition from WAV files, and the search for Kaldi's best settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from peer.programs import Kaldi, parse_table
from peer.train import MFCC, split

TOLERANCE = 1.0  # points of WER that a narrower beam may cost


@dataclass(frozen=True)
class Search:
    beam: float = 13.0
    acoustic_scale: float = 1 / 12

    def __str__(self) -> str:
        return f"--beam={self.beam} --acoustic-scale={self.acoustic_scale} --max-active=7000"


def features(wav_scp: str) -> str:
    """A pipeline that writes deltas. Each clip is normalized alone, as in live use: the window covers all of it."""
    means = "apply-cmvn-sliding --center=true --cmn-window=100000"
    return f"{MFCC} scp:{wav_scp} ark:- | {means} ark:- ark:- | add-deltas ark:- ark:-"


def decode(kaldi: Kaldi, data: str, lang: str, exp: str, search: Search, transforms: str = "") -> dict[str, str]:
    """Best paths only, which is faster than lattices. ``transforms`` is an archive from `peer.adapt`."""
    split(kaldi, kaldi.table(f"{data}/wav.scp"), "scratch/wav.JOB.scp")
    decoder = f"gmm-decode-faster {search} {exp}/final.mdl {lang}/HCLG.fst ark:-"
    if transforms:
        options = f"--beam={search.beam} --acoustic-scale={search.acoustic_scale} --utt2spk=ark:{data}/utt2spk"
        models = f"{exp}/final.mdl 'fstconvert --fst_type=vector {lang}/HCLG.fst |'"
        decoder = f"gmm-decode-faster-regtree-mllr {options} {models} {exp}/regtree ark:- ark:{transforms}"
    return words_of(kaldi, lang, kaldi.each(f"{features('scratch/wav.JOB.scp')} | {decoder} ark,t:-"))


def words_of(kaldi: Kaldi, lang: str, printed: str) -> dict[str, str]:
    words = list(kaldi.table(f"{lang}/words.txt"))
    return {key: " ".join(words[int(n)] for n in numbers.split()) for key, numbers in parse_table(printed).items()}


def best_search(wer: Callable[[Search], float], widest: Sequence[Search]) -> Search:
    """The most accurate of ``widest``, with its beam narrowed a step at a time for as long as that costs little."""
    reference, best = min(((wer(search), search) for search in widest), key=lambda tried: tried[0])
    while best.beam > 1 and wer(narrower := Search(best.beam - 1, best.acoustic_scale)) <= reference + TOLERANCE:
        best = narrower
    return best
