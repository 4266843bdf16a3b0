"""The way to a server that is named by a URL."""

import json
import os
import ssl
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, Self
from urllib.parse import quote

import orjson
import urllib3
from urllib3 import exceptions

from esir.backends.cluster.address import Address
from esir.backends.cluster.wires import JSON, NoReply, Reply
from esir.errors import InputError

_CONNECT_SECONDS = 5
_READ_SECONDS = 120
_KEPT_CONNECTIONS = 64
_OWN_HEADERS = {"accept": JSON, "user-agent": "esir"}
HOP_BY_HOP = {"host", "connection", "keep-alive", "transfer-encoding", "te", "trailer", "upgrade", "expect"}
"""The headers that describe one connection, and are never passed on."""


class UrlWire:
    """Requests over urllib3's pool. Redirects are not followed, so credentials go nowhere else."""

    def __init__(self, address: Address) -> None:
        self.url, self.secrets = address.url, address.secrets
        self._secure = address.scheme == "https"
        self._prefix = quote(address.prefix, safe="/%:@!$&'()*+,;=", errors="replace")
        self._timeout = _read_seconds()
        self._headers = _OWN_HEADERS | ({"authorization": address.authorization} if address.authorization else {})
        tls = {"ssl_context": tls_context()} if self._secure else {}
        self._new_pool = partial(urllib3.connection_from_url, self.url, maxsize=_KEPT_CONNECTIONS, retries=False, **tls)
        # One pool a process: a forked child that used its parent's sockets would read the parent's answers.
        self._pools: dict[int, urllib3.HTTPConnectionPool] = {}
        self._owns_pools = True

    def with_headers(self, headers: Mapping[str, str]) -> Self:
        """A wire over the same pool that sends these headers, and none of this one's credentials."""
        given = {name.lower(): value for name, value in headers.items()}
        wire = copy(self)
        wire._headers = _OWN_HEADERS | {name: value for name, value in given.items() if identifies_caller(name)}
        wire.secrets = (given.get("authorization", "").rpartition(" ")[2],)
        wire._owns_pools = False
        return wire

    def send(self, method: str, target: str, data: bytes | None, mimetype: str, timeout: float | None) -> Reply:
        seconds = timeout or self._timeout
        try:
            pool = self._pools.get(os.getpid()) or self._pools.setdefault(os.getpid(), self._new_pool())
            response = pool.urlopen(
                method,
                self._prefix + target,
                data,
                self._headers | {"content-type": mimetype},
                redirect=False,
                assert_same_host=False,
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=seconds),
            )
        except exceptions.HTTPError as error:
            raise self._no_reply(error, seconds) from None
        pause = response.headers.get("Retry-After", "")
        return Reply(response.status, _parse(response.data), float(pause) if pause.isdecimal() else 0)

    def close(self) -> None:
        if self._owns_pools and (pool := self._pools.pop(os.getpid(), None)):
            pool.close()

    def _no_reply(self, error: Exception, seconds: float) -> NoReply:
        match error:
            case exceptions.NameResolutionError() | exceptions.LocationValueError():
                return NoReply("the host's name is unknown", passing=True)
            case exceptions.NewConnectionError(__cause__=OSError(strerror=str(cause))):
                return NoReply(f"{cause.lower()}. Is the server running?", passing=True)
            case exceptions.ConnectTimeoutError():
                return NoReply(f"no connection within {_CONNECT_SECONDS} seconds")
            case exceptions.ReadTimeoutError():
                return NoReply(f"it timed out after {seconds:g} seconds. ESIR_TIMEOUT sets the wait")
            case exceptions.SSLError(args=[ssl.SSLCertVerificationError(verify_message=cause)]):
                return NoReply(f"its certificate is not trusted ({cause}). ESIR_CA_CERTS names a private CA")
            case exceptions.SSLError(args=[ssl.SSLError(reason=cause)]):
                return NoReply(f"TLS failed ({cause}). If the server has no TLS, use http://", passing=True)
        hint = "" if self._secure else ". If the server expects TLS, use https://"
        return NoReply(f"the connection was closed{hint}", passing=True)


def tls_context() -> ssl.SSLContext:
    """Trusts the authorities in ESIR_CA_CERTS, or else the public ones."""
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


def identifies_caller(header: str) -> bool:
    """Whether a header, in lower case, may say who is calling. The others describe a request or its connection."""
    return header not in HOP_BY_HOP and not header.startswith(("accept", "content-", "proxy-"))


def _parse(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # The engines keep half of a surrogate pair if a document came with one, and only `json` reads that.
        with suppress(ValueError):
            return json.loads(data)
        return None


def _read_seconds() -> float:
    text = os.environ.get("ESIR_TIMEOUT") or str(_READ_SECONDS)
    with suppress(ValueError):
        if 0 < (seconds := float(text)) <= 86_400:
            return seconds
    raise InputError(f"ESIR_TIMEOUT must be a number of seconds above 0 and up to 86400, not {text!r:.40}.")
