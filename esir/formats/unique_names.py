"""Unique names for things that come under the same one."""

from collections.abc import Iterable


class UniqueNames:
    """Hands out each name once. One that is taken gets the next free number, as in "refs.ris (2)"."""

    def __init__(self, pattern: str = "{} ({})", taken: Iterable[str] = ()) -> None:
        self._pattern, self._last_number = pattern, dict.fromkeys(taken, 1)

    def __call__(self, name: str) -> str:
        """The name, or a numbered form of it that has not been handed out."""
        free = name
        while free in self._last_number:
            self._last_number[name] += 1
            free = self._pattern.format(name, self._last_number[name])
        self._last_number[free] = 1
        return free
