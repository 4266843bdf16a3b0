"""Active learning for high recall: a classifier over the whole index, trained anew as labels come."""

from esir.strategies.cal.prior import Prior
from esir.strategies.cal.strategy import TRANSFERS, Cal, Fastread

__all__ = ["TRANSFERS", "Cal", "Fastread", "Prior"]
