"""A question that is asked while the thread would otherwise only wait for the answer to another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

_PENDING: ContextVar[Callable[[], object] | None] = ContextVar("errand", default=None)


@contextmanager
def errand(question: Callable[[], bool]) -> Iterator[Callable[[], bool]]:
    """Gives a function for the answer. The question is asked once: in the block's first wait, or by that function."""

    @cache
    def answer() -> bool:
        _PENDING.set(None)
        return question()

    token = _PENDING.set(answer)
    try:
        yield answer
    finally:
        _PENDING.reset(token)


def run_errand() -> None:
    """For a wire to call between sending a request and reading its answer."""
    if pending := _PENDING.get():
        pending()
