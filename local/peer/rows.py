"""The benchmark's rows. Each yields cases: a name, and for each side its times and WER."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.recognition.enrollment import Take, enroll
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from peer import adapt
from peer.bench import Bench
from peer.decode import Search, decode
from peer.timing import interleave
from peer.train import model_size

Cases = Iterator[tuple[str, dict[str, Any]]]

WORD_SEARCH = Search(20.0, 0.1)
SENTENCE_SEARCHES = [Search(round(170 / weight), 1 / weight) for weight in (12, 15, 18)]
TUNING_STEP = 5  # Kaldi's settings for sentences are chosen on every fifth held-out clip


def train_mini(bench: Bench) -> Cases:
    yield "train conf/mini", _train(bench, bench.data.training(), "mini")


def train_paper(bench: Bench) -> Cases:
    yield "train conf/paper, augmented", _train(bench, bench.data.augmented(), "paper")


def _train(bench: Bench, data: str, conf: str) -> dict[str, Any]:
    commands = bench.data.commands()
    word_list = bench.data.word_list(commands)
    bench.training_lang()
    bench.msdasr("train", bench.data.sample(data, 40), "-o", "warm.msdasr", "--conf", conf)  # compiles the kernels
    sides = interleave(
        bench.runs, {"kaldi": partial(bench.train_kaldi, data, conf), "msdasr": partial(bench.train_msdasr, data, conf)}
    )
    gmms = Model.load(bench.kaldi.home / f"{conf}.msdasr").hmm.acoustic.gmms
    sides["msdasr"] |= {"peak_mb": round(max(bench.peaks[-bench.runs :])), "size": (gmms.num_pdfs, len(gmms.weights))}
    sides["msdasr"]["wer"] = bench.wer(commands, bench.recognize(commands, conf, "--words", word_list))
    heard = decode(bench.kaldi, commands, bench.word_list_graph("commands", word_list, conf), conf, WORD_SEARCH)
    sides["kaldi"] |= {"size": model_size(bench.kaldi, conf), "wer": bench.wer(commands, heard)}
    return sides


def scale(bench: Bench) -> Cases:
    """Ours alone: conf/mini on 5.3 hours and on ten times as much."""
    for times in 1, 10:
        train = partial(bench.msdasr, "train", bench.data.multiplied(times), "-o", "scale.msdasr", "--conf", "mini")
        figures = interleave(bench.runs, {"msdasr": train})["msdasr"]
        yield f"train conf/mini on {times} × LibriSpeech", figures | {"peak_mb": max(bench.peaks[-bench.runs :])}


def words(bench: Bench) -> Cases:
    bench.need_mini()
    data, vocabulary = bench.data.words(), bench.data.vocabulary()
    folder = bench.word_list_graph("words", vocabulary, "mini")
    yield "decode words", _decode(bench, data, folder, bench.tuned(data, folder, [WORD_SEARCH]), "--words", vocabulary)


def sentences(bench: Bench) -> Cases:
    bench.need_mini()
    yield from _sentences(bench, bench.data.trigrams(), [bench.data.held_out(), bench.data.torgo_sentences()])


def sentences_20k(bench: Bench) -> Cases:
    bench.need_mini()
    yield from _sentences(bench, bench.data.large_trigrams(), [bench.data.held_out()])


def _sentences(bench: Bench, arpa: str, tests: Sequence[str]) -> Cases:
    name = arpa.removeprefix("data/").removesuffix(".arpa")
    graph_name = f"{name}-{bench.fingerprint()}"

    def compile_graph() -> dict[str, float]:
        start = time.perf_counter()
        bench.ngram_graph(graph_name, arpa, "mini")
        return {"untimed_graph_seconds": round(time.perf_counter() - start, 1)}

    graph = bench.kept(f"graph-{name}", compile_graph)
    # Not tuned on TORGO: WER passes 100% there without adaptation, so a beam that finds nothing would win.
    search = bench.tuned(bench.data.sample(tests[0], TUNING_STEP), f"lang/{graph_name}", SENTENCE_SEARCHES)
    for data in tests:
        sides = _decode(bench, data, f"lang/{graph_name}", search, "--lm", arpa)
        sides["kaldi"] |= graph
        yield f"decode {data.removeprefix('data/')}, {name}", sides


def _decode(bench: Bench, data: str, folder: str, search: Search, *grammar: str) -> dict[str, Any]:
    """Kaldi's graph is ready before its clock starts. Ours is compiled within our time."""
    heard: dict[str, dict[str, str]] = {}
    bench.recognize(bench.data.sample(data, 100), "mini", *grammar)  # compiles the kernels
    sides = interleave(
        bench.runs,
        {
            "kaldi": lambda: heard.update(kaldi=decode(bench.kaldi, data, folder, "mini", search)),
            "msdasr": lambda: heard.update(msdasr=bench.recognize(data, "mini", *grammar)),
        },
    )
    for name, side in sides.items():
        side["wer"] = bench.wer(data, heard[name])
    sides["kaldi"] |= {"beam": search.beam, "acoustic_scale": round(search.acoustic_scale, 4)}
    sides["msdasr"]["peak_mb"] = round(bench.peaks[-1])
    return sides


def adapt_speakers(bench: Bench) -> Cases:
    bench.need_mini()
    adapt.make_regression_tree(bench.kaldi, "mini")
    graph = bench.word_list_graph("words", bench.data.vocabulary(), "mini")
    for count in 10, 100:
        yield f"adapt on {count} words", _adapt(bench, count, graph)


def _adapt(bench: Bench, count: int, graph: str) -> dict[str, Any]:
    """Seconds for one speaker on one core, from WAV files, without the time that either side takes to load."""
    from threadpoolctl import threadpool_limits

    kaldi, speakers = bench.kaldi, bench.data.speakers
    model = Model.load(kaldi.home / "mini.msdasr")
    folders = [bench.data.enrollment(speaker, count) for speaker in speakers]
    clips = [read_corpus(kaldi.home / folder) for folder in folders]
    words = bench.lang("enroll", (word for own in clips for clip in own for word in clip.words))
    for folder in folders:
        adapt.prepare(kaldi, folder, words)

    def ours() -> list[Model]:
        return [enroll(model, [Take(c.id, c.text, model.analyse(load(c))) for c in own]).model for own in clips]

    def kaldi_wer() -> dict[str, float]:
        heard = {}
        for speaker, folder in zip(speakers, folders, strict=True):
            adapt.adapt(kaldi, folder, words, "mini")
            heard |= decode(kaldi, bench.data.words(speaker), graph, "mini", WORD_SEARCH, adapt.TRANSFORMS)
        return {"wer": bench.wer(bench.data.words(), heard)}

    with threadpool_limits(1):
        adapted = ours()
        sides = interleave(
            max(bench.runs, 5),  # each run is short
            {
                "kaldi": lambda: [adapt.adapt(kaldi, folder, words, "mini") for folder in folders],
                "loading": lambda: [adapt.load_only(kaldi, words, "mini") for _ in folders],
                "msdasr": ours,
            },
        )
        phrases, heard = (kaldi.home / bench.data.vocabulary()).read_text(encoding="utf-8").split(), {}
        for speaker, own in zip(speakers, adapted, strict=True):
            decoder, tests = PhraseDecoder(own, phrases), read_corpus(kaldi.home / bench.data.words(speaker))
            heard |= {clip.id: decoder.decode(own.analyse(load(clip)), alternatives=0).text for clip in tests}

    for side in sides.values():
        side |= {kind: side[kind] / len(speakers) for kind in ("seconds", "cpu")}
        side["runs"] = [seconds / len(speakers) for seconds in side["runs"]]
    loading = sides.pop("loading")
    sides["kaldi"] |= {kind: sides["kaldi"][kind] - loading[kind] for kind in ("seconds", "cpu")}
    sides["kaldi"] |= {"untimed_load_seconds": round(loading["seconds"], 3), **bench.kept(f"mllr-{count}", kaldi_wer)}
    sides["msdasr"]["wer"] = bench.wer(bench.data.words(), heard)
    return sides
