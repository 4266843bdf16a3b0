"""The scoring mathematics: pure numpy, no I/O."""

from esir.weighting.ranking import best, contenders, settle, shortlist
from esir.weighting.schemes import (
    Statistics,
    bm25_saturation,
    document_weights,
    idf,
    log_tf,
    ltc_norms,
    query_weights,
    typed_weights,
    unit,
)

__all__ = [
    "Statistics",
    "best",
    "bm25_saturation",
    "contenders",
    "document_weights",
    "idf",
    "log_tf",
    "ltc_norms",
    "query_weights",
    "settle",
    "shortlist",
    "typed_weights",
    "unit",
]
