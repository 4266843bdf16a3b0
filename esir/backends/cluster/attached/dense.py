"""The dense vectors that an attached index already has."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from esir import weighting
from esir.backends.cluster.attached.mapping import Field
from esir.backends.cluster.attached.source import flatten
from esir.backends.cluster.responses import Json
from esir.records.counts import Floats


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
