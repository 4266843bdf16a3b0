"""The dense vectors that an attached index already has."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from esir import limits, weighting
from esir.backends.cluster.attached.mapping import Field
from esir.backends.cluster.attached.queries import Json
from esir.backends.cluster.attached.source import flatten
from esir.records.counts import Floats

_LEAST_CANDIDATES = 200


def fetching(field: Field) -> Json:
    """The part of a search that brings each hit's vector. From 9.2, Elasticsearch leaves vectors out of `_source`."""
    return {"_source": False, "fields": [field.name]} if field.type == "dense_vector" else {"_source": [field.source]}


def unit_vectors(field: Field, hits: Sequence[Any]) -> Floats:
    """One row a hit. A document that has no vector gets zeros, and so is near to nothing."""
    vectors = np.zeros((len(hits), field.dimensions), np.float32)
    for row, hit in zip(vectors, hits, strict=True):
        if values := hit.get("fields", {}).get(field.name) or flatten(hit.get("_source", {})).get(field.source):
            row[:] = np.ravel(values)
    return weighting.unit(vectors)


def nearest(field: Field, vector: Floats, size: int, restriction: Json | None) -> Json:
    """The body of a search for the nearest neighbours, by the field's own measure."""
    candidates = min(max(2 * size, _LEAST_CANDIDATES), limits.K)
    only = {"filter": restriction} if restriction else {}
    if field.type == "dense_vector":
        knn = {"field": field.name, "query_vector": vector.tolist(), "k": size, "num_candidates": candidates, **only}
        return {"knn": knn, "size": size, **fetching(field)}
    query = {"knn": {field.name: {"vector": vector.tolist(), "k": candidates, **only}}}
    return {"query": query, "size": size, **fetching(field)}
