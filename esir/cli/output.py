"""Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from heapq import nlargest
from typing import TYPE_CHECKING, Any

import click
import orjson

from esir.records.table import printable

if TYPE_CHECKING:
    from esir.strategies import Reason

_REASONS_SHOWN = 12


def print_json(value: object) -> None:
    """Print plain data, dataclasses, dates and numpy values as JSON."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    click.echo(orjson.dumps(value, lambda other: dict(other) if isinstance(other, Mapping) else str(other), options))


def say(text: str) -> None:
    """Tell the person something that is not a result."""
    click.echo(text, err=True)


def progress(items: Iterable[object] | None, label: str, total: int | None = None, *, leave: bool = True) -> Any:
    """A tqdm bar over the items, or with None one to update by hand. In a log it redraws seldom, and starts late."""
    from tqdm import tqdm

    pause, delay = (0.1, 0) if sys.stderr.isatty() else (10, 1)
    return tqdm(items, label, total, leave, unit="", mininterval=pause, delay=delay, disable=total == 0)


@contextmanager
def progress_of(label: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (done, total), behind a bar that appears when it is first called."""
    with ExitStack() as stack:
        bar = cache(lambda total: stack.enter_context(progress(None, label, total)))
        yield lambda done, total: bar(total).update(done - bar(total).n)


def say_reasons(reasons: Iterable["Reason"]) -> None:
    """Show the largest parts of a score, from the most favourable down."""
    largest = nlargest(_REASONS_SHOWN, reasons, key=lambda reason: abs(reason.weight))
    for reason in sorted(largest, key=lambda reason: -reason.weight):
        say(f"  {reason.weight:+.3f}  {printable(reason.text)}")
