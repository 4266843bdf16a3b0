"""From the string that names an index to an `Index`."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from esir import limits
from esir.backends.protocol import QueryEncoder
from esir.errors import InputError, UnsupportedError
from esir.index import Index
from esir.text import get_analyzer

if TYPE_CHECKING:
    from esir.backends.cluster.connection import Connection

Location = str | os.PathLike[str]
_URL = re.compile(r"https?://", re.IGNORECASE)
_ALMOST_A_URL = re.compile(r"[a-z][a-z0-9+.-]+:/|([^/\\]*@)?([\w.-]{2,}|\[[\da-f:]+\]):\d+(/|$)|[^/\\]+:[^/\\]*@", re.I)


def create(
    location: Location | None = None,
    *,
    client: object = None,
    index: str | None = None,
    analyzer: str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
    dense: bool | str | Path = False,
    exist_ok: bool = False,
) -> Index:
    """Make an index: in a folder, at a URL that ends in its name, or through your own `client`.

    `analyzer` is english (the default), plain or stem:LANGUAGE. `dense` is True or a model's hub name or folder.
    With `exist_ok`, an index that esir made earlier is opened. Nothing that exists is ever overwritten.
    """
    if shards is not None:
        limits.check_k(shards, "shards")
    if replicas:
        limits.check_k(replicas, "replicas")
    model = str(dense) if isinstance(dense, (str, Path)) else None
    if dense:
        from esir.dense import DEFAULT_MODEL, load_encoder

        load_encoder(model or DEFAULT_MODEL)  # a model that cannot be had must not leave an index behind
    chosen = analyzer or "english"
    if folder := _folder(location, client, index):
        from esir.backends.embedded import EmbeddedBackend

        made = Index(EmbeddedBackend.create(folder, analyzer=chosen, exist_ok=exist_ok), open)
    else:
        from esir.backends.cluster import ClusterBackend

        place = _connect(location, client, index)
        made = Index(
            ClusterBackend.create(
                *place, analyzer=chosen, shards=shards or 1, replicas=replicas, exist_ok=exist_ok, dense=bool(dense)
            ),
            open,
        )
    if analyzer is not None and made.analyzer.name != get_analyzer(analyzer).name:
        raise InputError(f"{made.location} has the {made.analyzer.name} analyzer. For {analyzer}, make a new index.")
    _warn_of_unused(made, {"shards": shards, "replicas": replicas}, bool(folder), exist_ok)
    if dense:
        made.embed(model)
    return made


def open(location: Location | None = None, *, client: object = None, index: str | None = None) -> Index:
    """Open an index that esir made: a folder, a URL that ends in its name, or `index` through your own `client`."""
    if folder := _folder(location, client, index):
        from esir.backends.embedded import EmbeddedBackend

        return Index(EmbeddedBackend(folder), open)
    from esir.backends.cluster import ClusterBackend

    return Index(ClusterBackend.open(*_connect(location, client, index)), open)


def attach(
    location: str | None = None,
    *,
    text_fields: str | Iterable[str],
    client: object = None,
    index: str | None = None,
    title_field: str | None = None,
    vector_field: str | None = None,
    encoder: str | Path | QueryEncoder | None = None,
    source_fields: str | Iterable[str] | None = None,
    depth: int | None = None,
) -> Index:
    """Use an index or alias that esir did not make. Nothing is ever written to it.

    `text_fields` are dotted names, each with an optional boost as in "title^2". `vector_field` holds your own
    embeddings, and `encoder` (a model's hub name or folder, or a function) turns typed words into one.
    `source_fields` are those that hits carry as metadata. `depth` is how many hits the ltc schemes re-rank.
    """
    if _folder(location, client, index):
        raise UnsupportedError(f"{location} is a folder, and only an index in a cluster has text fields to attach to.")
    from esir.backends.cluster.attached import DEPTH, AttachedBackend, Choice

    if not (searched := _names("text_fields", text_fields)):
        raise InputError("text_fields must name one field or more, such as ['title', 'body'].")
    if encoder is not None and (vector_field is None or not (isinstance(encoder, (str, Path)) or callable(encoder))):
        raise InputError("encoder goes with vector_field. It is a model's name or folder, or a function of a text.")
    carried = None if source_fields is None else _names("source_fields", source_fields)
    backend = AttachedBackend(
        *_connect(location, client, index),
        Choice(searched, title_field, vector_field, carried),
        DEPTH if depth is None else depth,
        str(encoder) if isinstance(encoder, Path) else encoder,
    )
    return Index(backend, open)


def _warn_of_unused(index: Index, asked: Mapping[str, int | None], in_folder: bool, may_have_existed: bool) -> None:
    """Warn of settings that had no effect. It is no error, since one program may serve a folder and a cluster."""
    given = {name: value for name, value in asked.items() if value is not None}
    if given and (in_folder or may_have_existed):
        import logging

        facts = {} if in_folder else index.info()
        if unused := [f"{name}={value}" for name, value in given.items() if facts.get(name) != value]:
            cause = "is a folder" if in_folder else "was there already"
            logging.getLogger("esir").warning("%s had no effect: %s %s.", " and ".join(unused), index.location, cause)


def _names(option: str, given: str | Iterable[str]) -> tuple[str, ...]:
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"{option} must name one field or more, such as ['title', 'body'], not {given!r}.")
    return names


def _folder(location: Location | None, client: object, index: str | None) -> Path | None:
    """The folder that is named, or None for an index in a cluster."""
    if location is None and client is not None and isinstance(index, str):
        return None
    if not isinstance(location, (str, os.PathLike)) or location == "" or client is not None or index is not None:
        raise InputError("name an index by a folder, by a URL that ends in its name, or by both client= and index=.")
    if isinstance(location, str) and _URL.match(location.strip()):
        return None
    if _ALMOST_A_URL.match(os.fspath(location).strip()):
        # It may hold a password, so it is not repeated.
        raise InputError(
            "that looks like a server's address. Start it with http:// or https://, as in http://localhost:9200/news. "
            "For a folder of that name, start it with ./"
        )
    return Path(os.path.expanduser(location))  # noqa: PTH111 - pathlib's raises for a folder such as ~draft


def _connect(location: Location | None, client: object, index: str | None) -> "tuple[Connection, str]":
    from esir.backends.cluster.connection import Connection, connect

    return connect(str(location).strip()) if index is None else (Connection.from_client(client), index)
