"""What `where=` means, so that every back end filters alike."""

from collections.abc import Iterable, Mapping
from datetime import date, time
from typing import Any

from esir.errors import InputError

Where = Mapping[str, Any]
"""As users write it: a metadata key, and a value or a list of values of which one must match."""

Filter = Mapping[str, tuple[str, ...]]
"""As back ends take it. A document passes when, for every key, one of its `filter_values` is listed."""


def filter_values(value: object) -> tuple[str, ...]:
    """The texts that a metadata value matches. Comparing text lets `--where year=1993` find the number 1993."""
    if isinstance(value, str):
        return (value,)
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        return filter_values(value.tolist())
    if isinstance(value, bool):
        return (str(value).lower(),)
    if isinstance(value, float) and value.is_integer():
        return (str(int(value)),)
    if value is None or isinstance(value, Mapping):
        return ()
    if isinstance(value, Iterable):
        return tuple(text for item in value for text in filter_values(item))
    return (value.isoformat() if isinstance(value, (date, time)) else str(value),)


def as_filter(where: Where | None) -> Filter:
    """Check a user's `where` and put it in the back ends' form."""
    if where is None:
        return {}
    if not isinstance(where, Mapping):
        raise InputError(f"where must be a mapping such as {{'label': 'sci.space'}}, not {where!r}.")
    for key, value in where.items():
        if value is None or isinstance(value, Mapping):
            raise InputError(f"where[{key!r}] must be a value or a list of values, not {value!r}.")
    return {str(key): filter_values(value) for key, value in where.items()}
