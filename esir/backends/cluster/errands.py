"""A check that is made while the thread would otherwise only wait for the answer to another request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PENDING: ContextVar[Callable[[], object] | None] = ContextVar("errand", default=None)


@contextmanager
def errand(check: Callable[[], object]) -> Iterator[None]:
    """Call `check` once: in the block's first wait, or else at its end. What it raises ends the block."""
    failures: list[BaseException] = []

    def noted() -> None:
        try:
            check()
        except BaseException as failure:
            failures.append(failure)
            raise

    token = _PENDING.set(noted)
    try:
        yield
    except Exception:
        run_errand()  # it may explain the failure
        raise
    else:
        run_errand()
        if failures:  # the block caught it, and went on unchecked
            raise failures[0]
    finally:
        _PENDING.reset(token)


def run_errand() -> None:
    """For a wire to call between sending a request and reading its answer."""
    if pending := _PENDING.get():
        _PENDING.set(None)
        pending()
