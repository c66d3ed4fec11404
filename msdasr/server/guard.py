"""Who may talk to the server: its own page, and programs that use its name and its token."""

import ipaddress
import secrets
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_COOKIE, _COOKIE_SECONDS = "msdasr", 400 * 24 * 3600  # as long as browsers allow
_LOCKED = Path(__file__).with_name("locked.html")
_LOCKED_POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Another site could point its own name at this machine, so the Host must be one of ``hosts`` or an address in
    numbers. The token is needed on loopback too, which every account on the computer can reach."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], token: str) -> None:
        self._app, self._hosts, self._token = app, {host.lower() for host in hosts}, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer is not None and scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await (answer or self._app)(scope, receive, send_with_headers)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """What to say in place of the application, if anything."""
        headers, path, secure = request.headers, request.scope["path"], request.scope["scheme"] in ("https", "wss")
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return error_response(path, 400, "This server does not go by that name. Use the address that it printed.")
        origin = f"{'https' if secure else 'http'}://{host}"
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if from_elsewhere or headers.get("origin", origin).lower() != origin:
            return error_response(path, 403, "Pages from other sites may not use this server.")
        if path == "/" and self._is_token(request.query_params.get("token", "").rpartition("token=")[2].strip()):
            welcome = RedirectResponse("/", 303)  # takes the token out of the address bar
            name = f"{_COOKIE}-{request.url.port or ''}"  # a browser keeps one set of cookies for all ports
            welcome.set_cookie(name, self._token, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")
            return welcome
        cookies = (value for name, value in request.cookies.items() if name.startswith(_COOKIE))
        if any(map(self._is_token, (*cookies, headers.get("authorization", "").removeprefix("Bearer ")))):
            return None
        if not path.startswith(("/api/", "/v1/")):
            return HTMLResponse(_LOCKED.read_bytes(), 401, {"Content-Security-Policy": _LOCKED_POLICY})
        return error_response(path, 401, "This server needs its token. Open the whole address that it printed.")

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or ipaddress.ip_address(name) is not None
        except ValueError:
            return False

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), self._token.encode())


def error_response(path: str, status: int, detail: str) -> Response:
    """Under /v1, in the form that OpenAI's clients expect."""
    detail = detail.encode(errors="replace").decode()
    if not path.startswith("/v1/"):
        return JSONResponse({"detail": detail}, status)
    error = {"message": detail, "type": "invalid_request_error" if status < 500 else "server_error"}
    return JSONResponse({"error": error | {"param": None, "code": None}}, 400 if status == 422 else status)
