"""Telling when an index would gain from `Index.upgrade`."""

from esir.text import Analyzer, get_analyzer


def is_outdated(analyzer: Analyzer) -> bool:
    """Whether an index's analyzer is not known to be the one that a new index of that name would get."""
    return analyzer is not get_analyzer(analyzer.name)
