"""esir's own way to a server: HTTP and TLS on kept-alive connections."""

import json
import os
import selectors
import socket
import ssl
import weakref
from collections import defaultdict
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote

import orjson

from esir.backends.cluster.address import Address
from esir.backends.cluster.errands import run_errand
from esir.backends.cluster.wires import JSON, NDJSON, NoReply, Reply
from esir.errors import InputError

_CONNECT_SECONDS = 5
_READ_SECONDS = 120
# One system call, where the default selector takes four. Windows has only `select`.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class HttpWire:
    """Kept-alive connections to one address. Redirects are not followed, so credentials go nowhere else.

    A feedback round is a few tiny requests, and `http.client` takes under half the CPU of urllib3 for each.
    """

    def __init__(self, address: Address) -> None:
        self.url, self.secrets = address.url, address.secrets
        self._address = address
        self._prefix = quote(address.prefix, safe="/%:@!$&'()*+,;=", errors="replace")
        self._tls = _tls_context() if address.scheme == "https" else None
        self._timeout = _read_seconds()
        common = {"Accept": JSON, "User-Agent": "esir"}
        if address.authorization:
            common["Authorization"] = address.authorization
        self._headers = {mimetype: common | {"Content-Type": mimetype} for mimetype in (JSON, NDJSON)}
        # By process, since a forked child that used its parent's sockets would read the parent's answers.
        self._idle: defaultdict[int, list[HTTPConnection]] = defaultdict(list)
        weakref.finalize(self, _close_all, self._idle)

    def send(self, method: str, target: str, data: bytes | None, mimetype: str, timeout: float | None) -> Reply:
        seconds = timeout or self._timeout
        link = self._kept() or self._connect()
        try:
            link.sock.settimeout(seconds)
            # A server may refuse a large request and hang up before all of it is sent. Its answer says why.
            with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
                link.request(method, self._prefix + target, data, self._headers[mimetype])
            run_errand()
            response = link.getresponse()
            body = response.read()
        except BaseException as error:
            link.close()
            if isinstance(error, TimeoutError):
                raise NoReply(f"it timed out after {seconds:g} seconds. ESIR_TIMEOUT sets the wait") from None
            if isinstance(error, (OSError, HTTPException)):
                hint = "" if self._tls else ". If the server expects TLS, use https://"
                raise NoReply(f"the connection was closed{hint}", passing=True) from None
            raise
        if link.sock is None or response.status == 413:
            link.close()
        else:
            self._idle[os.getpid()].append(link)
        pause = response.getheader("Retry-After", "") if response.status >= 400 else ""
        return Reply(response.status, _parse(body), float(pause) if pause.isdecimal() else 0)

    def close(self) -> None:
        _close_all(self._idle)

    def _kept(self) -> HTTPConnection | None:
        """An idle connection. One with something to read has been closed by the server."""
        idle = self._idle[os.getpid()]
        with suppress(IndexError):
            while link := idle.pop():
                with _Selector() as selector:
                    selector.register(link.sock, selectors.EVENT_READ)
                    if not selector.select(0):
                        return link
                link.close()
        return None

    def _connect(self) -> HTTPConnection:
        host, port = self._address.host, self._address.port
        try:
            if self._tls is None:
                link = HTTPConnection(host, port or 80, timeout=_CONNECT_SECONDS)
            else:
                link = HTTPSConnection(host, port or 443, timeout=_CONNECT_SECONDS, context=self._tls)
            link.connect()
        except (OSError, UnicodeError, HTTPException) as error:
            raise _not_connected(error) from None
        return link


def _parse(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # The engines keep half of a surrogate pair if a document came with one, and only `json` reads that.
        with suppress(ValueError):
            return json.loads(data)
        return None


def _tls_context() -> ssl.SSLContext:
    bundle = os.path.expanduser(os.environ.get("ESIR_CA_CERTS", "")) or None  # noqa: PTH111
    try:
        context = ssl.create_default_context(cafile=bundle)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"ESIR_CA_CERTS names {bundle!r:.200}, which cannot be used: {cause}.") from None
    if bundle is None:
        # Some Python builds see none of the system's authorities.
        import certifi

        context.load_verify_locations(certifi.where())
    else:
        # Python 3.13 made this strict, and the authority that Elasticsearch generates for itself does not pass.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _read_seconds() -> float:
    text = os.environ.get("ESIR_TIMEOUT") or str(_READ_SECONDS)
    with suppress(ValueError):
        if 0 < (seconds := float(text)) <= 86_400:
            return seconds
    raise InputError(f"ESIR_TIMEOUT must be a number of seconds above 0 and up to 86400, not {text!r:.40}.")


def _not_connected(error: Exception) -> NoReply:
    if isinstance(error, ssl.SSLCertVerificationError):
        return NoReply(f"its certificate is not trusted ({error.verify_message}). ESIR_CA_CERTS names a private CA")
    if isinstance(error, ssl.SSLError):
        return NoReply(f"TLS failed ({error.reason}). If the server has no TLS, use http://", passing=True)
    if isinstance(error, TimeoutError):
        return NoReply(f"no connection within {_CONNECT_SECONDS} seconds")
    if isinstance(error, socket.gaierror) or not isinstance(error, OSError):
        return NoReply("the host's name is unknown", passing=True)
    return NoReply(f"{(error.strerror or 'no connection').lower()}. Is the server running?", passing=True)


def _close_all(idle: dict[int, list[HTTPConnection]]) -> None:
    for link in idle.pop(os.getpid(), ()):
        link.close()
