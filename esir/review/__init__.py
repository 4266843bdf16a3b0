"""The one loop: search, judge, search better."""

from esir.review.judge import Judge, JudgeError
from esir.review.marking import Outcome
from esir.review.policy import Policy
from esir.review.progress import Progress
from esir.review.session import Review

__all__ = ["Judge", "JudgeError", "Outcome", "Policy", "Progress", "Review"]
