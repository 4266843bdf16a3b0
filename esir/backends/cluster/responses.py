"""Reading an engine's answers: whether they are whole, and what their errors say."""

from typing import Any

from esir.errors import ServerError
from esir.records.table import printable

Json = dict[str, Any]


class ResponseError(ServerError):
    """The server answered with an error. `kind` is its own name for it, such as index_not_found_exception."""

    def __init__(self, message: str, status: int = 0, kind: str = "", reason: str = "") -> None:
        super().__init__(message)
        self.status, self.kind, self.reason = status, kind, reason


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
