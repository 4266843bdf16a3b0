"""Likeness and the graph, against plain numpy."""

import numpy as np
import pytest

from esir.records.counts import TermCounts
from esir.strategies.auto.graph import Graph
from esir.strategies.auto.likeness import Likeness
from esir.weighting import unit


def likeness_of(matrix, embeddings=None):
    counts = TermCounts.from_rows({f"t{column:04}": 1 for column in row.nonzero()[0]} for row in matrix)
    cells = [matrix[row, int(term[1:])] for row in range(len(matrix)) for term in counts.row(row)]
    return Likeness(counts, np.array(cells), embeddings, 0.3)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("size", [1, 40, 400])
def test_likeness_is_the_cosine(size, dense):
    random = np.random.default_rng(size)
    terms = unit(random.random((size, 300)) * (random.random((size, 300)) < 1 / np.arange(1, 301)))
    embeddings = unit(random.normal(size=(size, 8))).astype(np.float32) if dense else None
    expected = terms @ terms.T
    if dense:
        centred = unit(embeddings - np.vstack([embeddings, np.zeros((20, 8))]).mean(axis=0))
        expected = 0.7 * expected + 0.3 * centred @ centred.T
    rows = np.arange(size)[::3]
    assert likeness_of(terms, embeddings).rows(rows) == pytest.approx(expected[rows].clip(min=0), abs=1e-5)


def test_a_score_spreads_within_its_cluster_and_no_further():
    terms = unit(np.array([[1, 1, 0, 0, 0], [0, 1, 1, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1.0]]))
    graph, scores = Graph(likeness_of(terms), 15), np.array([1, 0, 0, 0, 0.5])
    assert graph.neighbours(1).tolist() == [0, 2]
    assert graph.spread(scores, 0.5, 1)[2:].tolist() == [0, 0, 0.5]
    spread = graph.spread(scores, 0.5, 4)
    assert spread[0] > spread[1] > spread[2] > spread[3] == 0
    assert graph.spread(np.ones(5), 0.9, 8) == pytest.approx(1)


def test_a_long_document_is_compared_by_its_heaviest_terms():
    terms = unit(np.array([np.arange(1.0, 601), np.arange(600) < 100, np.arange(600) >= 500]))
    assert likeness_of(terms).rows(np.array([0]))[0] == pytest.approx([1, 0, terms[0] @ terms[2]], abs=1e-6)
