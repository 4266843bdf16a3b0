"""The one loop: search, judge, search better."""

from esir.review.progress import Progress
from esir.review.session import Review

__all__ = ["Progress", "Review"]
