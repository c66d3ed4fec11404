"""What the benchmark's rows share: the two sides, their trained models, and scoring."""

import json
import os
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache

from msdasr.progress import log
from msdasr.scoring.wer import score
from msdasr.settings import read_settings
from msdasr.storage import write_text
from msdasr.text.arpa import read_arpa
from msdasr.text.lexicon import Lexicon
from peer import decode, lang, train
from peer.decode import Search
from peer.programs import Kaldi, parse_table
from peer.workloads import Workloads

_LEXICON = Lexicon.english()


@dataclass(frozen=True, eq=False)
class Bench:
    kaldi: Kaldi
    data: Workloads
    runs: int
    peaks: list[float] = field(default_factory=list)  # megabytes, of each msdasr process so far
    _trained: set[str] = field(default_factory=set)

    def msdasr(self, *arguments: str) -> str:
        """The standard output of a whole ``msdasr`` process."""
        command = [sys.executable, "-m", "msdasr", *arguments, "--nj", str(self.kaldi.jobs)]
        out, notes = self.kaldi.home / "msdasr.out", self.kaldi.home / "msdasr.log"
        with out.open("w") as stdout, notes.open("w") as stderr:
            process = subprocess.Popen(command, cwd=self.kaldi.home, stdout=stdout, stderr=stderr)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{notes.read_text()[-3000:]}")
        self.peaks.append(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
        return out.read_text(encoding="utf-8")

    def recognize(self, data: str, conf: str, *grammar: str) -> dict[str, str]:
        return parse_table(self.msdasr("recognize", data, "--model", f"{conf}.msdasr", *grammar))

    def train_msdasr(self, data: str, conf: str) -> None:
        self.msdasr("train", data, "-o", f"{conf}.msdasr", "--conf", conf)
        self._trained.add(conf)

    def train_kaldi(self, data: str, conf: str) -> None:
        """At the size that ``conf`` gives ours. Where every state gets as many Gaussians, no leaves merge."""
        size = read_settings(conf).model
        schedule = train.Schedule(size.gaussians, power=size.power)
        train.train(self.kaldi, data, self.training_lang(), conf, schedule, leaves=size.leaves, cluster=size.power > 0)
        self.kaldi.write(f"{conf}/complete", [])

    def need_mini(self) -> None:
        """Kaldi's model is kept between calls. Ours is trained again, so that it matches the code."""
        if not (self.kaldi.home / "mini/complete").exists():
            log.info("Training Kaldi's model, once.")
            self.train_kaldi(self.data.training(), "mini")
        if "mini" not in self._trained:
            self.train_msdasr(self.data.training(), "mini")

    def need_sat(self) -> str:
        """Kaldi's usual best GMM, at the sizes of its Mini LibriSpeech recipe. It is kept between calls."""
        self.need_mini()
        if not (self.kaldi.home / "sat/final.alimdl").exists():
            data, folder, schedule = self.data.training(), self.training_lang(), train.Schedule(15_000)
            train.train_lda(self.kaldi, data, folder, "mini", "lda", schedule, leaves=2500)
            train.train_sat(self.kaldi, data, folder, "lda", "sat", schedule, leaves=2500)
        return "sat"

    @cache  # noqa: B019 (there is one Bench)
    def training_lang(self) -> str:
        texts = self.kaldi.table(f"{self.data.training()}/text").values()
        return self.lang("train", (word for text in texts for word in text.split()))

    def lang(self, name: str, words: Iterable[str]) -> str:
        lang.prepare_lang(self.kaldi, f"lang/{name}", _LEXICON.phones, _LEXICON.lookup(words))
        return f"lang/{name}"

    def word_list_graph(self, name: str, word_list: str, exp: str) -> str:
        words = (self.kaldi.home / word_list).read_text(encoding="utf-8").split()
        folder = self.lang(name, words)
        lang.word_list_grammar(self.kaldi, folder, words)
        lang.make_graph(self.kaldi, folder, exp)
        return folder

    def ngram_graph(self, name: str, arpa: str, exp: str) -> str:
        folder = self.lang(name, (word for word in read_arpa(self.kaldi.home / arpa).words if word[0] != "<"))
        lang.ngram_grammar(self.kaldi, folder, arpa)
        lang.make_graph(self.kaldi, folder, exp)
        return folder

    def wer(self, data: str, heard: Mapping[str, str]) -> float:
        return score(self.kaldi.table(f"{data}/text"), heard).total.wer

    def tuned(self, data: str, folder: str, widest: Sequence[Search]) -> Search:
        """Kaldi's best settings for ``data`` with the mini model, which are kept with that model."""

        def wer(search: Search) -> float:
            result = self.wer(data, decode.decode(self.kaldi, data, folder, "mini", search))
            log.info(f"  Kaldi on {data} with {search}: {result:.1f}% WER")
            return result

        return Search(**self.kept(f"search-{data}-{folder}", lambda: asdict(decode.best_search(wer, widest))))

    def fingerprint(self) -> str:
        return f"{zlib.crc32((self.kaldi.home / 'mini/final.mdl').read_bytes()):08x}"

    def kept(self, name: str, compute: Callable[[], dict[str, float]]) -> dict[str, float]:
        """Figures that change only with Kaldi's mini model."""
        if not (path := self.kaldi.home / "kept" / self.fingerprint() / f"{name.replace('/', '-')}.json").exists():
            write_text(path, json.dumps(compute()))
        return json.loads(path.read_text())
