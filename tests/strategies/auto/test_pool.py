"""A pool's cosines are taken a few rows at a time."""

import numpy as np
import pytest

import esir
from esir.strategies.auto import pool
from esir.strategies.auto.need import Bans


@pytest.mark.parametrize(("room", "pieces"), [(0.5, [1] * 7), (3, [3, 3, 1]), (100, [7])])
def test_cosines_are_those_of_the_full_product_in_bounded_pieces(tmp_path, sample_posts, monkeypatch, room, pieces):
    with esir.create(tmp_path / "index") as index:
        index.add(sample_posts)
        corpus = index.corpus()
        candidates = pool.Pool(corpus, corpus.ids(), Bans.of(corpus, {}), dense=False)
    taken, product = [], pool.dense_product
    monkeypatch.setattr(pool, "_PRODUCTS_AT_ONCE", int(room * candidates.terms.nnz))
    monkeypatch.setattr(pool, "dense_product", lambda some, all: taken.append(some.shape[0]) or product(some, all))
    rows, terms = np.array([5, 0, 99, 17, 42, 3, 60]), candidates.terms.toarray()
    np.testing.assert_allclose(candidates.cosines(rows), terms @ terms[rows].T, atol=1e-6)
    assert taken == pieces
