"""From WAV files to delta, LDA and speaker-adapted triphones: the schedule of Kaldi's Mini LibriSpeech recipe."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msdasr.kaldi.lang import SILENCE_ID
from msdasr.progress import progress
from peer.programs import Kaldi, parse_table

MFCC = "compute-mfcc-feats --dither=0"  # dither would only cost Kaldi time
ALIGN = "gmm-align-compiled --transition-scale=1.0 --self-loop-scale=0.1 --acoustic-scale=0.1"


@dataclass(frozen=True)
class Schedule:
    gaussians: int
    iterations: int = 35
    growing: int = 25  # the last iteration that adds Gaussians
    realign: Sequence[int] = (10, 20, 30)
    power: float = 0.25
    first_beam: int = 10


MONOPHONES = Schedule(1000, 40, 30, (*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38), first_beam=6)
TRANSFORMED = (2, 4, 6, 12)  # the iterations that estimate MLLT or fMLLR
SHORTEST = 500  # utterances for the monophones


def split(kaldi: Kaldi, table: dict[str, str], name: str) -> None:
    """Deal a table's rows to the jobs in turn, which gives each about as much work."""
    rows = [f"{key} {table[key]}" for key in sorted(table)]
    for job in range(kaldi.jobs):
        kaldi.write(name.replace("JOB", str(job)), rows[job :: kaldi.jobs])


def transcripts(kaldi: Kaldi, data: str, lang: str) -> dict[str, str]:
    numbers = kaldi.table(f"{lang}/words.txt")
    return {key: " ".join(numbers[word] for word in text.split()) for key, text in kaldi.table(f"{data}/text").items()}


def train(
    kaldi: Kaldi,
    data: str,
    lang: str,
    exp: str,
    triphones: Schedule,
    *,
    leaves: int,
    cluster: bool = True,
    monophones: Schedule = MONOPHONES,
) -> None:
    """``cluster`` merges leaves afterwards, as the recipe does; without it the tree keeps all of them."""
    shutil.rmtree(kaldi.home / exp, ignore_errors=True)
    texts = transcripts(kaldi, data, lang)
    split(kaldi, texts, f"{exp}/text.JOB")
    _features(kaldi, data, exp)
    _monophones(kaldi, lang, exp, texts, monophones)
    kaldi.each(f"""
        compile-train-graphs --read-disambig-syms={lang}/phones/disambig.int {exp}/mono/tree {exp}/mono/final.mdl \\
            {lang}/L.fst ark:{exp}/text.JOB ark:- |
        {ALIGN} --beam=10 --retry-beam=40 {exp}/mono/final.mdl ark:- scp:{exp}/feats.JOB.scp ark:{exp}/old.JOB.ali
    """)
    _triphones(kaldi, lang, exp, f"{exp}/mono/final.mdl", leaves, cluster)
    _refine(kaldi, exp, triphones, leaves)


def train_lda(kaldi: Kaldi, data: str, lang: str, deltas: str, exp: str, schedule: Schedule, *, leaves: int) -> None:
    """LDA over seven frames, and MLLT, from the alignments of the model in ``deltas``."""
    kaldi.write(f"{exp}/splice_opts", ["--left-context=3 --right-context=3"])
    spliced = f"""{_normalized(data, deltas)} | splice-feats $(cat {exp}/splice_opts) ark:- ark:-"""
    project = f"{spliced} | transform-feats {exp}/final.mat ark:- ark,scp:{exp}/feats.JOB.ark,{exp}/feats.JOB.scp"
    kaldi.each(f"""
        cp {deltas}/text.JOB {exp}; cp {deltas}/JOB.ali {exp}/old.JOB.ali
        {speech_posteriors(f"{deltas}/final.mdl", f"{exp}/old.JOB.ali")} >{exp}/JOB.post
        {spliced} | acc-lda --rand-prune=4 {deltas}/final.mdl ark:- ark:{exp}/JOB.post {exp}/JOB.acc
    """)
    kaldi.run(f"est-lda --dim=40 {exp}/final.mat {kaldi.every(f'{exp}/JOB.acc')}")
    kaldi.each(project)
    _triphones(kaldi, lang, exp, f"{deltas}/final.mdl", leaves, cluster=True)

    def mllt() -> None:
        kaldi.each(f"""
            {speech_posteriors(f"{exp}/final.mdl", f"{exp}/JOB.ali")} |
            gmm-acc-mllt --rand-prune=4 {exp}/final.mdl scp:{exp}/feats.JOB.scp ark:- {exp}/JOB.acc
        """)
        kaldi.run(f"""
            est-mllt {exp}/mllt.mat {kaldi.every(f"{exp}/JOB.acc")}
            gmm-transform-means {exp}/mllt.mat {exp}/final.mdl {exp}/final.mdl
            compose-transforms {exp}/mllt.mat {exp}/final.mat {exp}/final.mat
        """)
        kaldi.each(project)

    _refine(kaldi, exp, schedule, leaves, mllt)


def train_sat(kaldi: Kaldi, data: str, lang: str, lda: str, exp: str, schedule: Schedule, *, leaves: int) -> None:
    """Speaker-adaptive training from the model in ``lda``. ``final.alimdl`` serves a speaker who has no transform."""
    kaldi.run(f"mkdir -p {exp}; cp {lda}/splice_opts {lda}/final.mat {exp}")
    kaldi.each(f"""
        cp {lda}/text.JOB {exp}; cp {lda}/JOB.ali {exp}/old.JOB.ali
        copy-feats scp:{lda}/feats.JOB.scp ark,scp:{exp}/feats.JOB.ark,{exp}/feats.JOB.scp
    """)

    def fmllr(model: str = f"{exp}/final.mdl", alignments: str = f"{exp}/JOB.ali") -> None:
        """A further transform of each speaker's stored features."""
        kaldi.run(f"""
            cat {kaldi.every(alignments)} | {speech_posteriors(model, "-")} >{exp}/post
            gmm-est-fmllr --spk2utt=ark:{data}/spk2utt {model} "scp:cat {kaldi.every(f"{exp}/feats.JOB.scp")} |" \\
                ark:{exp}/post ark:{exp}/transforms
        """)
        kaldi.each(f"""
            transform-feats --utt2spk=ark:{data}/utt2spk ark:{exp}/transforms scp:{exp}/feats.JOB.scp ark:{exp}/new.JOB
            copy-feats ark:{exp}/new.JOB ark,scp:{exp}/feats.JOB.ark,{exp}/feats.JOB.scp
        """)

    fmllr(f"{lda}/final.mdl", f"{exp}/old.JOB.ali")
    _triphones(kaldi, lang, exp, f"{lda}/final.mdl", leaves, cluster=True)
    _refine(kaldi, exp, schedule, leaves, fmllr)
    kaldi.each(f"""
        ali-to-post ark:{exp}/JOB.ali ark:- |
        gmm-acc-stats-twofeats {exp}/final.mdl scp:{exp}/feats.JOB.scp scp:{lda}/feats.JOB.scp ark:- {exp}/JOB.acc
    """)
    kaldi.run(f"""
        gmm-est --remove-low-count-gaussians=false {exp}/final.mdl \\
            "gmm-sum-accs - {kaldi.every(f"{exp}/JOB.acc")} |" {exp}/final.alimdl
    """)


def speech_posteriors(model: str, alignments: str) -> str:
    return f"ali-to-post ark:{alignments} ark:- | weight-silence-post 0 {SILENCE_ID} {model} ark:- ark:-"


def _normalized(data: str, exp: str) -> str:
    return f"apply-cmvn --utt2spk=ark:{data}/utt2spk scp:{exp}/cmvn.scp scp:{exp}/mfcc.JOB.scp ark:-"


def _features(kaldi: Kaldi, data: str, exp: str) -> None:
    """The recipe adds deltas anew in every pass. Storing them once is faster, so Kaldi gets that."""
    split(kaldi, kaldi.table(f"{data}/wav.scp"), f"{exp}/wav.JOB.scp")
    kaldi.each(f"{MFCC} scp:{exp}/wav.JOB.scp ark,scp:{exp}/mfcc.JOB.ark,{exp}/mfcc.JOB.scp")
    kaldi.run(f"""
        sort {kaldi.every(f"{exp}/mfcc.JOB.scp")} >{exp}/mfcc.scp
        compute-cmvn-stats --spk2utt=ark:{data}/spk2utt scp:{exp}/mfcc.scp ark,scp:{exp}/cmvn.ark,{exp}/cmvn.scp
    """)
    kaldi.each(f"{_normalized(data, exp)} | add-deltas ark:- ark,scp:{exp}/feats.JOB.ark,{exp}/feats.JOB.scp")


def _monophones(kaldi: Kaldi, lang: str, parent: str, texts: dict[str, str], schedule: Schedule) -> None:
    exp, lengths = f"{parent}/mono", parse_table(kaldi.run(f"feat-to-len scp:{parent}/mfcc.scp ark,t:-"))
    places = parse_table(kaldi.run(f"cat {kaldi.every(f'{parent}/feats.JOB.scp')}"))
    shortest = sorted(lengths, key=lambda key: int(lengths[key]))[:SHORTEST]
    split(kaldi, {key: places[key] for key in shortest}, f"{exp}/feats.JOB.scp")
    split(kaldi, {key: texts[key] for key in shortest}, f"{exp}/text.JOB")
    kaldi.run(f"""
        gmm-init-mono --shared-phones={lang}/phones/sets.int --train-feats="scp:head -10 {exp}/feats.0.scp |" \\
            {lang}/topo 39 {exp}/final.mdl {exp}/tree
    """)
    _compile_graphs(kaldi, lang, exp)
    kaldi.each(f"align-equal-compiled ark:{exp}/JOB.fsts scp:{exp}/feats.JOB.scp ark:{exp}/JOB.ali")
    _update(kaldi, exp, "--min-gaussian-occupancy=3")
    _refine(kaldi, exp, schedule, model_size(kaldi, exp)[1])


def _triphones(kaldi: Kaldi, lang: str, exp: str, old_model: str, leaves: int, cluster: bool) -> None:
    kaldi.each(f"""
        acc-tree-stats --ci-phones={SILENCE_ID} {old_model} scp:{exp}/feats.JOB.scp ark:{exp}/old.JOB.ali {exp}/JOB.acc
    """)
    kaldi.run(f"""
        sum-tree-stats {exp}/tree.acc {kaldi.every(f"{exp}/JOB.acc")}
        cluster-phones {exp}/tree.acc {lang}/phones/sets.int {exp}/questions.int
        cat {lang}/phones/extra_questions.int >>{exp}/questions.int
        compile-questions {lang}/topo {exp}/questions.int {exp}/questions.qst
        build-tree --max-leaves={leaves} --cluster-thresh={-1 if cluster else 0} {exp}/tree.acc \\
            {lang}/phones/roots.int {exp}/questions.qst {lang}/topo {exp}/tree
        gmm-init-model --write-occs={exp}/occs {exp}/tree {exp}/tree.acc {lang}/topo {exp}/final.mdl
        gmm-mixup --mix-up={leaves} {exp}/final.mdl {exp}/occs {exp}/final.mdl
    """)
    kaldi.each(f"convert-ali {old_model} {exp}/final.mdl {exp}/tree ark:{exp}/old.JOB.ali ark:{exp}/JOB.ali")
    _compile_graphs(kaldi, lang, exp)


def _compile_graphs(kaldi: Kaldi, lang: str, exp: str) -> None:
    kaldi.each(f"""
        compile-train-graphs --read-disambig-syms={lang}/phones/disambig.int {exp}/tree {exp}/final.mdl \\
            {lang}/L.fst ark:{exp}/text.JOB ark:{exp}/JOB.fsts
    """)


def _refine(
    kaldi: Kaldi, exp: str, schedule: Schedule, first: int, transform: Callable[[], None] | None = None
) -> None:
    for iteration in progress(range(1, schedule.iterations), f"Kaldi: {exp}"):
        if iteration in schedule.realign:
            beam = schedule.first_beam if iteration == 1 else 10
            kaldi.each(f"""
                {ALIGN} --beam={beam} --retry-beam=40 {exp}/final.mdl ark:{exp}/JOB.fsts scp:{exp}/feats.JOB.scp \\
                    ark:{exp}/JOB.ali
            """)
        if transform and iteration in TRANSFORMED:
            transform()
        size = first + (schedule.gaussians - first) * min(iteration - 1, schedule.growing) // schedule.growing
        _update(kaldi, exp, f"--mix-up={size} --power={schedule.power}")


def _update(kaldi: Kaldi, exp: str, options: str) -> None:
    kaldi.each(f"gmm-acc-stats-ali {exp}/final.mdl scp:{exp}/feats.JOB.scp ark:{exp}/JOB.ali {exp}/JOB.acc")
    kaldi.run(f"""
        gmm-est {options} --write-occs={exp}/final.occs {exp}/final.mdl \\
            "gmm-sum-accs - {kaldi.every(f"{exp}/JOB.acc")} |" {exp}/final.mdl
    """)


def model_size(kaldi: Kaldi, exp: str) -> tuple[int, int]:
    """Pdfs and Gaussians."""
    facts = dict(line.rsplit(" ", 1) for line in kaldi.run(f"gmm-info {exp}/final.mdl").splitlines())
    return int(facts["number of pdfs"]), int(facts["number of gaussians"])
