"""Judgments and search history, in SQLite."""

from esir.journal.database import Journal
from esir.journal.history import History, HistoryEntry
from esir.journal.log import VERDICTS, Mark, ReviewLog
from esir.journal.reviews import Reviews, ReviewSummary, SavedReview

__all__ = [
    "VERDICTS",
    "History",
    "HistoryEntry",
    "Journal",
    "Mark",
    "ReviewLog",
    "ReviewSummary",
    "Reviews",
    "SavedReview",
]
