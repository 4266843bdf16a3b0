"""Reading values out of a document's `_source`."""

from collections.abc import Iterable, Mapping
from typing import Any


def flatten(source: Mapping[str, Any]) -> dict[str, Any]:
    """A `_source` under dotted names. The values within a list of objects are gathered into lists."""
    flat: dict[str, Any] = {}

    def put(name: str, value: Any, listed: bool) -> None:
        if isinstance(value, dict):
            for key, inner in value.items():
                put(f"{name}.{key}", inner, listed)
        elif isinstance(value, list) and (listed or any(isinstance(item, (dict, list)) for item in value)):
            for item in value:
                put(name, item, True)
        elif listed or name in flat:
            if not isinstance(held := flat.setdefault(name, []), list):
                held = flat[name] = [held]
            held.extend(_as_list(value))
        else:
            flat[name] = value

    for key, value in source.items():
        put(key, value, False)
    return flat


def texts(values: Mapping[str, Any], paths: Iterable[str]) -> list[str]:
    """The texts at some paths of a flattened `_source`. A text field takes numbers and booleans too."""
    return [
        # The engines keep half of a surrogate pair, which nothing can print.
        item.encode(errors="replace").decode() if isinstance(item, str) else str(item).lower()
        for path in paths
        for item in _as_list(values.get(path))
        if item is not None and item != ""
    ]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
