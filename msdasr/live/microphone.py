"""This machine's microphone, through PortAudio."""

import queue
from collections.abc import Generator
from typing import Any

import numpy as np
import soxr

from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.progress import log

SILENT_SECONDS = 3  # of nothing but zeros, which no live microphone gives
STALL_SECONDS = 5
_ELSE = "'msdasr serve' listens through a browser instead."


def microphone(device: str | None = None) -> Generator[np.ndarray]:
    """Blocks of 16 kHz samples without end. ``device`` is a number or part of a name (default: the system's)."""
    try:
        import sounddevice
    except OSError as error:
        raise MsdasrError(
            f"The microphone needs the PortAudio library. On Debian or Ubuntu, install libportaudio2. {_ELSE}"
        ) from error

    chosen = int(device) if device and device.isdecimal() else device
    blocks: queue.SimpleQueue[np.ndarray] = queue.SimpleQueue()  # fills while a phrase is being recognized

    def collect(block: np.ndarray, *_: Any) -> None:
        blocks.put(block[:, 0].copy())

    try:
        found = sounddevice.query_devices(chosen, "input")
        rate = found["default_samplerate"]
        resampler, zeros = soxr.ResampleStream(rate, RATE, 1), 0
        with sounddevice.InputStream(device=chosen, samplerate=rate, channels=1, dtype="float32", callback=collect):
            log.info(f"Listening to {found['name']}. Press Ctrl+C to stop.")
            while True:
                block = blocks.get(timeout=STALL_SECONDS)
                if zeros >= 0:
                    zeros = -1 if block.any() else zeros + len(block)
                if zeros > SILENT_SECONDS * rate:
                    log.warning("The microphone gives no sound at all. Is it muted, or is this program denied its use?")
                    zeros = -1
                yield resampler.resample_chunk(block)
    except queue.Empty as error:
        raise MsdasrError("The microphone stopped sending sound. Was it unplugged?") from error
    except (sounddevice.PortAudioError, ValueError) as error:
        names = [
            f"{item['index']} ({item['name']})" for item in sounddevice.query_devices() if item["max_input_channels"]
        ]
        remedy = f"Choose one with --device: {', '.join(names)}." if names else "This machine has none: plug one in."
        raise MsdasrError(f"The microphone could not be opened ({error}). {remedy}") from error
