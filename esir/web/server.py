"""Runs the page until it is interrupted."""

import html
import os
import socket
import sys
import webbrowser
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from esir.errors import EsirError, InputError, require_extra
from esir.web.access import Access

if TYPE_CHECKING:
    from esir.index import Index

DEFAULT_PORT = 8765
_IDLE_SECONDS = 300  # longer than reading a record takes, so that the next key press finds its connection open
_LAST_REQUESTS_SECONDS = 5


def serve(
    index: "Index",
    *,
    review: str | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    allow_hosts: Sequence[str] = (),
    open_browser: bool = False,
    recall: float = 0.95,
    confidence: float = 0.95,
    reviewer: str = "",
) -> None:
    """Serve the page for an index, print its link on standard error, and return on Ctrl-C.

    The page opens on the saved `review`, if one is named. With no `port` it takes 8765, or a free one when that is
    busy. `allow_hosts` are further names by which people reach this machine. A token is always demanded:
    `ESIR_WEB_TOKEN`, or else a new one that the link carries. The stopping advice aims for `recall` with this
    `confidence`. `reviewer` is the name that the page offers for screening.
    """
    require_extra("fastapi", "web")
    uvicorn = require_extra("uvicorn", "web")
    with listen(host, port) as listener, ExitStack() as cleanup:
        from esir.review.stopping import StoppingRule
        from esir.web.app import create_app

        address, bound_port = listener.getsockname()[:2]
        access = Access.of(host, address, bound_port, allow_hosts, os.environ.get("ESIR_WEB_TOKEN"))
        config = uvicorn.Config(
            create_app(index, access, review, StoppingRule(recall, confidence), reviewer),
            log_level="warning",
            access_log=False,  # addresses hold queries and the token
            proxy_headers=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
        )
        with suppress(KeyboardInterrupt):
            print(access.announcement(), file=sys.stderr, flush=True)
            if open_browser:
                folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="esir-")))
                # A browser that runs in the terminal returns only when it is closed.
                Thread(target=webbrowser.open, args=[_forwarding_file(folder, access)], daemon=True).start()
            uvicorn.Server(config).run(sockets=[listener])


def _forwarding_file(folder: Path, access: Access) -> str:
    """The address of a private file that leads to the page. Other accounts can read a browser's command line."""
    link = html.escape(f"{access.link.partition('?')[0]}?{urlencode({'token': access.token})}")
    path = folder / "open.html"
    path.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={link}"><a href="{link}">Open esir</a>')
    return path.as_uri()


def listen(host: str, port: int | None) -> socket.socket:
    """A listening socket. Binding it here turns a busy port into one line, where uvicorn would log and exit."""
    if not host.strip():
        raise InputError("the host is blank. Use 127.0.0.1 for this machine alone, or 0.0.0.0 for the network.")
    if port is None:
        with suppress(EsirError):
            return listen(host, DEFAULT_PORT)
        return listen(host, 0)
    if not 0 <= port <= 65535:
        raise InputError(f"the port must be from 0 to 65535, not {port}.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise EsirError(f"cannot listen on {host!r}, port {port}: {cause}. Choose another --port or --host.") from error
    # asyncio sets this only on sockets that it made itself. Without it, every answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
