"""Making an index, with the settings that this cluster accepts."""

import re
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from esir.backends.cluster import layout
from esir.backends.cluster.connection import Connection, Engine, ResponseError, quote
from esir.errors import InputError, UnsupportedError
from esir.text import OwnAnalyzer

_ZONES = re.compile(r"multiple of total awareness attributes \[(\d+)\]")


def create(
    connection: Connection, name: str, analyzer: OwnAnalyzer, shards: int, replicas: int | None, dense: bool
) -> bool:
    """Make the index, and say whether it is new. Whatever has the name already is left alone."""
    if layout.mappings(connection, name):
        return False
    # Amazon's serverless offering does not say what it is, so it is known by its host.
    if (urlsplit(connection.url).hostname or "").endswith(".aoss.amazonaws.com") or connection.engine.serverless:
        raise UnsupportedError(
            f"{connection.url} is a serverless offering, which has no shard settings, flushes or merges, and so cannot "
            "hold an index of esir's own. Load the documents with its own tools, and use esir.attach or --text-field."
        )
    engine = connection.engine
    copies = {"auto_expand_replicas": "0-1"} if replicas is None else {"number_of_replicas": replicas}
    settings = {"number_of_shards": shards, **copies, **(_knn_settings(engine) if dense else {})}
    while True:
        try:
            connection.request("PUT", f"/{quote(name)}", body=_definition(engine.name, analyzer, settings))
            return True
        except ResponseError as error:
            if error.kind == "resource_already_exists_exception":
                return False
            if error.status != 400:
                raise
            if (amended := _amended(settings, error.reason)) == settings:
                zones = _ZONES.search(error.reason)
                advice = f" Leave out `replicas`, or make it {int(zones[1]) - 1}." if zones else ""
                raise InputError(f"{error}{advice}") from error
            settings = amended


def _knn_settings(engine: Engine) -> dict[str, Any]:
    """What turns on OpenSearch's k-NN plugin, which cannot come later."""
    # Lucene's graph has had the inner product since 2.13. An OpenSearch that calls itself 7.10.2 may be older.
    if engine.name != "opensearch" or engine.version < (2, 13) or engine.version == (7, 10, 2):
        return {}
    # Under derived source, any program's scroll closes the shard's vector file, and every later search fails.
    return {"knn": True} | ({layout.DERIVED_SOURCE: False} if engine.version >= (3, 0) else {})


def _amended(settings: dict[str, Any], refusal: str) -> dict[str, Any]:
    """The settings without what the cluster refused. Asking it beforehand would take more privileges."""
    if "unknown setting [index.knn" in refusal:
        return {name: value for name, value in settings.items() if not name.startswith("knn")}
    if (zones := _ZONES.search(refusal)) and "auto_expand_replicas" in settings:
        return settings | {"auto_expand_replicas": f"0-{int(zones[1]) - 1}"}
    return settings


def _definition(engine: str, analyzer: OwnAnalyzer, settings: dict[str, Any]) -> dict[str, Any]:
    body = layout.packaged("index")
    body["settings"]["index"] |= settings
    weights = layout.packaged(engine)["weights"]
    body["mappings"]["properties"]["esir"]["properties"] |= {"ltc": weights, "bm25": weights}
    knn = "knn" in settings or engine == "elasticsearch"
    body["mappings"]["_meta"] = {"esir": layout.mark(uuid4().hex, engine, knn, layout.Analysis.of(analyzer))}
    return body
