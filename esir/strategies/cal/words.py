"""The words that screening learns from: folded, with stop words and numbers left in."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from more_itertools import constrained_batches
from numpy.typing import NDArray

from esir.limits import TERM_CHARACTERS
from esir.records import Document
from esir.records.counts import Ints, gather_runs, offsets
from esir.records.document import characters
from esir.text.chunks import split_chunks
from esir.text.folding import INNER_AS_SPACES, UNSPACED, Folding, strip_accents
from esir.threads import ForkSafeLock

Keys = NDArray[np.uint64]

KEY_BYTES = 8
_BATCH_CHARACTERS = 4_000_000
_FOLDING = Folding(INNER_AS_SPACES)
_ASCII_FOLDING = _FOLDING.for_bytes()
_UNSPACED = re.compile(f"[{UNSPACED}]")


def batches(documents: Iterable[Document], most: int) -> Iterator[Sequence[Document]]:
    """Runs of at most so many documents, and of fewer where they are long. No documents give one empty run."""
    cut = constrained_batches(documents, _BATCH_CHARACTERS, most, characters, strict=False)
    yield next(cut, ())
    yield from cut


def words(text: str) -> list[str]:
    """A text's words, in their order."""
    if text.isascii() and text.isalnum():
        return [text.lower()[:TERM_CHARACTERS]]
    folded = _UNSPACED.sub(r" \g<0> ", text.translate(_FOLDING))
    return [bare for word in folded.split() if (bare := strip_accents(word[:TERM_CHARACTERS]))]


class WordKeys:
    """Turns texts into the 64-bit keys of their words. `keys_of` gives a word's keys, packed, and is asked once."""

    def __init__(self, keys_of: Callable[[str], bytes]) -> None:
        self._lock = ForkSafeLock()
        self._packed = cache(lambda chunk: b"".join(map(keys_of, words(chunk))))

    def of(self, texts: Sequence[str]) -> tuple[Keys, Ints]:
        """All keys in their order, and the bounds between the texts. Threads may call it at once."""
        listed, which, bounds = split_chunks(texts, _ASCII_FOLDING)
        with self._lock:
            packed = list(map(self._packed, listed))
        sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // KEY_BYTES
        starts, places = gather_runs(offsets(sizes), which)
        return np.frombuffer(b"".join(packed), "<u8")[places], starts[bounds]
