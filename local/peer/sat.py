"""Using Kaldi's speaker-adapted model: fMLLR and MAP from transcribed takes, and its two-pass decoding."""

from dataclasses import dataclass, replace

from msdasr.kaldi.lang import SILENCE_ID
from peer.decode import Search, words_of
from peer.programs import Kaldi
from peer.train import ALIGN, MFCC, speech_posteriors, split, transcripts

MODEL = "sat"


@dataclass(frozen=True)
class Clips:
    """A data directory's features, as a table in ``scp``."""

    kaldi: Kaldi
    data: str
    scp: str

    @classmethod
    def of(cls, kaldi: Kaldi, data: str, means_of: str = "") -> Clips:
        """Less each speaker's cepstral mean in the directory ``means_of``; by default, less each clip's own."""
        name = f"{data}/lda-{means_of.replace('/', '-')}"
        for folder in {data, means_of or data}:
            kaldi.run(f"""
                test -f {folder}/cmvn.ark && exit
                {MFCC} scp:{folder}/wav.scp ark:{folder}/mfcc.ark
                compute-cmvn-stats --spk2utt=ark:{folder}/spk2utt ark:{folder}/mfcc.ark ark:{folder}/cmvn.ark
            """)
        means = f"--utt2spk=ark:{data}/utt2spk ark:{means_of}/cmvn.ark"
        kaldi.run(f"""
            apply-cmvn {means if means_of else f"'ark:compute-cmvn-stats ark:{data}/mfcc.ark ark:- |'"} \\
                ark:{data}/mfcc.ark ark:- | splice-feats $(cat {MODEL}/splice_opts) ark:- ark:- |
            transform-feats {MODEL}/final.mat ark:- ark,scp:{name}.ark,{name}.scp
        """)
        return cls(kaldi, data, f"{name}.scp")

    def only(self, keys: list[str]) -> Clips:
        places = self.kaldi.table(self.scp)
        self.kaldi.write(part := f"{self.scp}.part", [f"{key} {places[key]}" for key in sorted(keys)])
        return replace(self, scp=part)

    def through(self, transforms: str) -> Clips:
        self.kaldi.run(f"""
            transform-feats --utt2spk=ark:{self.data}/utt2spk ark:{transforms} scp:{self.scp} \\
                ark,scp:{self.scp}.ark,{self.scp}.scp
        """)
        return replace(self, scp=f"{self.scp}.scp")

    def compile_graphs(self, lang: str) -> None:
        texts = transcripts(self.kaldi, self.data, lang)
        self.kaldi.write(f"{self.data}/text.int", [f"{key} {text}" for key, text in texts.items()])
        self.kaldi.run(f"""
            compile-train-graphs {MODEL}/tree {MODEL}/final.mdl {lang}/L.fst ark:{self.data}/text.int \\
                ark:{self.data}/graphs.ark
        """)

    def align(self, model: str) -> str:
        """With wide beams, since the model may not fit yet."""
        self.kaldi.run(f"""
            {ALIGN} --beam=30 --retry-beam=200 {model} ark:{self.data}/graphs.ark scp:{self.scp} ark:{self.data}/ali
        """)
        return f"{self.data}/ali"

    def fmllr(self, model: str, alignments: str, form: str = "full") -> str:
        """Each speaker's transform. Kaldi leaves a speaker with too few frames as they are."""
        self.kaldi.run(f"""
            {speech_posteriors(model, alignments)} |
            gmm-est-fmllr --fmllr-update-type={form} --fmllr-min-count={500 if form == "full" else 100} \\
                --spk2utt=ark:{self.data}/spk2utt {model} scp:{self.scp} ark:- ark:{self.data}/transforms
        """)
        return f"{self.data}/transforms"

    def map(self, model: str, tau: float, adapted: str) -> str:
        """MAP on the means, in two passes. The first serves only to align the second."""
        for aligner in model, adapted:
            self.kaldi.run(f"""
                gmm-acc-stats-ali {model} scp:{self.scp} ark:{self.align(aligner)} - |
                gmm-ismooth-stats --smooth-from-model --tau={tau} {model} - - |
                gmm-est --update-flags=m --remove-low-count-gaussians=false {model} - {adapted}
            """)
        return adapted

    def decode(self, model: str, lang: str, search: Search) -> dict[str, str]:
        split(self.kaldi, self.kaldi.table(self.scp), "scratch/feats.JOB.scp")
        command = f"gmm-decode-faster {search} {model} {lang}/HCLG.fst scp:scratch/feats.JOB.scp ark,t:-"
        return words_of(self.kaldi, lang, self.kaldi.each(command))


def decode_fmllr(clips: Clips, lang: str) -> None:
    """The recipe's passes: lattices without a transform, lattices with one, and their rescoring with a second."""
    kaldi, model = clips.kaldi, f"{MODEL}/final.mdl"

    def lattices(clips: Clips, model: str, options: str) -> None:
        split(kaldi, kaldi.table(clips.scp), "scratch/feats.JOB.scp")
        kaldi.each(f"""
            gmm-latgen-faster {options} --lattice-beam=6 --acoustic-scale=0.0833 --allow-partial=true {model} \\
                {lang}/HCLG.fst scp:scratch/feats.JOB.scp ark:scratch/JOB.lat
        """)

    def transformed(clips: Clips, aligner: str) -> Clips:
        kaldi.run(f"""
            cat {kaldi.every("scratch/JOB.lat")} | lattice-to-post --acoustic-scale=0.0833 ark:- ark:- |
                weight-silence-post 0.01 {SILENCE_ID} {aligner} ark:- ark:scratch/post
            gmm-post-to-gpost {aligner} scp:{clips.scp} ark:scratch/post ark:- |
                gmm-est-fmllr-gpost --spk2utt=ark:{clips.data}/spk2utt {model} scp:{clips.scp} ark,s,cs:- \\
                    ark:scratch/transforms
        """)
        return clips.through("scratch/transforms")

    lattices(clips, f"{MODEL}/final.alimdl", "--beam=10 --max-active=2000")
    lattices(clips := transformed(clips, f"{MODEL}/final.alimdl"), model, "--beam=13 --max-active=7000")
    clips = transformed(clips, model)
    kaldi.each(f"gmm-rescore-lattice {model} ark:scratch/JOB.lat scp:{clips.scp} ark:scratch/JOB.rescored")


def best_paths(kaldi: Kaldi, lang: str, lm_weight: int, word_cost: float) -> dict[str, str]:
    """Through the lattices of `decode_fmllr`."""
    command = f"""
        lattice-scale --inv-acoustic-scale={lm_weight} ark:scratch/JOB.rescored ark:- |
        lattice-add-penalty --word-ins-penalty={word_cost} ark:- ark:- | lattice-best-path ark:- ark,t:-
    """
    return words_of(kaldi, lang, kaldi.each(command))
