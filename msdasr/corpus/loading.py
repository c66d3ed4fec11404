"""An utterance's samples: from its file, its segment of a file, or its pipe."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from msdasr.audio.samples import MAX_SECONDS, AudioError, opened, read_stretch
from msdasr.corpus.records import Utterance

MAX_PIPE_BYTES = 1 << 30


def load(utterance: Utterance, *, max_seconds: float = MAX_SECONDS) -> np.ndarray:
    """Read an utterance's clip: its file, its segment of a file, or the output of its pipe."""
    try:
        with _piped(utterance.command) if utterance.command else opened(utterance.path) as file:
            return read_stretch(file, utterance.start, utterance.end, max_seconds)
    except AudioError as error:
        raise AudioError(error.reason, f"{utterance.id} ({utterance.command or utterance.path})") from error


def try_load(utterance: Utterance, *, max_seconds: float = MAX_SECONDS) -> np.ndarray | AudioError:
    """`load`, with the error as a value, for use in a thread pool."""
    try:
        return load(utterance, max_seconds=max_seconds)
    except AudioError as error:
        return AudioError(error.reason, error.name)  # without the traceback, which holds the samples read so far


def load_each(
    utterances: Iterable[Utterance], *, max_seconds: float = MAX_SECONDS
) -> Iterator[tuple[Utterance, np.ndarray | AudioError]]:
    """Each utterance with its samples, or with the reason why it has none."""
    return ((utterance, try_load(utterance, max_seconds=max_seconds)) for utterance in utterances)


@contextmanager
def _piped(command: str) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        with subprocess.Popen(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=messages
        ) as process:
            assert process.stdout
            while chunk := process.stdout.read(1 << 20):
                output.write(chunk)
                if output.tell() > MAX_PIPE_BYTES:
                    process.kill()
                    raise AudioError(f"is over the limit of {MAX_PIPE_BYTES >> 20} MB for a pipe's output.")
        if process.returncode:
            messages.seek(0)
            said = " ".join(messages.read(300).decode(errors="replace").split())
            raise AudioError(f"ended with status {process.returncode}. Mend the command. {said}".strip())
        output.seek(0)
        yield output
