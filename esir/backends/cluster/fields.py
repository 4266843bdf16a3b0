"""How values are written into the index's fields, and read back from hits."""

import struct
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from esir.backends.cluster.responses import Json
from esir.backends.protocol import DenseModel
from esir.records import filter_values
from esir.records.counts import Floats, Ints

ID = "esir.id"
FILTERS = "esir.filters"
COUNTS = "esir.counts"
DF = "esir.df"
SOURCE = "esir.source"
VECTOR = "esir.vector"
TOMBSTONE = "esir.tombstone"

WEIGHT_SCALE = 1e6
"""Weights are stored in millionths, rounded up: whole numbers are quicker to write and to parse."""

_HEADER = struct.Struct("<dIB")  # the norm, the number of terms, the bytes that one count takes
_LONGEST_PLAIN = 200


class StoredCounts(NamedTuple):
    """One document's exact counts, and the norm that its ltc weights were divided by."""

    terms: list[str]
    tf: Ints
    norm: float


def pack_counts(terms: Sequence[str], tf: Ints, norm: float) -> str:
    """The value of `esir.counts`."""
    tf = tf.astype("u1" if tf.max(initial=0) < 256 else "<u4")
    packed = _HEADER.pack(norm, len(terms), tf.itemsize) + tf.tobytes() + " ".join(terms).encode()
    return b2a_base64(packed, newline=False).decode()


def counts_of(hit: Json) -> StoredCounts:
    """The counts of a hit that was fetched with `COUNTS`."""
    packed = _binary(hit, COUNTS)
    norm, size, width = _HEADER.unpack_from(packed)
    terms = packed[_HEADER.size + size * width :].decode().split(" ") if size else []
    return StoredCounts(terms, np.frombuffer(packed, f"<u{width}", size, _HEADER.size), norm)


def generation_tag(generation: str) -> bytes:
    """How `esir.df` starts in the documents of a generation."""
    return crc32(generation.encode()).to_bytes(4)


def df_type(documents: int) -> str:
    """The narrowest numpy type for the df of a generation of this size."""
    return "<u2" if documents < 2**16 else "<u4"


def pack_df(tag: bytes, df: Ints) -> str:
    """The value of `esir.df`: the df of each of a document's terms within its generation."""
    return b2a_base64(tag + df.tobytes(), newline=False).decode()


def df_of(hit: Json, tag: bytes) -> bytes | None:
    """The packed df of a hit that was fetched with `DF`, if it is of the generation with this tag."""
    packed = _binary(hit, DF) if DF in hit["fields"] else b""
    return packed[len(tag) :] if packed.startswith(tag) else None


def source_of(hit: Json) -> str:
    """The file that the document of a hit fetched with `SOURCE` came from, or ""."""
    source: str = hit["fields"].get(SOURCE, [""])[0]
    return source


def pack_vector(vector: Floats) -> str:
    """The value of `esir.vector`."""
    return b2a_base64(vector.astype("<f4").tobytes(), newline=False).decode()


def vectors_of(hits: Sequence[Json], dimensions: int) -> Floats:
    """The vectors of hits that were fetched with `VECTOR`. A document that has none of this width gets zeros."""
    vectors = np.zeros((len(hits), dimensions), np.float32)
    for row, hit in zip(vectors, hits, strict=True):
        if VECTOR in hit["fields"] and len(packed := _binary(hit, VECTOR)) == row.nbytes:
            row[:] = np.frombuffer(packed, "<f4")
    return vectors


def id_of(hit: Json) -> str:
    """The id from doc values, which is far quicker to fetch than `_id`."""
    id: str = hit["fields"][ID][0]
    return id


def feature(term: str) -> str:
    """A term as the name of a feature. The engines read a dot as a path, and no term holds a space."""
    return term.replace(".", " ")


def token(term: str) -> str:
    """A term as the field `terms` holds it. The whitespace analyzer would split it after 255 UTF-16 units."""
    return term if len(term) < 128 or len(term.encode("utf-16-le")) <= 2 * 255 else f"#{_hash(term)}"


def filter_prefix(key: str) -> str:
    """How every token of a metadata key starts."""
    return key if len(key) <= _LONGEST_PLAIN and key.replace("_", "").isalnum() and key.isascii() else f"#{_hash(key)}"


def filter_token(key: str, value: str) -> str:
    """One keyword field holds all metadata as `key=value`, so no key reaches the mapping. Long values are hashed."""
    return filter_prefix(key) + (f"={value}" if is_plain(value) else f"#{_hash(value)}")


def is_plain(value: str) -> bool:
    """Whether a metadata value stands in its token as it is."""
    return len(value) <= _LONGEST_PLAIN


def filter_tokens(metadata: Mapping[str, Any]) -> list[str]:
    """The value of `esir.filters`."""
    return [filter_token(key, text) for key, value in metadata.items() for text in filter_values(value)]


def stamps(count: int) -> list[int]:
    """Every write of a record gets a new stamp, so the sum of the stamps tells revisions apart."""
    drawn: list[int] = np.random.default_rng().integers(1, 2**32, count).tolist()
    return drawn


def model_name(model: DenseModel) -> str:
    """A dense model as one keyword."""
    return f"{model.dimensions}:{model.name}"


def named_model(name: str) -> DenseModel:
    """The reverse of `model_name`."""
    dimensions, _, rest = name.partition(":")
    return DenseModel(rest, int(dimensions))


def _binary(hit: Json, field: str) -> bytes:
    # Some versions leave the padding off, and the decoder ignores padding that it does not need.
    return a2b_base64(hit["fields"][field][0] + "==")


def _hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]
