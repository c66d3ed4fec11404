"""Open the ports and run."""

import asyncio
import logging
import secrets
import socket
import ssl
import webbrowser
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from msdasr.api import Recognizer
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.progress import log
from msdasr.server.app import create_app
from msdasr.server.assistant import start_wyoming
from msdasr.server.guard import LOOPBACK
from msdasr.server.listening import MAX_MESSAGE_BYTES
from msdasr.server.shelf import Shelf
from msdasr.storage import atomic
from msdasr.text import espeak


@dataclass(frozen=True)
class Wyoming:
    profile: str  # an id or a name
    host: str
    port: int


def serve(
    shelf: Shelf, host: str, port: int, *, cert: Path | None, key: Path | None, wyoming: Wyoming | None, browser: bool
) -> None:
    """Run until interrupted. With a certificate the server speaks HTTPS and asks for its token."""
    machine = socket.gethostname()
    if host not in LOOPBACK and cert is None:
        raise MsdasrError(
            "Other devices need HTTPS, without which their browsers give no microphone. Pass --cert and --key. To make"
            " them: openssl req -x509 -newkey rsa:2048 -nodes -days 800 -subj /CN=msdasr -keyout key.pem -out cert.pem"
            f" -addext extendedKeyUsage=serverAuth -addext subjectAltName=DNS:{machine},DNS:{machine}.local"
        )
    token = _token(shelf.folder) if cert else None
    hosts = (*LOOPBACK, host, machine, f"{machine}.local") if token else LOOPBACK
    config = uvicorn.Config(
        create_app(shelf, hosts=hosts, token=token),
        ssl_certfile=cert,
        ssl_keyfile=key,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        log_level=logging.WARNING,
        access_log=False,  # addresses hold phrases
        proxy_headers=False,
        timeout_graceful_shutdown=3,
    )
    try:
        config.load()
    except (ssl.SSLError, FileNotFoundError) as error:
        raise MsdasrError(f"{cert} and {key} are not a certificate and its key in PEM form ({error}).") from error
    assistant = wyoming and Wyoming(_find(shelf, wyoming.profile), wyoming.host, wyoming.port)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise MsdasrError(f"Cannot listen on {host} port {port} ({error.strerror}). Try another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this

    log.info("Getting the model ready.")
    Recognizer(shelf.model).recognize(espeak.speak("hello"))  # any download or compiling happens here, in view
    shown = machine if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = (
        f"{'https' if cert else 'http'}://{shown}:{listener.getsockname()[1]}/{f'?token={token}' if token else ''}"
    )

    async def run() -> None:
        if assistant:
            server = await start_wyoming(shelf, assistant.profile, assistant.host, assistant.port)
            where = f"{assistant.host} port {server.sockets[0].getsockname()[1]}"
            log.warning(f"Wyoming is on {where}. It has no password: all who can reach it can use it.")
        log.info(f"Profiles are kept in {shelf.folder}. Press Ctrl+C to stop.")
        print(f"Open {address}", flush=True)
        if browser:
            asyncio.get_running_loop().run_in_executor(None, webbrowser.open, address)
        await uvicorn.Server(config).serve([listener])

    asyncio.run(run())


def _token(folder: Path) -> str:
    """Kept from one run to the next, so that a tablet's bookmark goes on working."""
    path = folder / ".token"
    if not path.exists():
        with atomic(path) as scratch:
            scratch.touch(0o600)
            scratch.write_text(secrets.token_urlsafe(18))
    token = path.read_text().strip()
    if len(token) < 16:
        raise MsdasrError(f"The token in {path} is too short. Delete that file, and a new one is made.")
    return token


def _find(shelf: Shelf, wanted: str) -> str:
    names = shelf.names()
    found = [wanted] if wanted in names else [key for key, name in names.items() if name == wanted]
    if not names:
        raise MsdasrError(f"{shelf.folder} holds no profile yet. Start without --wyoming, and make one in the page.")
    if len(found) != 1:
        raise UnknownChoiceError("profile", wanted, names)
    return found[0]
