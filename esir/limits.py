"""Stated limits, the same on every back end. Each is set above what users bring."""

from esir.errors import InputError, LimitError

DOCUMENT_CHARACTERS = 5_000_000
EXAMPLES = 1_000
ID_BYTES = 512  # the engines' own limit
METADATA_BYTES = 5_000_000
NOTE_CHARACTERS = 100_000
QUERY_CHARACTERS = 100_000
QUERY_TERMS = 1_000  # a bool query holds 1,024 clauses, and filters need a few
SEARCH_BYTES = 100 << 20  # one search through the proxy; the engines take no more
TERM_CHARACTERS = 255  # an analyzer cuts longer words to this
UPLOAD_BYTES = 500_000_000  # one file sent to the web page
K = 10_000  # the engines' result window


def check_whole(name: str, value: int, least: int, most: int) -> None:
    """Refuse a setting that is not a whole number within its bounds."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    if value > most:
        raise LimitError(f"{name} is {value:,}, and the limit is {most:,}.")


def check_k(k: int, name: str = "k") -> None:
    """Refuse a number of results that is not from 1 to the limit."""
    check_whole(name, k, 1, K)


def checked_query_text(text: object) -> str:
    """Refuse a query that is not text, or is too long."""
    if not isinstance(text, str):
        raise InputError(f"a query must be a string, query DSL or an esir.Query, not {type(text).__name__}.")
    if len(text) > QUERY_CHARACTERS:
        raise LimitError(f"the query has {len(text):,} characters, and the limit is {QUERY_CHARACTERS:,}.")
    return text


def check_note(text: str) -> None:
    """Refuse a note that is not text, or is too long."""
    if not isinstance(text, str):
        raise InputError(f"a note must be a string, not {text!r}.")
    if len(text) > NOTE_CHARACTERS:
        raise LimitError(f"the note has {len(text):,} characters, and the limit is {NOTE_CHARACTERS:,}.")
