"""The parts of an `auto` score, in words."""

from collections import defaultdict

import numpy as np

from esir.corpus import Corpus
from esir.records import Document, Query
from esir.records.counts import Floats, Ints
from esir.records.table import printable
from esir.strategies.auto.signals import Evidence, Signals, leading
from esir.strategies.protocol import Reason

_WORDS = 5
_SLIGHT = 0.02  # of the strongest reason
_CAUSES = {
    "words": ("words", "all words", "subject words", "cosine"),
    "title": ("title",),
    "stressed": ("stressed",),
    "meaning": ("meaning",),
    "relevant": ("like relevant", "nearest relevant", "regression"),
    "relevant meaning": ("meaning of nearest relevant", "meaning regression"),
    "nonrelevant": ("unlike nonrelevant", "regression away", "far from nonrelevant", "meaning regression away"),
}
_CAUSE_OF = {signal: cause for cause, signals in _CAUSES.items() for signal in signals}


def reasons(corpus: Corpus, evidence: Evidence, parts: Signals, id: str) -> list[Reason]:
    """What moves a candidate's score, strongest first. What lowers it has a negative weight."""
    teller = _Teller(corpus, evidence, id)
    weights: defaultdict[str, float] = defaultdict(float)
    for signal, part in parts.items():
        cause = _CAUSE_OF.get(signal, "company")
        # The graph's signals have no natural zero, so they are told against the middling candidate.
        weights[cause] += float(part[teller.row] - (np.median(part) if cause == "company" else 0))
    slight = _SLIGHT * max(map(abs, weights.values()))
    told = [(teller.tell(cause, weight), weight) for cause, weight in weights.items() if abs(weight) > slight]
    return sorted((Reason(text, weight) for text, weight in told if text), key=lambda reason: -reason.weight)


class _Teller:
    def __init__(self, corpus: Corpus, evidence: Evidence, id: str) -> None:
        self.corpus, self.evidence, self.pool = corpus, evidence, evidence.pool
        self.row = self.pool.row_of[id]
        self.document = self._document(self.row)
        self.cells = self.pool.terms[self.row].toarray()[0]
        terms = list(corpus.snapshot.counts([id]).terms)
        self.term_of = dict(zip(self.pool.vocabulary.find(corpus, terms).tolist(), terms, strict=True))

    def tell(self, cause: str, weight: float) -> str:
        """The sentence for a cause, or nothing where there is nothing true to say."""
        evidence = self.evidence
        if cause == "company":
            return self._company(weight)
        if cause == "nonrelevant":
            return self._resemblance(evidence.nonrelevant, "not relevant") if weight < 0 else ""
        if weight < 0:
            return ""
        if cause == "relevant":
            return self._resemblance(evidence.relevant, "relevant")
        if cause == "meaning":
            return "is close in meaning to the query"
        if cause == "relevant meaning":
            closest = self._closest(evidence.relevant, by_meaning=True)
            return "" if closest is None else f"is close in meaning to {self._name(closest)}, which you marked relevant"
        if cause == "stressed":
            return f"has {self._words(evidence.stressed)}, which you stressed"
        if cause == "words":
            return f"has {self._words(evidence.words)} from your query"
        in_title = np.isin(np.arange(len(self.cells)), list(self.pool.titles(self.corpus, np.array([self.row]))[0]))
        words = self._words(evidence.words * in_title)
        return words and f"has {words} in its title"

    def _company(self, weight: float) -> str:
        if not self.evidence.reached[self.row]:
            return "has nothing in common with the query or with a relevant document"
        links = self.pool.graph.outward[self.row].toarray()[0]
        links[self.row] = 0
        if not links.any():
            return ""
        shared = self._words(links @ self.pool.terms)
        return f"is like documents that rank {'high' if weight > 0 else 'low'}{shared and f' (shares {shared})'}"

    def _resemblance(self, rows: Ints, verdict: str) -> str:
        closest = self._closest(rows, by_meaning=False)
        if closest is None:
            return f"is near documents that you marked {verdict}" if len(rows[rows != self.row]) else ""
        shared = self._words(self.pool.terms[closest].toarray()[0])
        return f"shares {shared} with {self._name(closest)}, which you marked {verdict}"

    def _closest(self, rows: Ints, *, by_meaning: bool) -> int | None:
        rows, meanings = rows[rows != self.row], self.pool.meanings
        if by_meaning and meanings is not None:
            cosines = meanings[rows] @ meanings[self.row]
        else:
            cosines = self.pool.terms[rows] @ self.cells
        return int(rows[cosines.argmax()]) if cosines.max(initial=0) > 0 else None

    def _words(self, weights: Floats) -> str:
        """The document's own words for the stems that it shares most with these weights."""
        shared = weights * self.cells
        terms = [self.term_of[column] for column in leading(shared, np.flatnonzero(shared), _WORDS)]
        worded = self.corpus.worded(Query(dict.fromkeys(terms, 1.0)), texts=[self.document.content])
        return ", ".join(f"“{worded.word(term)}”" for term in terms)

    def _name(self, row: int) -> str:
        document = self._document(row)
        return f"“{printable(document.title or document.text[:200], 50)}”"

    def _document(self, row: int) -> Document:
        id = self.pool.ids[row]
        return self.corpus.documents([id]).get(id) or Document(id, title=id)
