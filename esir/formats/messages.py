"""Parts of error messages and warnings."""

from collections.abc import Iterable


def first_few(names: Iterable[str], count: int = 5) -> str:
    """Some ids or words in quotes, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - count:,} more" if len(listed) > count else ""
    return ", ".join(f"{name!r:.100}" for name in listed[:count]) + more
