"""How one request reaches a server, and the wires that go through a user's own client."""

import inspect
from typing import Any, NamedTuple, Protocol

from esir.errors import InputError

JSON = "application/json"
NDJSON = "application/x-ndjson"


class Reply(NamedTuple):
    """A status and its parsed body, which is None when it is not JSON."""

    status: int
    body: Any
    retry_after: float = 0


class NoReply(Exception):
    """The request got no answer. `passing` is True when another try may get one."""

    retry_after = 0.0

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
        return Reply(200, body)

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
