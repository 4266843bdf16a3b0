"""The one seam to a cluster: requests with bounded retries, whole answers, and errors of one line."""

import logging
import random
import re
import urllib.parse
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from time import sleep
from typing import Any, Self

import orjson

from esir.backends.cluster.address import index_address, server_address
from esir.backends.cluster.http_wire import HttpWire
from esir.backends.cluster.wires import JSON, NDJSON, NoReply, Reply, Wire, client_wire
from esir.errors import InputError, ServerError, UnsupportedError
from esir.records.table import printable

_log = logging.getLogger("esir.requests")

RETRY_STATUSES = frozenset({429, 502, 503, 504})
RETRY_SECONDS: Sequence[float] = (0.05, 0.2, 0.5, 1, 2, 4)
_RETRIES_WITHOUT_REPLY = 4
_LONGEST_PAUSE = 10
_SCROLL = "/_search/scroll"
_SCROLL_LIFE = "5m"
_OLDEST = {"elasticsearch": (8, 11), "opensearch": (2, 0)}
_ADVICE = {
    401: "the credentials are missing or wrong. Check ESIR_API_KEY, or ESIR_USERNAME and ESIR_PASSWORD",
    403: "these credentials may not do that",
    404: "there is no search server at that path",
    413: "the request is larger than the server or its proxy accepts",
    429: "the server is too busy",
}


class ResponseError(ServerError):
    """The server answered with an error. `kind` is its own name for it, such as index_not_found_exception."""

    def __init__(self, message: str, status: int = 0, kind: str = "", reason: str = "") -> None:
        super().__init__(message)
        self.status, self.kind, self.reason = status, kind, reason


@dataclass(frozen=True, slots=True)
class Engine:
    """Which server this is: `name` is elasticsearch or opensearch."""

    name: str
    version: tuple[int, ...]

    def __str__(self) -> str:
        return f"{'OpenSearch' if self.name == 'opensearch' else 'Elasticsearch'} {'.'.join(map(str, self.version))}"


class Connection:
    """Requests to one cluster. Safe to share between threads."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._reached = False

    @classmethod
    def from_url(cls, url: str) -> Self:
        """A connection to a server's URL, with the credentials of the URL or the environment."""
        return cls(HttpWire(server_address(url)))

    @classmethod
    def from_client(cls, client: object) -> Self:
        """A connection through the user's own Elasticsearch or OpenSearch client, which it never closes."""
        return cls(client_wire(client))

    @property
    def url(self) -> str:
        """The server's URL, with no credential in it."""
        return self._wire.url

    @cached_property
    def engine(self) -> Engine:
        """The server's product and version. One that is too old is refused."""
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
        engine = Engine("opensearch" if opensearch else "elasticsearch", version)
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
        """The parsed answer; for HEAD, whether the thing exists. A body of bytes is NDJSON, and any other is JSON.

        The bodies of the error statuses in `ok` are returned, not raised. A request that is not `repeatable`
        is sent again only after a 429, the one failure that says nothing was done.
        """
        target = f"{path}?{_query_string(params)}" if params else path
        data, mimetype = (body, NDJSON) if isinstance(body, bytes) else (_json(body), JSON)
        waits = pauses()
        tries = 0
        while True:
            tries += 1
            try:
                reply = self._wire.send(method, target, data, mimetype, timeout)
            except NoReply as failure:
                # A server that has never answered is down, not restarting, so nobody waits for it.
                again = failure.passing and repeatable and self._reached and tries <= _RETRIES_WITHOUT_REPLY
                if not again or (pause := next(waits, None)) is None:
                    cause = str(failure) if str(failure).endswith("?") else f"{failure}."
                    raise ServerError(f"no answer from {self.url}: {cause}") from None
                sleep(pause)
                continue
            self._reached = True
            _log.debug("%s %s%s: %s", method, self.url, target, reply.status)
            succeeded = 200 <= reply.status < 300
            if method == "HEAD" and (succeeded or reply.status == 404 or reply.status in ok):
                return succeeded
            if (succeeded or reply.status in ok) and isinstance(reply.body, (dict, list)):
                return reply.body
            error = self._error(method, path, reply, tries)
            if not _may_pass(error, repeatable) or (pause := next(waits, None)) is None:
                raise error
            sleep(max(pause, min(reply.retry_after, _LONGEST_PAUSE)))

    def search(self, index: str | None, body: Mapping[str, Any], **params: Any) -> Any:
        """One search, answered by every shard or not at all. A search in a point in time names no index."""
        params["allow_partial_search_results"] = False
        path = "/_search" if index is None else f"/{quote(index)}/_search"
        return check_complete(self.request("POST", path, params=_keeping_health(params), body=body))

    def scroll(self, index: str, body: Mapping[str, Any]) -> Iterator[list[Any]]:
        """Every hit of a search as of its start, in pages of the body's `size`. Both engines scroll alike."""
        page = self.search(index, {"sort": ["_doc"], **body, "track_total_hits": True}, scroll=_SCROLL_LIFE)
        total, seen = page["hits"]["total"]["value"], 0
        try:
            while hits := page["hits"]["hits"]:
                seen += len(hits)
                yield hits
                if seen >= total:
                    break
                following = {"scroll": _SCROLL_LIFE, "scroll_id": page["_scroll_id"]}
                page = check_complete(self.request("POST", _SCROLL, body=following, repeatable=False))
        finally:
            if scroll_id := page.get("_scroll_id"):
                with suppress(ServerError):  # it expires by itself
                    self.request("DELETE", _SCROLL, body={"scroll_id": [scroll_id]}, repeatable=False)
        # A client or proxy that repeats a scroll request loses a page without a word.
        if seen != total:
            raise ServerError(f"{self.url} gave {seen:,} of the {total:,} documents of {index}. Try again.")

    def close(self) -> None:
        """Close the connections that this opened itself."""
        self._wire.close()

    def __repr__(self) -> str:
        return f"Connection({self.url!r})"

    def _error(self, method: str, path: str, reply: Reply, tries: int) -> ResponseError:
        status = reply.status
        said = reply.body if isinstance(reply.body, dict) else {}
        # The gateways of hosted clusters answer with a `message`.
        kind, reason = describe_error(said.get("error") or said.get("message") or said.get("Message"))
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
    return Connection(HttpWire(address)), name


@lru_cache(256)
def quote(name: str) -> str:
    """A name as one segment of a path."""
    return urllib.parse.quote(name, safe="", errors="replace")


def pauses() -> Iterator[float]:
    """The seconds to wait before each retry, spread a little so that clients do not all return together."""
    return (seconds * random.uniform(0.75, 1) for seconds in RETRY_SECONDS)


def check_complete(response: Any) -> Any:
    """The response itself, unless it timed out or some shard had no part in it."""
    if response.get("timed_out"):
        raise ServerError("the search timed out on the server, so its results are partial and were not used.")
    shards = response.get("_shards", {})
    # A shard with no live copy is missing from a search's `successful` without being counted as failed.
    absent = shards.get("total", 0) - shards.get("successful", 0) if "timed_out" in response else 0
    if failed := max(shards.get("failed", 0), absent):
        _, reason = describe_error((shards.get("failures") or [{}])[0].get("reason"))
        cause = printable(reason, 300).rstrip(".") or "they are not available"
        raise ServerError(f"{failed} of {shards.get('total', '?')} shards failed, so the answer was not used: {cause}.")
    if response.get("_clusters", {}).get("skipped") or response.get("_clusters", {}).get("partial"):
        raise ServerError("a remote cluster had no full part in the search, so the answer was not used.")
    return response


def describe_error(error: object) -> tuple[str, str]:
    """The kind and the words of an engine's error: of a request, a shard or a bulk item."""
    if not isinstance(error, dict):
        return "", error if isinstance(error, str) else ""
    # "all shards failed" says nothing; the root cause does.
    root = error
    if error.get("type") == "search_phase_execution_exception":
        root = (error.get("root_cause") or [error.get("caused_by", error)])[0]
    deepest = root
    while isinstance(deepest.get("caused_by"), dict):
        deepest = deepest["caused_by"]
    kind = str(root.get("type", ""))
    reasons = dict.fromkeys(str(part["reason"]) for part in (root, deepest) if part.get("reason"))
    return kind, ": ".join(reasons) or kind


def _may_pass(error: ResponseError, repeatable: bool) -> bool:
    # A full disk is a 429 too, and waiting a few seconds does not empty it.
    if error.status == 429:
        return error.kind != "cluster_block_exception"
    return repeatable and error.status in RETRY_STATUSES


def _keeping_health(params: dict[str, Any]) -> dict[str, Any]:
    """A `filter_path` must not hide what `check_complete` reads."""
    if kept := params.get("filter_path"):
        params["filter_path"] = f"{_parameter(kept)},timed_out,_shards,_clusters"
    return params


def _json(body: Any) -> bytes | None:
    try:
        return None if body is None else orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        raise InputError(f"that cannot be sent to a server as JSON: {error}.") from None


def _query_string(params: Mapping[str, Any]) -> str:
    return "&".join(f"{name}={quote(_parameter(value))}" for name, value in params.items() if value is not None)


def _parameter(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return ",".join(value) if isinstance(value, (list, tuple)) else str(value)
