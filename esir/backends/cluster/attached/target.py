"""The searches that all parts of an attached index make."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import orjson

from esir.backends.cluster.attached.queries import Dsl
from esir.backends.cluster.connection import (
    RETRY_STATUSES,
    Connection,
    ResponseError,
    check_complete,
    describe_error,
    pauses,
    quote,
)
from esir.errors import IndexNotFoundError, InputError, ServerError, UnsupportedError
from esir.records.table import printable

# With statistics gathered from all shards first, scores do not depend on how documents are spread.
WHOLE_STATISTICS = "dfs_query_then_fetch"
_BUSY = ("rejected_execution_exception", "circuit_breaking_exception", "no_shard_available_action_exception")


class RefusedPartError(ServerError):
    """A part of a request failed, and not because the server is busy."""


@dataclass(frozen=True, slots=True)
class Target:
    """An index, alias, data stream or pattern on a cluster."""

    connection: Connection
    name: str

    def __post_init__(self) -> None:
        # Such a path is one of the server's commands.
        if self.name in ("", ".", "..") or (self.name.startswith("_") and self.name != "_all"):
            raise self._missing()

    def get(self, suffix: str = "") -> Any:
        """Facts about each concrete index behind the name."""
        with self._plain_errors():
            described = self.connection.request("GET", f"/{quote(self.name)}{suffix}")
        if not described:
            raise self._missing()
        return described

    def search(self, body: Dsl, **params: Any) -> Any:
        """One complete search."""
        with self._plain_errors():
            return self.connection.search(self.name, body, **params)

    def scroll(self, body: Dsl) -> Iterator[Any]:
        """Every hit of a search."""
        with self._plain_errors():
            for page in self.connection.scroll(self.name, body):
                yield from page

    def searches(self, bodies: Sequence[Dsl], **header: Any) -> list[Any]:
        """Several complete searches in one request."""
        head = orjson.dumps({"allow_partial_search_results": False, **header})
        path = f"/{quote(self.name)}/_msearch"
        # Few at a time, to leave the cluster's search threads to its other users.
        params = {"max_concurrent_searches": 4}

        def send(some: list[Dsl]) -> Any:
            lines = b"".join(b"%b\n%b\n" % (head, orjson.dumps(body)) for body in some)
            return self.connection.request("POST", path, params=params, body=lines)["responses"]

        return list(map(check_complete, self._all_answered("a search", bodies, send)))

    def term_vectors(self, index: str, documents: Sequence[Dsl], **params: Any) -> list[Any]:
        """Each document's term vectors by field, from one of the indexes."""

        def send(some: list[Dsl]) -> Any:
            path = f"/{quote(index)}/_mtermvectors"
            return self.connection.request("POST", path, params=params, body={"docs": some})["docs"]

        return [answer.get("term_vectors", {}) for answer in self._all_answered("reading terms", documents, send)]

    def _all_answered(self, what: str, parts: Sequence[Dsl], send: Callable[[list[Dsl]], Any]) -> list[Any]:
        """A request of many parts answers 200 while parts fail. Those that a busy server turned away go again."""
        answers: list[Any] = [None] * len(parts)
        pending, waits = list(range(len(parts))), pauses()
        while pending:
            for at, answer in zip(pending, send([parts[at] for at in pending]), strict=True):
                answers[at] = answer
            if pending := [at for at in pending if "error" in answers[at]]:
                lasting = [at for at in pending if not _may_pass(answers[at])]
                if lasting or (pause := next(waits, None)) is None:
                    reason = printable(describe_error(answers[(lasting or pending)[0]]["error"])[1], 300)
                    kind = RefusedPartError if lasting else ServerError
                    raise kind(f"{what} failed for {self.name} at {self.connection.url}: {reason}.")
                time.sleep(pause)
        return answers

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except ResponseError as error:
            if error.kind in ("index_not_found_exception", "invalid_index_name_exception"):
                raise self._missing() from None
            if error.kind == "index_closed_exception":
                raise UnsupportedError(f"{self.name} is closed at {self.connection.url}. Open it first.") from None
            if error.status == 400 and error.kind in ("query_shard_exception", "parse_exception"):
                raise InputError(
                    f"a value does not suit its field in {self.name}: {printable(error.reason)}."
                ) from None
            raise

    def _missing(self) -> IndexNotFoundError:
        return IndexNotFoundError(f"there is no index or alias {self.name!r} at {self.connection.url}.")


def _may_pass(failure: Any) -> bool:
    """The parts of `_mtermvectors` have no status, only a kind."""
    return failure.get("status") in RETRY_STATUSES or describe_error(failure["error"])[0].endswith(_BUSY)
