"""Bulk requests: sized by bytes, split when too large, and checked item by item."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import orjson
from more_itertools import constrained_batches

from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json, ResponseError, describe_error
from esir.backends.cluster.retries import all_answered, is_rejected
from esir.errors import ServerError
from esir.records.table import printable

_REQUEST_BYTES = 4 << 20  # small hosted nodes take 10 MiB
_IN_FLIGHT = 4
_CONFLICT = 409


class Action(NamedTuple):
    """One item of a bulk request. Sending it twice does no harm."""

    id: str
    lines: bytes


def action(kind: str, id: str, record: Json | None = None, condition: Json | None = None) -> Action:
    """An `index`, `create` or `delete`. One whose condition fails is skipped: another writer came later, and wins."""
    parts = [{kind: {"_id": id, **(condition or {})}}, *([] if record is None else [record])]
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    return Action(id, b"".join(orjson.dumps(part, option=options) for part in parts))


def unchanged_since(hit: Json) -> Json:
    """The condition that nobody has written a record since it was read."""
    return {"if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]}


class Bulk:
    """Sends actions on distinct ids, a few requests at a time."""

    def __init__(self, remote: RemoteIndex) -> None:
        self._remote = remote
        self._request_bytes = _REQUEST_BYTES

    def send(self, actions: Iterable[Action], on_sent: Callable[[int], object] = lambda _: None) -> None:
        """Returns when the engine has acknowledged every action. They are searchable after the next refresh."""
        pending: deque[Future[int]] = deque()
        with ThreadPoolExecutor(_IN_FLIGHT) as pool:
            for request in self._requests(actions):
                if len(pending) == _IN_FLIGHT:
                    on_sent(pending.popleft().result())
                pending.append(pool.submit(self._deliver, request))
            for future in pending:
                on_sent(future.result())

    def _requests(self, actions: Iterable[Action]) -> Iterator[Sequence[Action]]:
        return constrained_batches(actions, self._request_bytes, get_len=lambda item: len(item.lines), strict=False)

    def _deliver(self, actions: Sequence[Action]) -> int:
        for item, result in zip(actions, all_answered(actions, self._post), strict=True):
            if "error" in result and result["status"] != _CONFLICT:
                raise self._failure(item, result)
        return len(actions)

    def _post(self, actions: Sequence[Action]) -> list[Json]:
        """Each action's result, from requests as small as the engine has asked for."""
        return [result for request in self._requests(actions) for result in self._request(request)]

    def _request(self, actions: Sequence[Action]) -> list[Json]:
        body = b"".join(item.lines for item in actions)
        try:
            answer = self._remote.request(
                "POST", "_bulk", params={"filter_path": "items.*.status,items.*.error"}, body=body
            )
        except ResponseError as error:
            if error.status != 413:
                raise
            if len(actions) == 1:
                raise ServerError(
                    f"{actions[0].id!r} takes {len(body):,} bytes, more than {self._remote.location} accepts in one "
                    "request. Split the document, or raise http.max_content_length."
                ) from error
            self._request_bytes = min(self._request_bytes, len(body) // 2)
            return self._post(actions)
        return [result for item in answer["items"] for result in item.values()]

    def _failure(self, item: Action, result: Json) -> ServerError:
        kind, reason = describe_error(result["error"])
        advice = "Free some disk space or lift the block" if kind == "cluster_block_exception" else "Remove the cause"
        advice, reason = "It stayed too busy" if is_rejected(result) else advice, printable(reason, 300)
        return ServerError(
            f"{self._remote.location} refused {item.id!r} with status {result['status']}: {reason.rstrip('.;')}. "
            f"{advice}; running the same write again completes it."
        )
