"""Getting the bytes of deleted documents off the cluster's disks, and checking that they are gone."""

import os
import time
from dataclasses import dataclass
from itertools import chain
from typing import Any

from esir.backends.cluster.remote import RemoteIndex
from esir.errors import InputError, ServerError

_OUT_OF_REACH = (
    "snapshots, clones and cross-cluster replicas of the index",
    "nodes that are offline, and files that another program's scroll or point in time holds open",
    "the cluster's logs, and freed blocks of its disks",
)
_QUERY_INSIGHTS = "Query Insights, whose top_queries-* keep heavy queries and their words, by default for 7 days"
_WAIT_SECONDS = 90.0
_POLL_SECONDS = 1.0
_MERGE_SECONDS = 3600
_AGAIN = "forget the same ids again later to purge them"


def out_of_reach(engine: str) -> list[str]:
    """The places in a cluster that a purge cannot reach."""
    return [*_OUT_OF_REACH, *([_QUERY_INSIGHTS] if engine == "opensearch" else [])]


def longest_wait() -> float:
    """How many seconds a purge may wait for the engine."""
    try:
        return float(os.environ.get("ESIR_PURGE_WAIT") or _WAIT_SECONDS)
    except ValueError:
        raise InputError(f"ESIR_PURGE_WAIT must be seconds, not {os.environ['ESIR_PURGE_WAIT']!r}.") from None


def purge(remote: RemoteIndex, wait: float) -> str | None:
    """Merge away every deleted document. Returns None once that is checked, or else what may be left."""
    try:
        return _purge(remote, time.monotonic() + wait)
    except ServerError as error:
        return f"the index's own files, because the purge failed ({error}); {_AGAIN}"


def _purge(remote: RemoteIndex, deadline: float) -> str | None:
    _flush(remote)
    first = now = _Shards.read(remote)
    tried = False
    while not now.clean:
        # The engine keeps deleted documents for replicas until its leases pass them, which it checks every 30 s.
        # Those of an earlier call may be free already.
        if not tried or now.leases_passed(first):
            tried = True
            _flush(remote)
            remote.request("POST", "_forcemerge", params={"only_expunge_deletes": True}, timeout=_MERGE_SECONDS)
            _flush(remote)
            if (now := _Shards.read(remote)).clean:
                break
        if time.monotonic() >= deadline:
            return f"the index's own files, where the engine still keeps deleted documents; {_AGAIN}"
        time.sleep(_POLL_SECONDS)
        now = _Shards.read(remote)
    _flush(remote)  # a merge of the engine's own leaves the old files until the next commit
    return f"{now.absent} copies of the index's shards that are not online; {_AGAIN}" if now.absent else None


def _flush(remote: RemoteIndex) -> None:
    """Let go of old segments and of the translog: searches hold them until a refresh, and commits until the next."""
    remote.refresh()
    if failed := remote.request("POST", "_flush", params={"force": True})["_shards"]["failed"]:
        raise ServerError(f"{failed} shards failed to flush.")


@dataclass(frozen=True, slots=True)
class _Shards:
    """The statistics of every copy of every shard, and the number of copies that did not answer."""

    copies: dict[str, list[Any]]
    absent: int

    @classmethod
    def read(cls, remote: RemoteIndex) -> "_Shards":
        stats = remote.request("GET", "_stats/docs,translog", params={"level": "shards"})
        copies = stats["indices"].get(remote.layout.index, {}).get("shards", {})
        return cls(copies, stats["_shards"]["total"] - stats["_shards"]["successful"])

    @property
    def clean(self) -> bool:
        return not any(
            copy["docs"]["deleted"] or copy["translog"]["operations"] for copy in chain(*self.copies.values())
        )

    def leases_passed(self, earlier: "_Shards") -> bool:
        return all(
            lease["retaining_seq_no"] > then["seq_no"]["max_seq_no"]
            for shard, copies in self.copies.items()
            for then in earlier.copies.get(shard, ())
            if then["docs"]["deleted"]
            for copy in copies
            for lease in copy["retention_leases"]["leases"]
        )
