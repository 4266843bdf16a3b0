"""Splits a batch of texts into chunks with numpy, so that Python sees each distinct chunk and not each occurrence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from esir.records.counts import Ints, offsets, run_places
from esir.text.folding import INNER_PUNCTUATION

_SPACE = ord(" ")
_MATTERS_IN_NUMBERS = bytes(chr(code) in INNER_PUNCTUATION.replace("'", "") for code in range(256))
_STARTS_NO_NUMBER = np.array([code < 128 and chr(code) not in "0123456789.-" for code in range(256)])
# Chunks are compared by so many bytes, read as two integers.
_KEY_BYTES = 16
_KEY_MASKS = np.array([[0xFF] * kept + [0] * (_KEY_BYTES - kept) for kept in range(_KEY_BYTES + 1)], np.uint8)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Chunks(NamedTuple):
    """Text i consists of `listed[which[j]]` for j in `bounds[i:i + 2]`. Few chunks are listed more than once."""

    listed: list[str]
    which: Ints
    bounds: Ints


def split_chunks(texts: Sequence[str], separate: bytes) -> Chunks:
    """The runs of UTF-8 that stand between spaces once the table `separate` has been applied."""
    raw = [text.encode("utf-8", "surrogatepass") for text in texts]
    joined = _without_outer_punctuation(b" ".join([b"", *raw, b" " * _KEY_BYTES]).translate(separate))
    codes = np.frombuffer(joined, np.uint8)
    filled = codes != _SPACE
    edges = np.flatnonzero(filled[1:] != filled[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    chosen_for = _representatives(joined, starts, ends - starts)
    chosen = np.flatnonzero(chosen_for == np.arange(len(chosen_for)))
    place = np.empty(len(chosen_for), np.intp)
    place[chosen] = np.arange(len(chosen))
    # Each chunk is taken with the space after it, so that one `split` makes all the strings.
    places = run_places(starts[chosen], ends[chosen] + 1 - starts[chosen])[1]
    listed = codes[places].tobytes().decode(errors="surrogatepass").split(" ")[:-1]
    return Chunks(listed, place[chosen_for], np.searchsorted(starts, offsets([len(text) + 1 for text in raw])))


def _without_outer_punctuation(padded: bytes) -> bytes:
    """Blank the punctuation that is not part of a number, so that "end." and "end," are the same chunk."""
    codes = np.frombuffer(padded, np.uint8).copy()
    marks = np.flatnonzero(np.frombuffer(padded.translate(_MATTERS_IN_NUMBERS), bool))
    codes[marks[_STARTS_NO_NUMBER[codes[marks + 1]]]] = _SPACE
    return codes.tobytes()


def _representatives(padded: bytes, starts: Ints, sizes: Ints) -> Ints:
    """For each chunk, an equal one to stand for it, from a hash table. A long or colliding chunk stands for itself."""
    windows = np.ndarray((len(padded) - _KEY_BYTES + 1,), f"V{_KEY_BYTES}", padded, strides=(1,))
    keys = windows[starts].view(np.uint64) & _KEY_MASKS.view(np.uint64).take(sizes, axis=0, mode="clip").ravel()
    heads, tails = keys[::2].copy(), keys[1::2].copy()
    bits = max(len(starts).bit_length() - 1, 1)
    slots = ((heads + tails * np.uint64(31)) * _GOLDEN_RATIO >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.intp)
    table[slots] = np.arange(len(starts))
    chosen_for: Ints = table[slots]
    alone = np.flatnonzero((heads[chosen_for] != heads) | (tails[chosen_for] != tails) | (sizes >= _KEY_BYTES))
    chosen_for[alone] = alone
    return chosen_for
