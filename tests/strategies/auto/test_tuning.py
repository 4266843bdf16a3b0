"""The fit that makes auto's weights."""

from contextlib import ExitStack

from benchmarks import tuning
from benchmarks.quality import Bench
from esir.strategies.auto.weights import Weights


def test_a_fit_keeps_its_promises_and_beats_the_typed_words(collections):
    with ExitStack() as stack:
        bench = Bench("med", str, stack)
        fitted = tuning.fit(list(tuning.lessons(bench, bench.plain, 8, dense=False)), dense=False)
        for table in (fitted.first, fitted.second):
            assert all(min(row) >= tuning.FLOORS.get(name, 0) for name, row in table.items())
        words = {"words": [1, 1, 1, 1]}
        plain, learnt = (tuning.mean_ap(bench, bench.plain, it, dense=False) for it in (Weights(words, words), fitted))
        assert learnt > plain + 0.1
