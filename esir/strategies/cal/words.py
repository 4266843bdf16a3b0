"""The words that screening learns from: folded, with stop words and numbers left in.

They stay places in one string of bytes, so that Python sees only a word that is new, and threads can do the rest.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np
from more_itertools import constrained_batches
from numpy.typing import ArrayLike, NDArray

from esir.records import Document
from esir.records.counts import Ints
from esir.records.document import characters
from esir.text.folding import INNER_AS_SPACES, Folding, strip_accents

Keys = NDArray[np.uint64]

MIXER = np.uint64(0x9E3779B97F4A7C15)
_BATCH_CHARACTERS = 1_000_000
_LONGEST = 128  # bytes; the rest of a word is ignored
_FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_SLOT_BITS = 20
_FOLDING = Folding(INNER_AS_SPACES)
_ASCII_FOLDING = _FOLDING.for_bytes()
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # scripts with no spaces between words


def batches(documents: Iterable[Document], most: int) -> Iterator[Sequence[Document]]:
    """Runs of at most so many documents, and of fewer where they are long. No documents give one empty run."""
    # glibc keeps twice the largest block that was ever freed. Without this one, which is never touched, it would hand
    # each batch's temporaries back to the system, and fault them in again for the next.
    np.empty(16 << 20, np.uint8)
    cut = constrained_batches(documents, _BATCH_CHARACTERS, most, characters, strict=False)
    yield next(cut, ())
    yield from cut


class Words:
    """The words of some texts, as UTF-8. Those of text i are numbered from `bounds[i]` up to `bounds[i + 1]`."""

    def __init__(self, texts: Iterable[str]) -> None:
        folded = (text.encode(errors="replace").translate(_ASCII_FOLDING) for text in texts)
        # Folding leaves no line break, so one can mark the end of each text.
        joined = b" \n ".join([b"", *folded, b" " * 8])
        self._bytes = joined if joined.isascii() else _unicode_folded(joined)
        self.starts, ends = _edges(self._bytes)
        self.sizes = np.minimum(ends - self.starts, _LONGEST)
        self.bounds = self.starts.searchsorted(np.flatnonzero(np.frombuffer(self._bytes, np.uint8) == ord("\n")))

    def spelled(self, numbers: Ints | slice = slice(None)) -> list[bytes]:
        """All the words, or these."""
        places = zip(self.starts[numbers].tolist(), self.sizes[numbers].tolist(), strict=True)
        return [self._bytes[start : start + size] for start, size in places]

    def bytes_at(self, places: Ints, sizes: Ints | int) -> Keys:
        """So many bytes, but at most 8, from each place as one integer. A word has a space before and after it."""
        windows: NDArray[Any] = np.ndarray((len(self._bytes) - 7,), "<u8", self._bytes, strides=(1,))
        read: Keys = windows[places] & _FIRST_BYTES.take(sizes, mode="clip")
        return read

    def hashes(self) -> Keys:
        """A 64-bit hash of each word."""
        hashes = self.bytes_at(self.starts, self.sizes) * MIXER
        longer, done = np.flatnonzero(self.sizes > 8), 8
        while len(longer):
            so_far, left = hashes[longer], self.sizes[longer] - done
            hashes[longer] = (
                (so_far ^ so_far >> np.uint64(29)) + self.bytes_at(self.starts[longer] + done, left)
            ) * MIXER
            longer, done = longer[left > 8], done + 8
        return hashes


class WordCache:
    """Remembers a 64-bit number for each of the words met lately. Threads may share it."""

    def __init__(self, numbers: Callable[[list[bytes]], ArrayLike]) -> None:
        self._numbers = numbers
        self._hashes, self._held = np.zeros((2, 1 << _SLOT_BITS), np.uint64)
        self._lock = Lock()

    def numbers(self, words: Words) -> Keys:
        """The number of each word."""
        hashes = words.hashes()
        with self._lock:
            slots = _slots(hashes)
            numbers: Keys = self._held.take(slots)
            missed = np.flatnonzero(self._hashes.take(slots) != hashes)
        new, first, which = np.unique(hashes[missed], return_index=True, return_inverse=True)
        found = np.asarray(self._numbers(words.spelled(missed[first])), np.uint64)
        numbers[missed] = found[which]
        slots, winners = np.unique(_slots(new), return_index=True)
        with self._lock:
            self._hashes[slots], self._held[slots] = new[winners], found[winners]
        return numbers


def _slots(hashes: Keys) -> Ints:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


def _edges(padded: bytes) -> tuple[Ints, Ints]:
    """Where each run between spaces starts, and where it ends."""
    filled = np.frombuffer(padded, np.uint8) > ord(" ")
    edges = np.flatnonzero(filled[1:] != filled[:-1])
    return edges[::2] + 1, edges[1::2] + 1


def _unicode_folded(padded: bytes) -> bytes:
    """Fold the runs that are not all ASCII. Each may become several words, or none."""
    starts, ends = _edges(padded)
    odd = np.zeros(len(starts), bool)
    odd[ends.searchsorted(np.flatnonzero(np.frombuffer(padded, np.uint8) > 127))] = True
    cuts = [0, *np.stack([starts[odd], ends[odd]], axis=1).ravel().tolist(), len(padded)]
    pieces = [padded[start:end] for start, end in pairwise(cuts)]
    pieces[1::2] = map(cache(_unicode_words), pieces[1::2])
    return b"".join(pieces)


def _unicode_words(run: bytes) -> bytes:
    folded = _UNSPACED.sub(r" \g<0> ", run.decode().translate(_FOLDING))
    words = (strip_accents(word[:_LONGEST]).encode()[:_LONGEST] for word in folded.split())
    return b" ".join(words).decode(errors="ignore").encode()  # without a letter that was cut in two
