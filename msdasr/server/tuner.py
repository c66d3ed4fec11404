"""Tuning in the background. It runs in a process of its own at the lowest priority, so that answers stay quick and its
memory is given back. This module is also that process: it prints its progress, and ends when its input does."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from msdasr.errors import MsdasrError
from msdasr.parallel import cores
from msdasr.profiles import tuning
from msdasr.profiles.profile import Profile

PAUSE = 60.0  # seconds after the last change, since a person who is teaching will soon add more
NICENESS = 19

_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class TuningState:
    state: Literal["off", "waiting", "running", "done"]
    progress: float
    detail: str


class Tuner:
    def __init__(self, profile: Profile, ended: Callable[[], object]) -> None:
        self._profile, self._ended = profile, ended
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._revision = -1  # of the profile, when the timer was set
        self._child: subprocess.Popen[str] | None = None
        self._share: float | None = None  # of the run that is under way
        self._failure = "", ""  # the voice that tuning failed on, and why

    @property
    def state(self) -> TuningState:
        manifest = self._profile.manifest
        if (share := self._share) is not None:
            return TuningState("running", share, "Tuning to your voice. You can go on speaking meanwhile.")
        if reason := tuning.obstacle(self._profile.base.unadapted):
            return TuningState("off", 0.0, reason)
        if self._failure[0] == manifest.voice:
            return TuningState("off", 0.0, self._failure[1])
        more = tuning.takes_until_due(manifest)
        later = f"Tuning starts after {more} more recording{'s' * (more > 1)}."
        if not manifest.tunes_itself:
            later = "Tuning starts only when you ask for it."
        elif not more:
            return TuningState("waiting", 0.0, "Tuning starts a minute after your last recording.")
        if manifest.tuning and manifest.adapter:
            return TuningState("done", 1.0, f"Tuned on {len(manifest.tuning.labels)} recordings. {later}")
        tried = "Tuning did not help yet, so the voice is as it was. " * bool(manifest.tuning_tried and more)
        return TuningState("waiting", 0.0, tried + later)

    @property
    def is_running(self) -> bool:
        return self._share is not None

    def consider(self) -> None:
        """Start after a pause, if tuning is due. So a run that was killed starts again once its profile is opened."""
        manifest = self._profile.manifest
        if manifest.tunes_itself and self.state.state == "waiting" and not tuning.takes_until_due(manifest):
            with self._lock:
                if self._revision != manifest.revision:
                    self._revision = manifest.revision
                    self._set_timer(threading.Timer(PAUSE, self._start_if_due))
        elif not manifest.tunes_itself:
            with self._lock:
                self._set_timer(None)

    def start(self) -> None:
        if reason := tuning.obstacle(self._profile.base.unadapted):
            raise MsdasrError(reason)
        with self._lock:
            self._set_timer(None)
            if self._share is None:
                self._share = 0.0
                threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            self._set_timer(None)
            self._revision, self._share, child = -1, None, self._child
        if child:
            child.kill()
            child.wait()

    def _set_timer(self, timer: threading.Timer | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = timer
        if timer:
            timer.daemon = True
            timer.start()

    def _start_if_due(self) -> None:
        with suppress(MsdasrError, OSError):
            if not tuning.takes_until_due(self._profile.manifest):
                self.start()

    def _run(self) -> None:
        with suppress(MsdasrError, OSError), _one_at_a_time:
            try:
                self._supervise()
            finally:
                self._share = self._child = None
            self._ended()

    def _supervise(self) -> None:
        voice, reason = self._profile.manifest.voice, "Tuning stopped. 'msdasr adapt -o PROFILE --tune' shows why."
        with self._lock:
            if self._share is None:
                return
            self._child = child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, self._profile.folder, str(NICENESS)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # its notes name words
                encoding="utf-8",
                creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
            )
        with child:
            for line in child.stdout or ():
                report = json.loads(line)
                with self._lock:
                    if isinstance(report, str):
                        reason = report
                    elif self._share is not None:
                        self._share = report
            if child.wait() and self._share is not None:
                self._failure = voice, reason


def main() -> int:
    if hasattr(os, "nice"):
        os.nice(int(sys.argv[2]))

    def end_with_server() -> None:
        os.read(0, 1)
        os._exit(1)

    def report(value: float | str) -> None:
        print(json.dumps(value), flush=True)

    threading.Thread(target=end_with_server, daemon=True).start()
    try:
        # The last tenth is for enrolling on the tuned network.
        Profile(sys.argv[1]).tune(jobs=max(cores() - 1, 1), progress=lambda share: report(round(0.9 * float(share), 3)))
    except (MsdasrError, OSError) as error:
        report(str(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
