"""MLLR with four leaves, Kaldi's most accurate adaptation on the words task."""

from msdasr.kaldi.lang import SILENCE_ID
from peer.decode import features
from peer.programs import Kaldi
from peer.train import ALIGN, transcripts

TRANSFORMS = "scratch/mllr.ark"


def make_regression_tree(kaldi: Kaldi, exp: str) -> None:
    kaldi.run(f"""
        gmm-make-regtree --max-leaves=4 --sil-phones={SILENCE_ID} --state-occs={exp}/final.occs \\
            {exp}/final.mdl {exp}/regtree
    """)


def prepare(kaldi: Kaldi, data: str, lang: str) -> None:
    (kaldi.home / "scratch").mkdir(exist_ok=True)
    kaldi.write(f"{data}/text.int", [f"{key} {text}" for key, text in transcripts(kaldi, data, lang).items()])


def adapt(kaldi: Kaldi, data: str, lang: str, exp: str) -> None:
    """From WAV files to TRANSFORMS, on one core."""
    for command in _steps(data, lang, exp):
        kaldi.run(command)


def load_only(kaldi: Kaldi, lang: str, exp: str) -> None:
    """The same programs on no clips: they start, load their models, and end with a complaint."""
    for name in "wav.scp", "text.int", "spk2utt":
        kaldi.write(f"scratch/nothing/{name}", [])
    for command in _steps("scratch/nothing", lang, exp):
        kaldi.run(command, check=False)


def _steps(data: str, lang: str, exp: str) -> list[str]:
    model = f"{exp}/final.mdl"
    return [
        f"{features(f'{data}/wav.scp')} >scratch/feats.ark",
        f"compile-train-graphs {exp}/tree {model} {lang}/L.fst ark:{data}/text.int ark:scratch/graphs.ark",
        f"{ALIGN} --beam=10 --retry-beam=40 {model} ark:scratch/graphs.ark ark:scratch/feats.ark ark:scratch/ali.ark",
        "ali-to-post ark:scratch/ali.ark ark:scratch/post.ark",
        f"gmm-est-regtree-mllr --spk2utt=ark:{data}/spk2utt {model} ark:scratch/feats.ark ark:scratch/post.ark"
        f" {exp}/regtree ark:{TRANSFORMS}",
    ]
