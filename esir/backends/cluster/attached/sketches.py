"""Rough term counts, made here from texts that came with the hits. They cost no request."""

import re
from collections.abc import Sequence

import numpy as np

from esir.backends.cluster.attached.layout import Layout
from esir.backends.cluster.attached.target import Target
from esir.records import Document
from esir.records.counts import Counted, TermCounts
from esir.text import get_analyzer, languages

_SAMPLE = 500  # documents that show how common a word is; exact frequencies re-rank no better
_CHARACTERS = 4_000
_WITHOUT_SPACES = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, Japanese and Chinese


class Sketcher:
    """Good for comparing documents with each other. Its terms are not the engine's, and are never searched for."""

    def __init__(self, target: Target, layout: Layout) -> None:
        language = next((text.analyzer for text in layout.fields if text.analyzer in languages()), "english")
        self._analyzer = get_analyzer(f"stem:{language}")
        body = {
            "query": {"function_score": {"random_score": {"seed": 0, "field": "_seq_no"}}},
            "size": min(_SAMPLE, layout.window),
            "_source": layout.text_sources,
            "track_total_hits": False,
        }
        sample = self._count(list(map(layout.document, target.search(body)["hits"]["hits"])))
        self._sampled = len(sample)
        df = np.bincount(sample.columns, minlength=len(sample.terms))
        self._df = dict(zip(sample.terms, df.tolist(), strict=True))

    def counted(self, documents: Sequence[Document]) -> Counted:
        """The documents' counts, with frequencies in the sample."""
        counts = self._count(documents)
        df = np.array([self._df.get(term, 0) for term in counts.terms], np.int64)
        return Counted(counts, df, self._sampled)

    def _count(self, documents: Sequence[Document]) -> TermCounts:
        texts = (document.content[:_CHARACTERS] for document in documents)
        return self._analyzer.count([it if it.isascii() else _WITHOUT_SPACES.sub(r" \g<0> ", it) for it in texts])
