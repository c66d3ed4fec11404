"""End-of-speech detection for the page, over a WebSocket."""

import math
from contextlib import suppress
from typing import Annotated

import numpy as np
import soxr
from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect, WebSocketException, status

from msdasr.audio.samples import MAX_RATE, MIN_RATE, RATE, wav_bytes
from msdasr.live.endpoint import Endpointer
from msdasr.profiles.manifest import MAX_WAIT, MIN_WAIT

MAX_MESSAGE_BYTES = 1 << 20

router = APIRouter(prefix="/api")


@router.websocket("/listen")
async def listen(
    socket: WebSocket,
    rate: Annotated[int, Query(ge=MIN_RATE, le=MAX_RATE)],
    wait: Annotated[float | None, Query(ge=MIN_WAIT, le=MAX_WAIT)] = None,
) -> None:
    """Takes mono float32 samples until the utterance ends, or until any text message. Sends the text "speech" when
    speech begins, then the utterance as a WAV file, and closes. Without ``wait``, no pause ends an utterance."""
    await socket.accept()
    resampler, endpointer = soxr.ResampleStream(rate, RATE, 1), Endpointer(wait or math.inf)
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            data, was_speaking = message.get("bytes"), endpointer.speaking
            if data is None:
                found = endpointer.feed(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
                found += endpointer.finish(keep_quiet=True)
            elif len(data) % 4:
                raise WebSocketException(status.WS_1007_INVALID_FRAME_PAYLOAD_DATA, "Send whole float32 samples.")
            else:
                found = endpointer.feed(resampler.resample_chunk(np.nan_to_num(np.frombuffer(data, "<f4")).clip(-1, 1)))
            if found:
                await socket.send_bytes(wav_bytes(found[0].samples))
            if found or data is None:
                await socket.close()
                return
            if endpointer.speaking and not was_speaking:
                await socket.send_text("speech")
