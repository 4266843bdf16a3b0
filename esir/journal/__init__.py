"""Judgments and search history, in SQLite."""

from esir.journal.database import Journal
from esir.journal.history import History, HistoryEntry
from esir.journal.log import ReviewLog
from esir.journal.marks import STAGES, VERDICTS, Mark
from esir.journal.reviews import Reviews, ReviewSummary, SavedReview

__all__ = [
    "STAGES",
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
