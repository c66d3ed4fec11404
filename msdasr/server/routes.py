"""The HTTP API. Audio travels as a request's whole body, in any format that the package reads."""

import io
import tempfile
from collections.abc import Iterator
from typing import IO, Annotated
from urllib.parse import quote

import numpy as np
from fastapi import APIRouter, BackgroundTasks, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, StreamingResponse

from msdasr.audio.samples import read_audio, write_wav
from msdasr.live.endpoint import MAX_SECONDS
from msdasr.profiles import archive
from msdasr.profiles.inputs import EVERYDAY, as_phrase, as_phrases
from msdasr.profiles.prompts import FIRST, choose_prompts
from msdasr.recognition.result import Result
from msdasr.server import views
from msdasr.server.shelf import NotFoundError, Shelf, Voice
from msdasr.text import espeak

SPEAKING_RATE = 145  # words a minute; slower than usual, to be clear

router = APIRouter(prefix="/api")


def _shelf(request: Request) -> Shelf:
    return request.app.state.shelf


TheShelf = Annotated[Shelf, Depends(_shelf)]


def _voice(profile: str, shelf: TheShelf) -> Voice:
    return shelf.voice(profile)


TheVoice = Annotated[Voice, Depends(_voice)]


def _prepared_voice(voice: TheVoice, afterwards: BackgroundTasks) -> Voice:
    afterwards.add_task(voice.prepare)
    return voice


PreparedVoice = Annotated[Voice, Depends(_prepared_voice)]


def _recording(recording: str, voice: TheVoice) -> str:
    if all(item.id != recording for item in voice.profile.recordings):
        raise NotFoundError("There is no such recording. It may have been deleted.")
    return recording


TheRecording = Annotated[str, Depends(_recording)]


async def _samples(request: Request) -> np.ndarray:
    return await run_in_threadpool(read_audio, await request.body(), max_seconds=MAX_SECONDS)


Samples = Annotated[np.ndarray, Depends(_samples)]


def _body(media_type: str) -> dict:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": {"format": "binary"}}}}}


def wav_bytes(samples: np.ndarray) -> bytes:
    wav = io.BytesIO()
    write_wav(wav, samples)
    return wav.getvalue()


@router.get("/profiles")
def list_profiles(shelf: TheShelf) -> list[views.Named]:
    return [views.Named(id=key, name=name) for key, name in shelf.names().items()]


@router.post("/profiles", status_code=201)
def create_profile(given: views.NewProfile, shelf: TheShelf) -> views.ProfileView:
    return views.ProfileView.of(shelf.create(given.name))


@router.post("/import", status_code=201, max_body_size=archive.MAX_BYTES, openapi_extra=_body("application/zip"))
async def import_profile(request: Request, shelf: TheShelf) -> views.ProfileView:
    """Always as a new profile."""
    with tempfile.TemporaryFile(dir=shelf.folder) as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.flush()
        return views.ProfileView.of(await run_in_threadpool(shelf.restore, file))


@router.get("/profiles/{profile}")
def read_profile(voice: PreparedVoice) -> views.ProfileView:
    return views.ProfileView.of(voice.profile)


@router.patch("/profiles/{profile}")
def configure_profile(given: views.ProfileChanges, voice: TheVoice) -> views.ProfileView:
    voice.profile.configure(name=given.name, wait=given.wait)
    return views.ProfileView.of(voice.profile)


@router.delete("/profiles/{profile}", status_code=204)
def delete_profile(profile: str, shelf: TheShelf) -> None:
    """With every recording."""
    shelf.delete(profile)


@router.get("/profiles/{profile}/export")
def export_profile(voice: TheVoice) -> StreamingResponse:
    def chunks(file: IO[bytes]) -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(1 << 20), b"")

    file = tempfile.SpooledTemporaryFile(64 << 20, dir=str(voice.profile.folder))  # noqa: SIM115 (chunks closes it)
    archive.write_archive(voice.profile, file)
    name = quote(f"{voice.profile.manifest.name}.zip", safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}", "Content-Length": str(file.tell())}
    return StreamingResponse(chunks(file), headers=headers, media_type="application/zip")


@router.post("/profiles/{profile}/rebuild")
def rebuild_profile(voice: PreparedVoice, shelf: TheShelf) -> views.ProfileView:
    """Learn the recordings again, on the model that the server was started with."""
    voice.profile.rebuild(shelf.model)
    return views.ProfileView.of(voice.profile)


@router.post("/profiles/{profile}/phrases")
def add_phrases(given: views.PhraseList, voice: PreparedVoice) -> views.ProfileView:
    voice.profile.add_phrases(given.phrases)
    return views.ProfileView.of(voice.profile)


@router.delete("/profiles/{profile}/phrases")
def remove_phrase(text: str, voice: PreparedVoice) -> views.ProfileView:
    """Its recordings stay."""
    voice.profile.remove_phrases([text])
    return views.ProfileView.of(voice.profile)


@router.get("/profiles/{profile}/prompts")
def list_prompts(voice: TheVoice, count: Annotated[int, Query(ge=1, le=100)] = FIRST) -> list[str]:
    """The phrases to record next, best first."""
    manifest = voice.profile.manifest
    recorded = [item.text for item in manifest.recordings]
    chosen = choose_prompts(list(manifest.phrases), voice.profile.model.lexicon, count, recorded)
    return [manifest.phrases[text] for text in chosen]


@router.get("/profiles/{profile}/review")
def review_profile(voice: TheVoice) -> views.ReviewView:
    """Phrases that sound the same, that are one sound apart, and that need another take."""
    return views.ReviewView.of(voice.review(), voice.profile.manifest)


@router.post("/profiles/{profile}/recordings", status_code=201, openapi_extra=_body("audio/*"))
def add_recording(text: str, voice: PreparedVoice, samples: Samples) -> views.RecordingView:
    """The answer comes once the recording is safe on disk. The same audio sent again only changes its text."""
    return views.RecordingView.of(voice.profile.learn(text, samples), voice.profile.manifest)


@router.get("/profiles/{profile}/recordings/{recording}")
def read_recording(voice: TheVoice, key: TheRecording) -> FileResponse:
    return FileResponse(voice.profile.audio_path(key), media_type="audio/wav")


@router.delete("/profiles/{profile}/recordings/{recording}", status_code=204)
def delete_recording(voice: PreparedVoice, key: TheRecording) -> None:
    """With all that was learned from it."""
    voice.profile.forget(key)


@router.post("/profiles/{profile}/recognize", openapi_extra=_body("audio/*"))
def recognize(
    voice: TheVoice, samples: Samples, reject: bool = True, alternatives: Annotated[int, Query(ge=1, le=50)] = 5
) -> Result:
    """The audio is not kept."""
    return voice.recognizer.recognize(samples, reject=reject, alternatives=alternatives)


@router.get("/everyday")
def everyday_phrases() -> list[str]:
    return list(as_phrases(EVERYDAY).values())


@router.post("/speech", response_class=Response)
def say(given: views.Text) -> Response:
    """The text as a WAV file, spoken by eSpeak NG."""
    samples = espeak.speak(as_phrase(given.text)[1], rate=SPEAKING_RATE)
    return Response(wav_bytes(samples), media_type="audio/wav")
