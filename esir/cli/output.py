"""Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import click
import orjson

from esir.records import Hit

T = TypeVar("T")


def print_json(value: object) -> None:
    """Print plain data, dataclasses, dates and numpy values as JSON."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    click.echo(orjson.dumps(value, lambda other: dict(other) if isinstance(other, Mapping) else str(other), options))


def hit_json(hit: Hit) -> dict[str, Any]:
    """A hit as `--json` gives it."""
    return {"id": hit.id, "score": hit.score, "title": hit.document.title, "metadata": hit.document.metadata}


def say(text: str) -> None:
    """Tell the person something that is not a result."""
    click.echo(text, err=True)


def progress_bar(label: str, total: int | None = None) -> Any:
    """A tqdm bar. In a log it redraws seldom, and quick work shows nothing there."""
    from tqdm import tqdm

    pause = 0.1 if sys.stderr.isatty() else 10
    return tqdm(desc=label, total=total, unit="", file=sys.stderr, mininterval=pause, delay=0 if pause < 1 else 1)


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """The items, behind a progress bar."""
    with progress_bar(label, total) as bar:
        for item in items:
            yield item
            bar.update()


def some(ids: Iterable[str], most: int = 5) -> str:
    """The first few ids, for a message."""
    listed = list(ids)
    return ", ".join(map(repr, listed[:most])) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")
