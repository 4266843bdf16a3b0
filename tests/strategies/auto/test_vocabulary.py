"""A pool's columns do not depend on the pools before it."""

import pytest

import esir
from esir.strategies.auto import vocabulary
from esir.strategies.auto.vocabulary import Vocabulary


@pytest.mark.parametrize("remembered", [0, 100])
@pytest.mark.parametrize("earlier", [[], ["zebra", "launched", "orbit"]])
def test_forms_share_a_column_whatever_was_asked_before(tmp_path, monkeypatch, earlier, remembered):
    monkeypatch.setattr(vocabulary, "_MOST_REMEMBERED", remembered)
    with esir.create(tmp_path / "index") as index:
        index.add([esir.Document("a", "launch launched orbit zebra"), esir.Document("b", "launched moon")])
        corpus = index.corpus()
        Vocabulary(corpus, earlier)
        pool = Vocabulary(corpus, ["launch", "launched", "moon", "orbit"])
        Vocabulary(corpus, ["zebra"])
        assert (pool.width, pool.columns.tolist(), pool.df.tolist()) == (3, [0, 0, 1, 2], [1, 2, 1, 1])
        assert pool.find(corpus, ["orbiting", "zebra", "unheard", "launching"]).tolist() == [2, -1, -1, 0]
