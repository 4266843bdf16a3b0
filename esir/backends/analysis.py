"""The analyzer of a stored index, and whether the installed one still behaves as it did."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from esir.backends.protocol import Snapshot
from esir.errors import StorageError
from esir.records import Query, Scope
from esir.records.counts import TermCounts
from esir.text import OwnAnalyzer, Token, get_analyzer

_AUDITED = 300  # documents
# English stems of words that Snowball 2 and 3 stem differently.
_CHANGED_STEMS = "univers universiti organ organiz later emerg emergenc intern internat past even ad geologist geolog"


def stored_analyzer(name: str, version: int, fingerprint: str | None, snapshot: Callable[[], Snapshot]) -> OwnAnalyzer:
    """The analyzer that an index recorded. If it would give other terms today, it raises when it is used.

    Format 1 recorded no fingerprint, so there a stemmer is tried on some of the index's own documents.
    """
    analyzer = get_analyzer(name, version)
    if fingerprint is None and name.startswith("stem:"):
        return _CheckedOnUse(analyzer, lambda: _reproduces(analyzer, snapshot()))
    return analyzer if fingerprint in (None, analyzer.fingerprint) else _CheckedOnUse(analyzer, lambda: False)


class _CheckedOnUse:
    """An analyzer that is checked at its first use, so that the index can still be described, upgraded or dropped."""

    def __init__(self, analyzer: OwnAnalyzer, check: Callable[[], bool]) -> None:
        self.name, self.version, self.fingerprint = analyzer.name, analyzer.version, analyzer.fingerprint
        self._analyzer, self._check, self._passed = analyzer, check, False

    def terms(self, text: str) -> list[str]:
        return self._checked().terms(text)

    def tokens(self, text: str) -> Iterator[Token]:
        return self._checked().tokens(text)

    def count(self, texts: Sequence[str]) -> TermCounts:
        return self._checked().count(texts)

    def _checked(self) -> OwnAnalyzer:
        self._passed = self._passed or self._check()
        if not self._passed:
            raise StorageError(
                f"this index was made when the {self.name} analyzer gave other terms (its stemmer or word lists have "
                "changed), so searches would miss documents. Run `esir upgrade INDEX`; it keeps reviews."
            )
        return self._analyzer


def _reproduces(analyzer: OwnAnalyzer, snapshot: Snapshot) -> bool:
    """Whether a sample of the documents, and some that hold a stem known to have changed, give their stored counts."""
    sample = {document.id for document in islice(snapshot.scan(Scope()), _AUDITED)}
    for stem in _CHANGED_STEMS.split():
        sample.update(snapshot.search(Query({stem: 1.0}, "bm25"), 10, Scope()).ids)
    documents = snapshot.documents(sorted(sample))
    stored, counted = snapshot.counts(list(documents)), analyzer.count([it.content for it in documents.values()])
    return all(stored.row(at) == counted.row(at) for at in range(len(documents)))
