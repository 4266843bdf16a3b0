"""A check that is made while the thread would otherwise only wait for the answer to another request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PENDING: ContextVar[Callable[[], object] | None] = ContextVar("errand", default=None)


@contextmanager
def errand(check: Callable[[], object]) -> Iterator[None]:
    """Call `check` once: in the block's first wait, or else at its end. What it raises ends the block."""
    token = _PENDING.set(check)
    try:
        yield
    except Exception:
        run_errand()  # it may explain the failure
        raise
    else:
        run_errand()
    finally:
        _PENDING.reset(token)


def run_errand() -> None:
    """For a wire to call between sending a request and reading its answer."""
    if pending := _PENDING.get():
        _PENDING.set(None)
        pending()
