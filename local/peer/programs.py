"""Runs Kaldi's programs."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Kaldi:
    """Commands run in ``home``, and name their files relative to it, so that no path needs quoting."""

    programs: Path
    home: Path
    jobs: int = 2

    def run(self, command: str, *, check: bool = True) -> str:
        """The standard output of a shell pipeline."""
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        environment = os.environ | threads | {"PATH": f"{self.programs}:{os.environ['PATH']}", "LC_ALL": "C"}
        shell = ["bash", "-o", "pipefail", "-ec", command]
        done = subprocess.run(shell, cwd=self.home, env=environment, capture_output=True, text=True, errors="replace")
        if check and done.returncode:
            raise RuntimeError(f"{command}\nended with status {done.returncode}:\n{done.stderr[-3000:]}")
        return done.stdout

    def each(self, command: str) -> str:
        """Run the pipeline once for each job, all at once, with the job's number in place of JOB."""
        with ThreadPoolExecutor(self.jobs) as pool:
            return "".join(pool.map(self.run, (command.replace("JOB", str(job)) for job in range(self.jobs))))

    def every(self, name: str) -> str:
        """The name for each job."""
        return " ".join(name.replace("JOB", str(job)) for job in range(self.jobs))

    def write(self, name: str, lines: list[str]) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def table(self, name: str) -> dict[str, str]:
        return parse_table((self.home / name).read_text(encoding="utf-8"))


def parse_table(text: str) -> dict[str, str]:
    return {key: value.strip() for key, _, value in (line.partition(" ") for line in text.splitlines())}
