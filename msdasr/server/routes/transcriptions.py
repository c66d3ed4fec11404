"""OpenAI's transcription API, so that existing dictation programs can use a profile as their model."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import JSONResponse, PlainTextResponse

from msdasr.api import MAX_DICTATION_SECONDS, Recognizer
from msdasr.audio.samples import RATE, read_audio
from msdasr.errors import MsdasrError
from msdasr.live.endpoint import utterances
from msdasr.profiles.changes import NotFoundError
from msdasr.server.dependencies import TheStore

WHOLE_SECONDS = 30  # subtitles of a longer recording are cut at pauses
USUAL_MODEL = "whisper-1"  # which some programs do not let their user change

router = APIRouter(prefix="/v1")


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    log_probability: float


@router.get("/models")
def list_models(store: TheStore) -> dict[str, Any]:
    def created(date: str) -> int:
        return int(datetime.fromisoformat(date).timestamp()) if date else 0

    models = [
        {"id": key, "object": "model", "created": created(manifest.created), "owned_by": "msdasr"}
        for key, manifest in store.manifests().items()
    ]
    return {"object": "list", "data": models}


@router.post("/audio/transcriptions")
def transcribe(
    store: TheStore,
    file: UploadFile,
    model: Annotated[str, Form(description="A profile's id or name.")],
    response_format: Annotated[Literal["json", "text", "verbose_json", "srt", "vtt"], Form()] = "json",
    language: Annotated[str, Form()] = "en",
    stream: Annotated[bool, Form()] = False,
    granularities: Annotated[list[str] | None, Form(alias="timestamp_granularities[]")] = None,
) -> Response:
    """``prompt`` and ``temperature`` are accepted, and have no effect."""
    if language.lower().replace("_", "-").partition("-")[0] not in ("en", "english", "auto"):
        raise MsdasrError("Only English can be dictated. Set the language to 'en'.")
    if "word" in (granularities or ()):
        raise MsdasrError("Words have no timestamps. Ask for those of segments.")
    ids = store.ids()
    try:
        served = store.open(ids[0] if model == USUAL_MODEL and len(ids) == 1 else store.find(model))
    except MsdasrError as error:
        raise NotFoundError(str(error)) from error
    recognizer, samples = served.dictation, read_audio(file.file.read(), max_seconds=MAX_DICTATION_SECONDS)
    if response_format in ("srt", "vtt"):
        subtitles = _subtitles(_cues(recognizer, samples, served.profile.manifest.wait), response_format)
        return PlainTextResponse(subtitles)
    if response_format == "verbose_json":
        return JSONResponse(_verbose(_cues(recognizer, samples, served.profile.manifest.wait), len(samples) / RATE))
    text = recognizer.recognize(samples, alternatives=0).text
    if stream:
        events = {"type": "transcript.text.delta", "delta": text}, {"type": "transcript.text.done", "text": text}
        return Response("".join(f"data: {json.dumps(event)}\n\n" for event in events), media_type="text/event-stream")
    return PlainTextResponse(f"{text}\n") if response_format == "text" else JSONResponse({"text": text})


def _cues(recognizer: Recognizer, samples: np.ndarray, wait: float) -> list[Cue]:
    whole = len(samples) <= WHOLE_SECONDS * RATE
    pieces = [(0.0, samples)] if whole else [(part.start, part.samples) for part in utterances([samples], wait)]
    heard = ((start, len(piece) / RATE, recognizer.recognize(piece, alternatives=0)) for start, piece in pieces)
    return [
        Cue(start, start + seconds, result.text, float(np.log([w.confidence + 1e-9 for w in result.words]).mean()))
        for start, seconds, result in heard
        if result.text
    ]


def _verbose(cues: Sequence[Cue], seconds: float) -> dict[str, Any]:
    unused = {"seek": 0, "tokens": [], "temperature": 0.0, "compression_ratio": 1.0, "no_speech_prob": 0.0}
    segments = [
        {"id": at, "start": cue.start, "end": cue.end, "text": cue.text, "avg_logprob": cue.log_probability} | unused
        for at, cue in enumerate(cues)
    ]
    text = " ".join(cue.text for cue in cues)
    return {"task": "transcribe", "language": "english", "duration": seconds, "text": text, "segments": segments}


def _subtitles(cues: Sequence[Cue], form: str) -> str:
    def clock(seconds: float) -> str:
        minutes, ms = divmod(round(1000 * seconds), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{ms // 1000:02}{',' if form == 'srt' else '.'}{ms % 1000:03}"

    blocks = [f"{at}\n{clock(cue.start)} --> {clock(cue.end)}\n{cue.text}\n\n" for at, cue in enumerate(cues, 1)]
    return "".join(["WEBVTT\n\n"] * (form == "vtt") + blocks)
