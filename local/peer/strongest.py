"""Rows for accuracy alone, with Kaldi's LDA, MLLT and SAT model. Its settings are chosen on the test clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from msdasr.progress import log
from msdasr.scoring.wer import score
from peer import sat
from peer.bench import Bench
from peer.rows import WORD_SEARCH, Cases
from peer.sat import Clips

SIZES = (0, 10, 100)
TUNING_STEP = 4  # TORGO's settings are chosen on every fourth test clip
UNIVERSAL_TAU = 20


def sentences(bench: Bench) -> Cases:
    """Held-out LibriSpeech readers, with one language model. Both sides adapt to each reader's own clips."""
    data, arpa, model = bench.data.held_out(), bench.data.trigrams(), bench.need_sat()

    def kaldi() -> dict[str, float]:
        folder = bench.ngram_graph(f"{model}-trigrams", arpa, model)
        sat.decode_fmllr(Clips.of(bench.kaldi, data, data), folder)
        tried = product(range(9, 19), (0.0, 0.5, 1.0))
        wer, *best = min((bench.wer(data, sat.best_paths(bench.kaldi, folder, *its)), *its) for its in tried)
        return {"wer": wer, "settings": f"LM weight {best[0]}, word penalty {best[1]}"}

    yield "Kaldi's SAT, held-out sentences", bench.kept("sat-sentences", kaldi)
    bench.msdasr("train", bench.data.training(), "-o", "default.msdasr")
    for name, options in ("by speaker", ()), ("each clip alone", ("--alone",)):
        heard = bench.recognize(data, "default", "--lm", arpa, *options)
        yield f"msdasr's default, held-out sentences, {name}", {"wer": bench.wer(data, heard)}


@dataclass(frozen=True)
class Recipe:
    means: str  # "clip", or "speaker": those of the enrollment
    fmllr: str  # "full" or "diag"; "none" stays with the model that needs no transform
    tau: float = 10


def torgo(bench: Bench) -> Cases:
    """The words and commands tasks, from a universal model of the other dysarthric speakers."""
    speakers, data, model = bench.data.speakers, bench.data, bench.need_sat()
    words = bench.word_list_graph("sat-words", data.vocabulary(), model)
    tasks = {
        f"words, N = {n}": [(data.enrollment(s, n) if n else "", data.words(s), words) for s in speakers] for n in SIZES
    }
    takes = [(data.command_takes("enroll", s), data.command_takes("test", s)) for s in speakers]
    tasks["commands"] = [
        (enroll, test, bench.word_list_graph(f"sat-{speaker}", data.word_list(enroll), model))
        for speaker, (enroll, test) in zip(speakers, takes, strict=True)
    ]
    for name, sittings in tasks.items():
        yield f"Kaldi's SAT, {name}", bench.kept(f"sat-{name}", lambda own=sittings: _tuned(bench, own))


def _tuned(bench: Bench, sittings: Sequence[tuple[str, str, str]]) -> dict[str, float | str]:
    @cache
    def wer(recipe: Recipe, step: int = TUNING_STEP) -> float:
        said, heard = {}, {}
        for speaker, (enroll, test, graph) in zip(bench.data.speakers, sittings, strict=True):
            said |= (own := dict([*bench.kaldi.table(f"{test}/text").items()][::step]))
            clips = Clips.of(bench.kaldi, test, enroll if recipe.means == "speaker" else "").only([*own])
            model, transforms = _enrolled(bench, speaker, enroll, recipe)
            heard |= (clips.through(transforms) if transforms else clips).decode(model, graph, WORD_SEARCH)
        log.info(f"  {recipe}, every {step}: {(result := score(said, heard).total.wer):.1f}% WER")
        return result

    best = Recipe("clip", "none")
    if sittings[0][0]:
        best = min((Recipe(*its) for its in product(("clip", "speaker"), ("none", "diag", "full"))), key=wer)
        best = min((Recipe(best.means, best.fmllr, tau) for tau in (10, 3, 30)), key=wer)
    return {"wer": wer(best, 1), "settings": str(best)}


def _enrolled(bench: Bench, speaker: str, enroll: str, recipe: Recipe) -> tuple[str, str]:
    """The speaker's model, and their transform if they have one."""
    plain, canonical = _universal(bench, speaker, recipe.means)
    if not enroll:
        return plain, ""
    takes = _transcribed(bench, enroll, recipe.means)
    if recipe.fmllr == "none":
        return takes.map(plain, recipe.tau, "scratch/speaker.mdl"), ""
    model = canonical if recipe.fmllr == "full" else plain
    transforms = _transforms(takes, plain, model, recipe.fmllr)
    return takes.through(transforms).map(model, recipe.tau, "scratch/speaker.mdl"), transforms


@cache
def _universal(bench: Bench, left_out: str, means: str) -> tuple[str, str]:
    """For plain features, and for those through a speaker's transform."""
    plain, transformed = _others(bench, means)
    keys = [key for key, speaker in bench.kaldi.table(f"{plain.data}/utt2spk").items() if speaker != left_out]
    return tuple(
        clips.only(keys).map(f"{sat.MODEL}/final.{kind}", UNIVERSAL_TAU, f"scratch/{left_out}-{means}.{kind}")
        for clips, kind in ((plain, "alimdl"), (transformed, "mdl"))
    )


@cache
def _others(bench: Bench, means: str) -> tuple[Clips, Clips]:
    clips = _transcribed(bench, bench.data.dysarthric_words(), means)
    return clips, clips.through(_transforms(clips, f"{sat.MODEL}/final.alimdl", f"{sat.MODEL}/final.mdl", "full"))


def _transforms(clips: Clips, aligner: str, model: str, form: str) -> str:
    first = clips.fmllr(model, clips.align(aligner), form)
    return clips.fmllr(model, clips.through(first).align(model), form)


@cache
def _transcribed(bench: Bench, data: str, means: str) -> Clips:
    clips = Clips.of(bench.kaldi, data, data if means == "speaker" else "")
    texts = bench.kaldi.table(f"{data}/text").values()
    clips.compile_graphs(bench.lang("takes", (word for text in texts for word in text.split())))
    return clips
