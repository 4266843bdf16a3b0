"""The graph's fast paths against plain numpy."""

import numpy as np
import pytest
from scipy import sparse

from esir.strategies.auto.graph import _MEANING, Graph, _nearest
from esir.strategies.matrices import unit_rows


def documents(size, seed=0):
    random = np.random.default_rng(seed)
    held = random.random((size, 400)) < 1 / np.arange(2, 402)
    return unit_rows(sparse.csr_matrix(held * random.random((size, 400), dtype=np.float32)))


def test_neighbours_are_those_of_the_full_product():
    terms, meanings = documents(600), np.random.default_rng(1).normal(size=(600, 8)).astype(np.float32) / 3
    expected = terms.toarray() @ terms.toarray().T + _MEANING * np.maximum(meanings @ meanings.T, 0) ** 2
    np.fill_diagonal(expected, 0)
    neighbours, likeness = _nearest(terms, meanings, 20)
    np.testing.assert_allclose(likeness, np.sort(expected)[:, -20:], rtol=1e-3)
    np.testing.assert_allclose(likeness, np.take_along_axis(expected, neighbours, 1), rtol=1e-3)


@pytest.mark.parametrize("size", [1, 2, 3, 30, 300])
def test_both_operators_average(size):
    graph = Graph.of(documents(size), None)
    for operator in (graph.outward, graph.mutual):
        assert operator.min() >= 0
        np.testing.assert_allclose(operator @ np.ones(size), 1, rtol=1e-5)


def test_a_walk_stays_among_linked_documents():
    terms = unit_rows(sparse.csr_matrix(np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]], "f")))
    reached = Graph.of(terms, None).walk(np.array([1.0, 0, 0, 0]))
    assert reached[0] > reached[1] > reached[2] > reached[3] == 0
