"""High-recall screening: from exported references to a list of decisions."""

from esir.formats.export import EXPORT_SUFFIXES
from esir.references.record import Source
from esir.review.standing import Standing
from esir.screening.duplicates import Pair
from esir.screening.policy import Protocol
from esir.screening.prisma import Prisma
from esir.screening.project import Screening
from esir.screening.reference_files import citation, describe
from esir.screening.simulation import Simulation, simulate
from esir.screening.sources import Added
from esir.strategies.cal.prior import REVIEW_NAME

__all__ = [
    "EXPORT_SUFFIXES",
    "REVIEW_NAME",
    "Added",
    "Pair",
    "Prisma",
    "Protocol",
    "Screening",
    "Simulation",
    "Source",
    "Standing",
    "citation",
    "describe",
    "simulate",
]
