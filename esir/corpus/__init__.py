"""Exact scoring over a back end: the view of an index that strategies see."""

from esir.corpus.explanation import Explanation, TermScore, explain
from esir.corpus.live import LiveCorpus
from esir.corpus.view import Corpus, Vectors

__all__ = ["Corpus", "Explanation", "LiveCorpus", "TermScore", "Vectors", "explain"]
