"""The one seam to a cluster: requests with bounded retries, whole answers, and errors of one line."""

import logging
import re
import urllib.parse
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import orjson

from esir.backends.cluster import retries
from esir.backends.cluster.address import index_address, server_address
from esir.backends.cluster.responses import ResponseError, check_complete, describe_error
from esir.backends.cluster.url_wire import UrlWire
from esir.backends.cluster.wires import JSON, NDJSON, NoReply, Reply, Wire, client_wire
from esir.errors import InputError, ServerError, UnsupportedError
from esir.records.table import printable

__all__ = ["Connection", "Engine", "ResponseError", "connect", "quote"]

_log = logging.getLogger("esir.requests")

_CONCURRENT_SEARCHES = 4  # of one `_msearch`, which leaves search threads to the cluster's other users
_OLDEST = {"elasticsearch": (8, 11), "opensearch": (2, 0)}
_ADVICE = {
    401: "the credentials are missing or wrong. Check ESIR_API_KEY, or ESIR_USERNAME and ESIR_PASSWORD",
    403: "these credentials may not do that",
    404: "there is no search server at that path",
    413: "the request is larger than the server or its proxy accepts",
    429: "the server is too busy",
}


@dataclass(frozen=True, slots=True)
class Engine:
    """Which server this is: `name` is elasticsearch or opensearch."""

    name: str
    version: tuple[int, ...]
    serverless: bool = False

    def __str__(self) -> str:
        return f"{'OpenSearch' if self.name == 'opensearch' else 'Elasticsearch'} {'.'.join(map(str, self.version))}"


class Connection:
    """Requests to one cluster. Safe to share between threads."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._reached = False
        self._engine: Engine | None = None

    @classmethod
    def from_url(cls, url: str) -> Self:
        """A connection to a server's URL, with the credentials of the URL or the environment."""
        return cls(UrlWire(server_address(url)))

    @classmethod
    def from_client(cls, client: object) -> Self:
        """A connection through the user's own Elasticsearch or OpenSearch client, which it never closes."""
        return cls(client_wire(client))

    def with_headers(self, headers: Mapping[str, str]) -> Self:
        """A connection over the same sockets that sends a caller's headers, and none of this one's credentials.

        Headers that describe the caller's own request, such as Content-Length and Accept, are left out.
        """
        if not isinstance(self._wire, UrlWire):
            raise UnsupportedError("only a connection to a URL can send another caller's headers.")
        return type(self)(self._wire.with_headers(headers))

    @property
    def url(self) -> str:
        """The server's URL, with no credential in it."""
        return self._wire.url

    @property
    def engine(self) -> Engine:
        """The server's product and version. One that is too old is refused."""
        self._engine = self._engine or self._identify()
        return self._engine

    def _identify(self) -> Engine:
        root = self.request("GET", "/", ok=(400, 404, 405))
        if isinstance(about := root.get("version"), dict):
            number = about.get("number", "")
            opensearch = about.get("distribution") == "opensearch" or "OpenSearch" in root.get("tagline", "")
        else:
            # Elasticsearch's core server, without its modules, has no root page.
            nodes = self.request("GET", "/_nodes/_local/os").get("nodes") or {"": {}}
            node = next(iter(nodes.values()))
            number, opensearch = node.get("version", ""), "build_flavor" not in node
        version = tuple(map(int, re.findall(r"\d+", number)[:3]))
        if not version:
            raise ServerError(f"{self.url} is neither Elasticsearch nor OpenSearch.")
        serverless = isinstance(about, dict) and about.get("build_flavor") == "serverless"
        engine = Engine("opensearch" if opensearch else "elasticsearch", version, serverless)
        # OpenSearch can be told to call itself 7.10.2, which passes too.
        if version < _OLDEST[engine.name]:
            raise UnsupportedError(f"{self.url} is {engine}. esir needs Elasticsearch 8.11 or OpenSearch 2, or later.")
        return engine

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        ok: Collection[int] = (),
        timeout: float | None = None,
        repeatable: bool = True,
    ) -> Any:
        """The parsed answer. A body of bytes is NDJSON, and any other is JSON.

        The bodies of the error statuses in `ok` are returned, not raised. A request that is not `repeatable`
        is sent again only after a 429, the one failure that says nothing was done.
        """
        target = f"{path}?{_query_string(params)}" if params else path
        data, mimetype = (body, NDJSON) if isinstance(body, bytes) else (None if body is None else _json(body), JSON)
        tries = 0

        def attempt() -> Reply | NoReply:
            nonlocal tries
            tries += 1
            try:
                reply = self._wire.send(method, target, data, mimetype, timeout)
            except NoReply as failure:
                return failure
            self._reached = True
            _log.debug("%s %s%s: %s", method, self.url, target, reply.status)
            return reply

        def again(reply: Reply | NoReply) -> bool:
            if isinstance(reply, NoReply):
                # A server that has never answered is down, not restarting, so nobody waits for it.
                return reply.passing and repeatable and self._reached
            failed = reply.status in retries.RETRY_STATUSES and reply.status not in ok
            return failed and (repeatable or reply.status == 429) and retries.is_busy(reply.status, _error_in(reply)[0])

        reply = retries.retried(attempt, again, lambda reply: reply.retry_after)
        if isinstance(reply, NoReply):
            cause = str(reply) if str(reply).endswith("?") else f"{reply}."
            raise ServerError(f"no answer from {self.url}: {cause}")
        if (200 <= reply.status < 300 or reply.status in ok) and isinstance(reply.body, (dict, list)):
            return reply.body
        raise self._error(method, path, reply, tries)

    def search(self, index: str, body: Mapping[str, Any], **params: Any) -> Any:
        """One search, answered by every shard or not at all."""
        params["allow_partial_search_results"] = False
        return check_complete(self.request("POST", f"/{quote(index)}/_search", params=params, body=body))

    def searches(self, index: str, bodies: Sequence[Mapping[str, Any]], **header: Any) -> list[Any]:
        """Several complete searches in one request. `header` holds what they share, such as `preference`."""
        head = _json({"allow_partial_search_results": False, **header})
        path = f"/{quote(index)}/_msearch"

        def send(some: list[Mapping[str, Any]]) -> Any:
            lines = b"".join(b"%b\n%b\n" % (head, _json(body)) for body in some)
            params = {"max_concurrent_searches": _CONCURRENT_SEARCHES}
            return self.request("POST", path, params=params, body=lines)["responses"]

        return [check_complete(self.checked_part(path, answer)) for answer in retries.all_answered(bodies, send)]

    def checked_part(self, path: str, answer: Any) -> Any:
        """One of the answers of `retries.all_answered`. A failed one raises what a request of its own would."""
        if "error" not in answer:
            return answer
        status = answer.get("status") or (503 if retries.is_rejected(answer) else 500)
        raise self._error("POST", path, Reply(status, answer), 1)

    def close(self) -> None:
        """Close the connections that this opened itself."""
        self._wire.close()

    def __repr__(self) -> str:
        return f"Connection({self.url!r})"

    def _error(self, method: str, path: str, reply: Reply, tries: int) -> ResponseError:
        status = reply.status
        kind, reason = _error_in(reply)
        for secret in filter(None, self._wire.secrets):
            reason = reason.replace(secret, "***")
        if status < 300:
            cause = "the answer is not JSON, so this is not a search server"
        elif status < 400:
            cause = "it redirects, and esir follows no redirect. Give the final URL"
        elif status == 401 or not reason:
            cause = _ADVICE.get(status, "no reason given")
        else:
            # The engine goes on to suggest partial results, which esir never takes.
            cause = printable(reason.partition(" Consider using `allow_partial")[0], 400).rstrip(".")
        repeated = f" {tries} times" if tries > 1 else ""
        message = f"{self.url} answered {method} {path} with {status}{repeated}: {cause}."
        return ResponseError(message, status, kind, reason)


def connect(location: str) -> tuple[Connection, str]:
    """The connection and the index's name, for a URL that ends in that name. Nothing is sent yet."""
    address, name = index_address(location)
    return Connection(UrlWire(address)), name


def quote(name: str) -> str:
    """A name as one segment of a path."""
    return urllib.parse.quote(name, safe="", errors="replace")


def _error_in(reply: Reply) -> tuple[str, str]:
    said = reply.body if isinstance(reply.body, dict) else {}
    # The gateways of hosted clusters answer with a `message`.
    return describe_error(said.get("error") or said.get("message") or said.get("Message"))


def _json(body: Any) -> bytes:
    try:
        return orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        raise InputError(f"that cannot be sent to a server as JSON: {error}.") from None


def _query_string(params: Mapping[str, Any]) -> str:
    return "&".join(f"{name}={quote(_parameter(value))}" for name, value in params.items() if value is not None)


def _parameter(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return ",".join(value) if isinstance(value, (list, tuple)) else str(value)
