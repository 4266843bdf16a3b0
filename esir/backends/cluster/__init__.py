"""Indexes in Elasticsearch and OpenSearch. The engine retrieves, and the client makes the scores exact."""

from esir.backends.cluster.backend import ClusterBackend

__all__ = ["ClusterBackend"]
