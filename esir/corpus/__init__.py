"""Exact scoring over a back end: the view of an index that strategies see."""

from esir.corpus.view import Corpus, Vectors

__all__ = ["Corpus", "Vectors"]
