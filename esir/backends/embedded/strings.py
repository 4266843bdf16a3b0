"""A segment's lists of strings, which are stored as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from esir.backends.embedded.arrays import ArrayFile
from esir.threads import lazy

_FEW = 100


class Strings(Sequence[str]):
    """Parsing all ids and terms would be most of the work of a process that searches once, so it parses only a few."""

    def __init__(self, file: ArrayFile, name: str) -> None:
        self._file, self._name = file, name
        self._asked = 0

    @lazy
    def parsed(self) -> list[str]:
        """The whole list."""
        strings: list[str] = self._file.parse(self._file[self._name].data)
        return strings

    def is_worth_parsing(self, wanted: int) -> bool:
        """Note that so many more strings are wanted, and tell whether to take them from `parsed`."""
        self._asked += wanted
        return self._asked > _FEW or self._quotes is None

    @lazy
    def _quotes(self) -> Any:
        """Where each string opens and closes, unless one holds an escape."""
        data = self._file[self._name]
        quotes = np.flatnonzero(data == ord('"'))
        return None if len(quotes) % 2 or (data == ord("\\")).any() else quotes.reshape(-1, 2)

    def __getitem__(self, at: Any) -> Any:
        start, end = self._quotes[at]
        return self._file.parse(self._file.unchecked(self._name)[start : end + 1].data)

    def __len__(self) -> int:
        return len(self._quotes)
