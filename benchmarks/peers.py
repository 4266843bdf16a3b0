"""What the engine offers without esir: BM25 over its `english` analyzer, and `more_like_this`."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import orjson

from esir.backends.cluster.connection import Connection, connect
from esir.records import Document

Request = dict[str, Any]

TUNED = {
    "max_query_terms": 50,
    "min_term_freq": 1,
    "min_doc_freq": 2,
    "minimum_should_match": 0,
    "boost_terms": 1,
    "boost": 0.3,
}
_INDEX = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0},
    # Stored term vectors spare more_like_this from analysing the judged documents again.
    "mappings": {"properties": {"text": {"type": "text", "analyzer": "english", "term_vector": "yes"}}},
}


def bm25(text: str) -> Request:
    """A plain `match` query."""
    return {"match": {"text": text}}


def more_like_this(text: str, relevant: Sequence[str], *, tuned: bool = True) -> Request:
    """The `match` query, and beside it `more_like_this` on the relevant documents."""
    if not relevant:
        return bm25(text)
    similar = {"fields": ["text"], "like": [{"_id": id} for id in relevant], **(TUNED if tuned else {})}
    return {"bool": {"should": [bm25(text), {"more_like_this": similar}]}}


@dataclass(frozen=True)
class Peer:
    """An ordinary index that holds each document's title and text in the one field `text`."""

    connection: Connection
    name: str

    def load(self, documents: Iterable[Document]) -> None:
        """Create the index and fill it."""
        self.connection.request("PUT", f"/{self.name}", body=_INDEX)
        stream = iter(documents)
        while batch := list(islice(stream, 1000)):
            lines = (part for each in batch for part in ({"index": {"_id": each.id}}, {"text": each.content}))
            body = b"".join(orjson.dumps(line) + b"\n" for line in lines)
            if self.connection.request("POST", f"/{self.name}/_bulk", body=body)["errors"]:
                raise RuntimeError(f"the engine refused some documents of {self.name}")
        self.connection.request("POST", f"/{self.name}/_refresh")

    def search(self, query: Request, k: int = 10, *, exclude: Sequence[str] = (), source: bool = True) -> list[Any]:
        """One request: the engine's top k hits, with their documents unless `source` is False."""
        if exclude:
            query = {"bool": {"must": query, "must_not": {"ids": {"values": list(exclude)}}}}
        body = {"query": query, "size": k, "_source": source, "track_total_hits": False}
        return self.connection.search(self.name, body)["hits"]["hits"]


@contextmanager
def peer_index(url: str, documents: Iterable[Document]) -> Iterator[Peer]:
    """Load documents into a new index on the server at `url`, and drop it afterwards."""
    connection, name = connect(f"{url}/peer-{uuid.uuid4().hex[:12]}")
    try:
        peer = Peer(connection, name)
        peer.load(documents)
        yield peer
    finally:
        connection.request("DELETE", f"/{name}", ok=(404,))
        connection.close()
