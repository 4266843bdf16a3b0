"""The ways that one request reaches a server: our own HTTP pool, or the user's client."""

import inspect
import json
import os
import ssl
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import orjson
import urllib3
from urllib3 import exceptions

from esir.backends.cluster.address import Address
from esir.errors import InputError

_CONNECT_SECONDS = 5
_READ_SECONDS = 120
_KEPT_CONNECTIONS = 16
JSON = "application/json"
NDJSON = "application/x-ndjson"


class Reply(NamedTuple):
    """A status and its parsed body, which is None when it is not JSON."""

    status: int
    body: Any
    retry_after: float = 0


class NoReply(Exception):
    """The request got no answer. `passing` is True when another try may get one."""

    def __init__(self, cause: str, *, passing: bool = False) -> None:
        super().__init__(cause)
        self.passing = passing


class Wire(Protocol):
    """Sends one request. Safe to share between threads."""

    url: str
    secrets: tuple[str, ...]

    def send(self, method: str, target: str, data: bytes | None, mimetype: str, timeout: float | None) -> Reply:
        """The reply, whatever its status, or `NoReply`."""

    def close(self) -> None:
        """Release what the wire opened itself."""


class HttpWire:
    """Kept-alive connections to one address. Redirects are not followed, so credentials go nowhere else."""

    def __init__(self, address: Address) -> None:
        self.url, self.secrets = address.url, address.secrets
        self._address = address
        self._tls = _tls_context() if address.scheme == "https" else None
        self._timeout = urllib3.Timeout(connect=_CONNECT_SECONDS, read=_read_seconds())
        common = {"Accept": JSON, "User-Agent": "esir"}
        if address.authorization:
            common["Authorization"] = address.authorization
        self._headers = {mimetype: common | {"Content-Type": mimetype} for mimetype in (JSON, NDJSON)}
        self._pools: dict[int, urllib3.HTTPConnectionPool] = {}

    def send(self, method: str, target: str, data: bytes | None, mimetype: str, timeout: float | None) -> Reply:
        limit = self._timeout if timeout is None else urllib3.Timeout(connect=_CONNECT_SECONDS, read=timeout)
        path, headers = self._address.prefix + target, self._headers[mimetype]
        try:
            response = self._pool().urlopen(method, path, data, headers, retries=False, redirect=False, timeout=limit)
        except exceptions.HTTPError as error:
            raise _no_reply(error, limit) from None
        pause = response.headers.get("Retry-After", "") if response.status >= 400 else ""
        return Reply(response.status, _parse(response.data), float(pause) if pause.isdecimal() else 0)

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def _pool(self) -> urllib3.HTTPConnectionPool:
        # A forked child that shared its parent's sockets would read the parent's answers.
        process = os.getpid()
        if pool := self._pools.get(process):
            return pool
        host, port = self._address.host, self._address.port
        if self._tls is None:
            pool = urllib3.HTTPConnectionPool(host, port or 80, maxsize=_KEPT_CONNECTIONS)
        else:
            pool = urllib3.HTTPSConnectionPool(host, port or 443, maxsize=_KEPT_CONNECTIONS, ssl_context=self._tls)
        return self._pools.setdefault(process, pool)


class ElasticsearchWire:
    """The user's `elasticsearch.Elasticsearch`, 8 or 9."""

    secrets: tuple[str, ...] = ()

    def __init__(self, client: Any) -> None:
        # Retries are the connection's, which knows what is safe to repeat. The client still rotates its nodes.
        self._client = client.options(max_retries=0, ignore_status=())
        self.url: str = min(node.base_url for node in client.transport.node_pool.all())

    def send(self, method: str, target: str, data: bytes | None, mimetype: str, timeout: float | None) -> Reply:
        import elastic_transport
        import elasticsearch

        client = self._client if timeout is None else self._client.options(request_timeout=timeout)
        headers = {"accept": JSON} | ({"content-type": mimetype} if data else {})
        try:
            response = client.perform_request(method, target, headers=headers, body=data)
        except elasticsearch.UnsupportedProductError:
            raise NoReply(
                "the Elasticsearch client refuses any other server. Pass an OpenSearch client or a URL"
            ) from None
        except elasticsearch.ApiError as error:
            return Reply(error.meta.status, error.body)
        except elastic_transport.TransportError as error:
            lost = type(error) is elastic_transport.ConnectionError
            raise NoReply(f"the client reports {type(error).__name__}", passing=lost) from None
        return Reply(response.meta.status, response.body)

    def close(self) -> None:
        """The client is the user's to close."""


class OpenSearchWire:
    """The user's `opensearchpy.OpenSearch`."""

    secrets: tuple[str, ...] = ()

    def __init__(self, client: Any) -> None:
        self._transport = client.transport
        self.url: str = min(
            node.host.removesuffix(node.url_prefix) + node.url_prefix
            for node in client.transport.connection_pool.connections
        )

    def send(self, method: str, target: str, data: bytes | None, mimetype: str, timeout: float | None) -> Reply:
        from opensearchpy import exceptions as failures

        params = {} if timeout is None else {"request_timeout": timeout}
        try:
            body = self._transport.perform_request(
                method, target, params=params, body=data, headers={"content-type": mimetype}
            )
        except failures.OpenSearchException as error:
            if isinstance(error, failures.TransportError) and isinstance(error.status_code, int):
                return Reply(error.status_code, error.info)
            lost = type(error) is failures.ConnectionError
            raise NoReply(f"the client reports {type(error).__name__}", passing=lost) from None
        return Reply(404 if body is False else 200, body)

    def close(self) -> None:
        """The client is the user's to close."""


def client_wire(client: object) -> Wire:
    """The wire for a user's client. Subclasses and wrappers pass, since a client is known by its transport."""
    transport = getattr(client, "transport", None)
    if inspect.iscoroutinefunction(getattr(transport, "perform_request", None)):
        raise InputError(f"{type(client).__name__} is asynchronous. Pass an Elasticsearch or OpenSearch client.")
    if hasattr(transport, "node_pool"):
        return ElasticsearchWire(client)
    if hasattr(transport, "connection_pool") and not type(transport).__module__.startswith("elasticsearch."):
        return OpenSearchWire(client)
    raise InputError(f"client must be an Elasticsearch (8 or 9) or OpenSearch client, not {type(client).__name__}.")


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


def _no_reply(error: exceptions.HTTPError, limit: urllib3.Timeout) -> NoReply:
    if isinstance(error, exceptions.NameResolutionError):
        return NoReply("the host's name is unknown", passing=True)
    if isinstance(error, exceptions.NewConnectionError):
        cause = getattr(error.__cause__, "strerror", None) or "no connection"
        return NoReply(f"{cause.lower()}. Is the server running?", passing=True)
    if isinstance(error, exceptions.ConnectTimeoutError):
        return NoReply(f"no connection within {_CONNECT_SECONDS} seconds")
    if isinstance(error, exceptions.ReadTimeoutError):
        return NoReply(f"it timed out. ESIR_TIMEOUT sets the wait, which was {limit.read_timeout:g} seconds")
    inner = error.args[0] if error.args else None
    if isinstance(inner, ssl.SSLCertVerificationError):
        return NoReply(f"its certificate is not trusted ({inner.verify_message}). ESIR_CA_CERTS names a private CA")
    if isinstance(error, exceptions.SSLError):
        cause = getattr(inner, "reason", None) or "no reason given"
        return NoReply(f"TLS failed ({cause}). If the server has no TLS, use http://", passing=True)
    return NoReply("the connection was closed. If the server expects TLS, use https://", passing=True)
