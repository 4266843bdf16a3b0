"""Word vectors from files and from the dense retrieval model. Files are streamed, and nothing is unpickled."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

import numpy as np

from esir.errors import InputError
from esir.formats.files import FilePath, expand_home
from esir.probing.steps import StepProgress, no_progress
from esir.records.counts import Floats

_LONGEST_RECORD = 1 << 20
_FLOAT = np.dtype("<f4")


def read_vectors(path: FilePath, words: Iterable[str], *, progress: StepProgress = no_progress) -> dict[str, Floats]:
    """The vectors of those words that a file holds, in word2vec's text or binary format or GloVe's; `.gz` is unpacked.

    A word is looked up as it is written, and failing that in any letter case, with `_` for a space.
    """
    wanted = list(words)
    exact = set(wanted)
    loose = set(map(_loosely, wanted))
    found: dict[str, Floats] = {}
    alike: dict[str, Floats] = {}
    source = expand_home(path)
    try:
        with gzip.open(source) if source.suffix.lower() == ".gz" else source.open("rb") as file:
            count, dimensions, binary, records = _open_records(file)  # type: ignore[arg-type]
            seen = 0
            for seen, (name, values) in enumerate(progress(records, f"Reading {source.name}", count), 1):
                word = name.decode(errors="replace")
                if (key := _loosely(word)) in loose:
                    vector = _parse(values, binary, dimensions, f"vector {seen:,} ({word!r})")
                    alike.setdefault(key, vector)
                    if word in exact:
                        found.setdefault(word, vector)
            if count is not None and seen != count:
                raise InputError(f"its first line announces {count:,} vectors, but it holds {seen:,}")
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error
    return {word: found.get(word, alike[_loosely(word)]) for word in wanted if _loosely(word) in alike}


def encode_words(words: Iterable[str], *, model: str | None = None) -> dict[str, Floats]:
    """The vector that a dense retrieval model, by default esir's own, gives for each word taken as a document."""
    from esir.dense import DEFAULT_MODEL, load_encoder

    listed = list(words)
    vectors = load_encoder(model or DEFAULT_MODEL).encode([word.replace("_", " ") for word in listed])
    return dict(zip(listed, vectors, strict=True))


def _loosely(word: str) -> str:
    return word.casefold().replace(" ", "_")


def _open_records(file: IO[bytes]) -> tuple[int | None, int, bool, Iterator[tuple[bytes, bytes]]]:
    """The number of vectors if it is stated, their length, whether they are binary, and each word with its values."""
    first = file.readline(_LONGEST_RECORD).removeprefix(b"\xef\xbb\xbf")
    fields = first.split()
    if first.startswith(b"\x80"):
        raise InputError(
            "this is a pickle, as gensim's save() writes, and loading one can run any code. "
            "Export it with model.wv.save_word2vec_format()"
        )
    if len(fields) == 2 and all(field.isdigit() and len(field) < 12 for field in fields):
        count, dimensions = map(int, fields)
        if not 0 < dimensions * _FLOAT.itemsize < _LONGEST_RECORD:
            raise InputError(f"its first line announces vectors of {dimensions:,} dimensions")
        second = file.readline(_LONGEST_RECORD)
        # A binary vector may start with the bytes of a digit and a line end, so one number proves nothing.
        if _is_text_record(second) and len(second.split()) > min(dimensions, 2):
            return count, dimensions, False, _text_records(second, file, dimensions)
        return count, dimensions, True, _binary_records(second, file, dimensions)
    if not _is_text_record(first):
        raise InputError("these are not word vectors in word2vec's or GloVe's format")
    return None, len(fields) - 1, False, _text_records(first, file, len(fields) - 1)


def _is_text_record(line: bytes) -> bool:
    try:
        return bool([float(value) for value in line.split()[1:]])
    except ValueError:
        return False


def _text_records(first: bytes, file: IO[bytes], dimensions: int) -> Iterator[tuple[bytes, bytes]]:
    for line in chain([first], iter(lambda: file.readline(_LONGEST_RECORD), b"")):
        if line := line.strip().replace(b"\t", b" "):
            # A few of GloVe's words hold spaces themselves.
            spaced = line.count(b" ") > dimensions
            *name, values = line.split(None, max(len(line.split()) - dimensions, 1) if spaced else 1)
            yield b" ".join(name), values


def _binary_records(start: bytes, file: IO[bytes], dimensions: int) -> Iterator[tuple[bytes, bytes]]:
    size = dimensions * _FLOAT.itemsize
    held = start
    while True:
        block = file.read(_LONGEST_RECORD)
        held, at = held + block, 0
        while 0 <= (space := held.find(b" ", at)) < len(held) - size:
            yield held[at:space].lstrip(b"\n"), held[space + 1 : space + 1 + size]
            at = space + 1 + size
        held = held[at:]
        if not block or len(held) > 2 * _LONGEST_RECORD:
            return


def _parse(values: bytes, binary: bool, dimensions: int, place: str) -> Floats:
    try:
        vector = np.frombuffer(values, _FLOAT) if binary else np.array(values.split(), float)
    except ValueError as error:
        raise InputError(f"{place} holds something that is not a number") from error
    if len(vector) != dimensions or not np.isfinite(vector).all():
        raise InputError(f"{place} is not {dimensions} finite numbers")
    return vector
