"""Moving an index on to the current analyzer and format."""

from esir.backends.writing import Progress, Writable
from esir.text import Analyzer, get_analyzer


def is_outdated(analyzer: Analyzer) -> bool:
    """Whether an index's analyzer is not known to be the one that a new index of that name would get."""
    return analyzer is not get_analyzer(analyzer.name)


def upgrade(backend: Writable, progress: Progress | None) -> None:
    """Analyse every document anew. Ids stay, and so do marks; a review analyses its own query again when it resumes."""
    backend.reanalyze(get_analyzer(backend.analyzer.name), progress)
