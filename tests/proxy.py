"""A loopback proxy in front of a real server. It adds what production has: TLS, a login, a path prefix and faults."""

import json
import re
import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

import urllib3


@dataclass(frozen=True)
class Request:
    """What a client sent. `path` has the query string, and not the prefix."""

    method: str
    path: str
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class Response:
    """What the client gets. A body that is not bytes is sent as JSON."""

    status: int
    body: Any = b""
    headers: Mapping[str, str] = field(default_factory=dict)


Forward = Callable[[Request], Response]
Fault = Callable[[Request, Forward], Response | None]
"""Answers a request, with or without the real server. None closes the connection with no answer."""


@dataclass
class Rule:
    """A fault, the requests that it applies to, and how often it has."""

    fault: Fault
    pattern: str
    times: int | None
    after: int
    seen: int = 0
    fired: int = 0


class Proxy:
    """`with Proxy(server_url) as proxy:` serves at `proxy.url`, and keeps all it was sent in `proxy.requests`."""

    def __init__(
        self, upstream: str, *, tls: ssl.SSLContext | None = None, prefix: str = "", authorization: str | None = None
    ) -> None:
        self.requests: list[Request] = []
        self.connections = 0
        self._upstream, self._prefix, self._authorization = upstream, prefix, authorization
        self._pool = urllib3.PoolManager(maxsize=16, retries=False)
        self._rules: list[Rule] = []
        self._lock = threading.Lock()
        self._server = _Server(self, tls)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}{prefix}"

    def inject(self, fault: Fault, pattern: str = "", *, times: int | None = 1, after: int = 0) -> Rule:
        """Apply a fault to requests whose "METHOD /path" has the regular expression. `times=None` is always."""
        self._rules.append(rule := Rule(fault, pattern, times, after))
        return rule

    def clear(self) -> None:
        """Remove all faults."""
        self._rules.clear()

    def close_connections(self) -> None:
        """Hang up on every client, as a load balancer does on idle ones."""
        for client in self._server.clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def sent(self, pattern: str = "") -> list[Request]:
        """The requests so far whose "METHOD /path" has the regular expression."""
        return [request for request in self.requests if _matches(pattern, request)]

    def forward(self, request: Request) -> Response:
        """The real server's answer."""
        headers = {name: value for name, value in request.headers.items() if name in ("content-type", "accept")}
        real = self._pool.urlopen(
            request.method, self._upstream + request.path, body=request.body or None, headers=headers
        )
        kept = {name: real.headers[name] for name in ("Content-Type", "X-Elastic-Product") if name in real.headers}
        return Response(real.status, real.data, kept)

    def answer(self, request: Request) -> Response | None:
        """What the proxy does with a request."""
        if not request.path.startswith(f"{self._prefix}/"):
            return Response(404, b"<html>Not Found</html>", {"Content-Type": "text/html"})
        request = replace(request, path=request.path.removeprefix(self._prefix))
        self.requests.append(request)
        if self._authorization and (given := request.headers.get("authorization")) != self._authorization:
            # Careless gateways repeat what they were sent.
            return _error(401, "security_exception", f"unable to authenticate with [{given}]")
        fault = self._due(request)
        return fault(request, self.forward) if fault else self.forward(request)

    def _due(self, request: Request) -> Fault | None:
        with self._lock:
            for rule in self._rules:
                if _matches(rule.pattern, request):
                    rule.seen += 1
                    if rule.seen > rule.after and rule.fired != rule.times:
                        rule.fired += 1
                        return rule.fault
        return None

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self.close_connections()
        self._pool.clear()


def refuse(status: int, kind: str = "injected_exception", reason: str = "injected", **headers: str) -> Fault:
    """Answer with an engine's error. The server never sees the request."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda request, forward: replace(_error(status, kind, reason), headers=named)


def lose_answer(status: int | None = None) -> Fault:
    """Let the server do the work, then close the connection, or answer as a gateway that gave up."""

    def fault(request: Request, forward: Forward) -> Response | None:
        forward(request)
        return status and Response(status, b"<html>Gateway</html>", {"Content-Type": "text/html"})

    return fault


def hang_up(request: Request, forward: Forward) -> None:
    """Close the connection. The server never sees the request."""


def limit_size(most_bytes: int) -> Fault:
    """Answer 413, with no body as the engines do, to a request that is larger."""
    return lambda request, forward: Response(413) if len(request.body) > most_bytes else forward(request)


def rewrite(change: Callable[[Any], object]) -> Fault:
    """Let a function change the server's parsed answer in place."""

    def fault(request: Request, forward: Forward) -> Response:
        real = forward(request)
        change(body := json.loads(real.body))
        return replace(real, body=body)

    return fault


def _lose_a_shard(body: Any) -> None:
    for response in body.get("responses", [body]):
        failure = {"shard": 0, "reason": {"type": "node_disconnected_exception", "reason": "the node left"}}
        total = response.get("_shards", {}).get("total", 1)
        response["_shards"] = {"total": total, "successful": total - 1, "failed": 1, "failures": [failure]}


def _run_out_of_time(body: Any) -> None:
    for response in body.get("responses", [body]):
        response["timed_out"] = True


fail_shard = rewrite(_lose_a_shard)
time_out = rewrite(_run_out_of_time)


def reject_items(
    chosen: Callable[[int, str], bool], status: int = 429, kind: str = "es_rejected_execution_exception"
) -> Fault:
    """Fail the items of a `_bulk` request for which `chosen(position, id)` holds. The server gets only the others."""

    def fault(request: Request, forward: Forward) -> Response:
        lines = iter(filter(None, request.body.split(b"\n")))
        items: list[Any] = []
        passed: list[bytes] = []
        for position, line in enumerate(lines):
            ((action, about),) = json.loads(line).items()
            whole = [line] if action == "delete" else [line, next(lines)]
            if chosen(position, about.get("_id")):
                error = {"type": kind, "reason": "injected"}
                items.append({action: {"_id": about.get("_id"), "status": status, "error": error}})
            else:
                items.append(None)
                passed += whole
        if not any(items):
            return forward(request)
        answered = iter(())
        if passed:
            # A `filter_path` could drop whole items, and then they could not be put back in their places.
            path = re.sub(r"filter_path=[^&]*&?", "", request.path).rstrip("?&")
            real = forward(replace(request, path=path, body=b"\n".join([*passed, b""])))
            answered = iter(json.loads(real.body)["items"])
        merged = [item or next(answered) for item in items]
        return Response(200, {"took": 1, "errors": True, "items": merged}, {"X-Elastic-Product": "Elasticsearch"})

    return fault


def _error(status: int, kind: str, reason: str) -> Response:
    return Response(status, {"error": {"type": kind, "reason": reason}, "status": status})


def _matches(pattern: str, request: Request) -> bool:
    return re.search(pattern, f"{request.method} {request.path}") is not None


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, proxy: Proxy, tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.proxy, self.tls = proxy, tls
        self.clients: list[socket.socket] = []

    def finish_request(self, request: Any, client_address: Any) -> None:
        # Clients that distrust the certificate or are killed are part of the tests.
        with suppress(OSError), self.tls.wrap_socket(request, server_side=True) if self.tls else request as client:
            self.clients.append(client)
            self.proxy.connections += 1
            super().finish_request(client, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def relay(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        sent = self.rfile.read(int(headers.get("content-length", 0)))
        try:
            response = self.server.proxy.answer(Request(self.command, self.path, headers, sent))
        except urllib3.exceptions.HTTPError:
            response = Response(502, b"<html>Bad Gateway</html>", {"Content-Type": "text/html"})
        if response is None:
            self.close_connection = True
            return
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = relay

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""
