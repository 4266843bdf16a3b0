"""The searches that all parts of an attached index make."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from esir.backends.cluster import retries
from esir.backends.cluster.connection import Connection, ResponseError, quote
from esir.backends.cluster.responses import Json
from esir.errors import IndexNotFoundError, InputError, ServerError, UnsupportedError
from esir.records.table import printable

# With statistics gathered from all shards first, scores do not depend on how documents are spread.
WHOLE_STATISTICS = "dfs_query_then_fetch"
_BAD_QUERY = (
    *("query_shard_exception", "parse_exception", "parsing_exception", "x_content_parse_exception"),
    *("named_object_not_found_exception", "illegal_argument_exception", "too_many_clauses", "too_many_nested_clauses"),
)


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

    def describe(self) -> Any:
        """The mappings, settings and aliases of each concrete index behind the name."""
        with self._plain_errors():
            described = self.connection.request("GET", f"/{quote(self.name)}")
        if not described:
            raise self._missing()
        return described

    def identities(self) -> tuple[str, ...]:
        """What tells these indexes from later ones of the same names. Elastic's Serverless gives nothing."""
        with self._plain_errors():
            settings = self.connection.request("GET", f"/{quote(self.name)}/_settings/index.uuid")
        return tuple(sorted(map(repr, settings.values())))

    def search(self, body: Json, **params: Any) -> Any:
        """One complete search."""
        with self._plain_errors():
            return self.connection.search(self.name, body, **params)

    def searches(self, bodies: Sequence[Json], **header: Any) -> list[Any]:
        """Several complete searches in one request."""
        with self._plain_errors():
            return self.connection.searches(self.name, bodies, **header)

    def term_vectors(self, index: str, documents: Sequence[Json], **params: Any) -> list[Any]:
        """Each document's term vectors by field, or None for one that is not there."""
        path = f"/{quote(index)}/_mtermvectors"
        answers = retries.all_answered(
            documents, lambda some: self.connection.request("POST", path, params=params, body={"docs": some})["docs"]
        )
        try:
            checked = [self.connection.checked_part(path, answer) for answer in answers]
        except ResponseError as error:
            if retries.is_busy(error.status, error.kind):
                raise
            raise RefusedPartError(str(error)) from None
        return [answer.get("term_vectors", {}) if answer.get("found") else None for answer in checked]

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except ResponseError as error:
            if error.kind in ("index_not_found_exception", "invalid_index_name_exception"):
                raise self._missing() from None
            if error.kind == "index_closed_exception":
                raise UnsupportedError(f"{self.name} is closed at {self.connection.url}. Open it first.") from None
            if error.status == 400 and error.kind in _BAD_QUERY:
                cause = f"the query is malformed, or a value does not suit its field in {self.name}"
                raise InputError(f"{cause}: {printable(error.reason, 400)}.") from None
            raise

    def _missing(self) -> IndexNotFoundError:
        return IndexNotFoundError(f"there is no index or alias {self.name!r} at {self.connection.url}.")
