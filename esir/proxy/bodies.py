"""The bodies of `_search`, `_count` and `_msearch`, and errors in the engine's shape."""

import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import orjson

from esir import limits
from esir.backends.cluster.connection import ResponseError
from esir.errors import EsirError, IndexNotFoundError, InputError, LimitError
from esir.proxy.searches import Rewriter

_NOTHING = {"size": 0, "query": {"match_none": {}}}


@dataclass(frozen=True, slots=True)
class Body:
    """What to send on. `errors` answer, by position, the searches of an `_msearch` that could not be sent."""

    data: bytes
    errors: dict[int, dict[str, Any]] = field(default_factory=dict)


def decompressed(data: bytes, encoding: str) -> bytes:
    """The body as text, or nothing where only the engine can tell what it holds."""
    if encoding.lower() in ("", "identity"):
        return data
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip or deflate
    try:
        plain = inflater.decompress(data, limits.SEARCH_BYTES)
    except zlib.error:
        return b""
    if inflater.unconsumed_tail:
        raise LimitError(f"the search unpacks to over {limits.SEARCH_BYTES:,} bytes.")
    return plain


def of_search(data: bytes, index: str | None, rewriter: Rewriter, header: Collection[str] = ()) -> Body:
    """A `_search` or `_count`. What is not JSON is the engine's to read or refuse."""
    try:
        search = orjson.loads(data)
    except orjson.JSONDecodeError:
        return Body(data)
    changed = rewriter.search(search, index, header)
    return Body(data if changed == search else orjson.dumps(changed))


def of_searches(data: bytes, index: str | None, rewriter: Rewriter) -> Body:
    """An `_msearch`, in which one search can fail by itself."""
    lines, errors = data.split(b"\n"), {}
    # OpenSearch passes over an empty first line, where Elasticsearch takes it for a header.
    first = 2 if not lines[0].strip() and len(lines) % 2 == 0 else 1
    for at in range(first, len(lines), 2):
        named, header = _header(lines[at - 1])
        try:
            lines[at] = of_search(lines[at], named or index, rewriter, header).data
        except EsirError as error:
            lines[at], errors[(at - first) // 2] = orjson.dumps(_NOTHING), error_body(error)
    return Body(b"\n".join(lines), errors)


def with_errors(answer: bytes, errors: dict[int, dict[str, Any]]) -> bytes:
    """An `_msearch`'s answer, with these errors in their places."""
    parsed = orjson.loads(answer)
    if len(responses := parsed.get("responses", ())) <= max(errors):
        raise InputError(errors[min(errors)]["error"]["reason"])  # `filter_path` has taken the places away
    for at, error in errors.items():
        responses[at] = error
    return orjson.dumps(parsed)


def error_body(error: EsirError) -> dict[str, Any]:
    """An error as the engines report theirs."""
    status, kind, reason = 502, "proxy_exception", str(error)
    if isinstance(error, ResponseError) and error.status >= 400:
        status, kind, reason = error.status, error.kind or kind, error.reason or reason
    elif isinstance(error, IndexNotFoundError):
        status, kind = 404, "index_not_found_exception"
    elif isinstance(error, InputError):
        status, kind = 400, "illegal_argument_exception"
    cause = {"type": kind, "reason": re.sub(r"https?://[^\s:/]+(:\d+)?", "the engine", reason)}
    return {"error": {"root_cause": [cause], **cause}, "status": status}


def _header(line: bytes) -> tuple[str | None, Collection[str]]:
    """The index that a header of `_msearch` names, and all its options. The engine refuses one that is malformed."""
    try:
        header = orjson.loads(line)
        named = header.get("index", header.get("indices"))
        return ",".join(named) if isinstance(named, list) else named and str(named), header
    except (orjson.JSONDecodeError, AttributeError, TypeError):
        return None, ()
