"""Indexes as other people make them, for attaching to."""

from dataclasses import dataclass

import orjson

import esir
from esir.backends.cluster.connection import Connection

TEXT = {"type": "text"}
KEYWORD = {"type": "keyword"}


@dataclass
class Foreign:
    """Makes and changes an index with plain requests."""

    connection: Connection
    name: str

    @property
    def url(self):
        return f"{self.connection.url}/{self.name}"

    def beside(self, suffix):
        return Foreign(self.connection, f"{self.name}-{suffix}")

    def create(self, properties, sources=None, *, settings=None, routing=None, **mappings):
        body = {
            "settings": {"number_of_replicas": 0, **(settings or {})},
            "mappings": {"properties": properties, **mappings},
        }
        self.connection.request("PUT", f"/{self.name}", body=body)
        return self.put(sources, routing=routing) if sources else self

    def of_texts(self, texts, **settings):
        return self.create({"body": TEXT}, {id: {"body": text} for id, text in texts.items()}, settings=settings)

    def put(self, sources, *, routing=None):
        lines = []
        for id, source in sources.items():
            lines += [{"index": {"_id": id, **({"routing": routing(id)} if routing else {})}}, source]
        return self._bulk(lines)

    def delete(self, *ids):
        return self._bulk([{"delete": {"_id": id}} for id in ids])

    def alias(self, *indexes, **options):
        actions = [{"add": {"index": index.name, "alias": self.name, **options}} for index in indexes]
        self.connection.request("POST", "/_aliases", body={"actions": actions})
        return self

    def drop(self):
        self.connection.request("DELETE", f"/{self.name}")

    def attach(self, *text_fields, **options):
        return esir.attach(self.url, text_fields=text_fields or ["body"], **options)

    def scores(self, query, size=100):
        """What the engine itself gives a query."""
        found = self.connection.search(self.name, {"query": query, "size": size}, search_type="dfs_query_then_fetch")
        return {hit["_id"]: hit["_score"] for hit in found["hits"]["hits"]}

    def _bulk(self, lines):
        body = b"".join((line if isinstance(line, bytes) else orjson.dumps(line)) + b"\n" for line in lines)
        answer = self.connection.request("POST", f"/{self.name}/_bulk", params={"refresh": True}, body=body)
        assert not answer["errors"], answer
        return self
