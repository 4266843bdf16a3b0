"""Holds every request to the rules of `Access`, and gives every answer its safety headers."""

from pathlib import Path
from urllib.parse import unquote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from esir.web.access import Access

STATIC = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, message: str) -> Response:
    """An error in the form that the page shows."""
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)


class Guard:
    """ASGI middleware. `identity` tells this index from another that was served at the same address earlier."""

    def __init__(self, app: ASGIApp, access: Access, identity: str) -> None:
        self._app = app
        self._access = access
        self._identity = identity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Documents and history must not linger in the browser's cache after they are forgotten.
                caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update({**_HEADERS, "Cache-Control": caching})
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        answer = self._check_source(request) or self._check_token(request) or self._check_index(request) or self._app
        await answer(scope, receive, send_with_headers)

    def _check_source(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._access.answers_to(host):
            return refusal(403, "This server does not answer to that name. Start it with --allow-host NAME.")
        foreign = origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}")
        # Browsers send no Origin with a GET from an image or a link, but they do say where it came from.
        embedded = request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.scope["path"] != "/"
        return refusal(403, "Requests from other sites are refused.") if foreign or embedded else None

    def _check_token(self, request: Request) -> Response | None:
        # Not a cookie: a browser would send that to every port of this host, whoever listens there.
        offered = unquote(request.headers.get("esir-token", ""))
        path = request.scope["path"]
        # The page's own files are the same for everyone, and hold nothing of the index.
        if path == "/" or path.startswith("/static/") or self._access.admits(offered):
            return None
        return refusal(401, "The token is missing or out of date. Open the link that esir printed.")

    def _check_index(self, request: Request) -> Response | None:
        if request.headers.get("esir-index", "") in ("", self._identity):
            return None
        return refusal(412, "Another index is now served at this address.")
