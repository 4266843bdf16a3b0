"""What the tests of esir's own indexes share."""

import json
from zlib import crc32

import numpy as np

from esir.backends.protocol import DenseModel
from esir.backends.writing import Batch
from tests.corpora import bags_of
from tests.oracle import SCHEMES, Oracle, assert_same

MODEL = DenseModel("random:eight", 8)


def encode(documents, dimensions=8):
    rows = np.array([np.random.default_rng(crc32(it.text.encode())).normal(size=dimensions) for it in documents])
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return (unit * [[bool(it.text)] for it in documents]).astype(np.float32)


def add(backend, documents):
    counts = backend.analyzer.count([it.content for it in documents])
    backend.add(
        [Batch(documents, counts, encode(documents) if backend.snapshot().dense_model else None)], restore=False
    )


def assert_exact(index, documents, queries=("waa wac wbb wca",), ks=(8,), schemes=SCHEMES):
    oracle = Oracle(bags_of(documents))
    assert len(index) == len(oracle.ids)
    for text in queries:
        for scheme in schemes:
            for k in ks:
                expected = oracle.top(oracle.weigh(text.split(), scheme), scheme, k)
                assert_same(index.search(text, k=k, scheme=scheme), expected)


def reindex(connection, name, into=None, source=True):
    """What `_update_by_query` and `_reindex` do: every record is indexed again from its source."""
    if source is True and connection.engine.name == "elasticsearch" and connection.engine.version >= (9, 2):
        source = {"exclude_vectors": False}  # as those calls do
    hits = connection.search(name, {"size": 1000, "_source": source})["hits"]["hits"]
    lines = "".join(f"{json.dumps({'index': {'_id': it['_id']}})}\n{json.dumps(it['_source'])}\n" for it in hits)
    answer = connection.request("POST", f"/{into or name}/_bulk", params={"refresh": True}, body=lines.encode())
    assert not answer["errors"]


def written_ids(requests):
    """The ids that some bulk requests index."""
    lines = (json.loads(line) for request in requests for line in request.body.splitlines())
    return [line["index"]["_id"] for line in lines if "index" in line]


def word(number, prefix="x"):
    """A word of letters only, different for each number."""
    return prefix + str(number).translate(str.maketrans("0123456789", "abcdefghij"))
