"""What routes ask for. Audio travels as a request's whole body, in any format that the package reads."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, Query, Request
from fastapi.concurrency import run_in_threadpool

from msdasr.audio.samples import read_audio
from msdasr.live.endpoint import MAX_SECONDS
from msdasr.profiles.profile import Profile
from msdasr.server.served import Served
from msdasr.server.store import Store
from msdasr.server.views import ProfileView


async def _store(request: Request) -> Store:
    return request.app.state.store


TheStore = Annotated[Store, Depends(_store)]


def _served(profile: str, store: TheStore) -> Served:
    return store.open(profile)


TheServed = Annotated[Served, Depends(_served)]


async def _profile(served: TheServed) -> Profile:
    return served.profile


TheProfile = Annotated[Profile, Depends(_profile)]


async def _viewer(
    latest: Annotated[int | None, Query(ge=0, description="List only this many of the newest recordings.")] = None,
) -> Callable[..., ProfileView]:
    return partial(ProfileView.of, latest=latest)


View = Annotated[Callable[..., ProfileView], Depends(_viewer)]


async def _samples(request: Request) -> np.ndarray:
    return await run_in_threadpool(read_audio, await request.body(), max_seconds=MAX_SECONDS)


Samples = Annotated[np.ndarray, Depends(_samples)]


def body_of(media_type: str) -> dict[str, Any]:
    """Describes a raw body to OpenAPI."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": {"format": "binary"}}}}}


audio_body = body_of("audio/*")
