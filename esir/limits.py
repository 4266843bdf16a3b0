"""Stated limits, the same on every back end. Each is set above what users bring."""

from esir.errors import InputError, LimitError

DOCUMENT_CHARACTERS = 5_000_000
ID_BYTES = 512  # the engines' own limit
METADATA_BYTES = 5_000_000
NOTE_CHARACTERS = 100_000
QUERY_CHARACTERS = 100_000
QUERY_TERMS = 1_000  # a bool query holds 1,024 clauses, and filters need a few
TERM_CHARACTERS = 255  # an analyzer cuts longer words to this
UPLOAD_BYTES = 500_000_000  # one file sent to the web page
K = 10_000  # the engines' result window


def check_k(k: int, name: str = "k") -> None:
    """Refuse a number of results that is not a whole number from 1 to the limit."""
    if isinstance(k, bool) or not hasattr(k, "__index__") or k < 1:
        raise InputError(f"{name} must be a whole number of 1 or more, not {k!r}.")
    if k > K:
        raise LimitError(f"{name} is {k:,}, and the limit is {K:,}.")


def check_note(text: str) -> None:
    """Refuse a note that is not text, or is too long."""
    if not isinstance(text, str):
        raise InputError(f"a note must be a string, not {text!r}.")
    if len(text) > NOTE_CHARACTERS:
        raise LimitError(f"the note has {len(text):,} characters, and the limit is {NOTE_CHARACTERS:,}.")
