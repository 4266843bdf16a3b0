from statistics import fmean

import pytest

from benchmarks import quality


def test_the_peer_reproduces_its_known_figures_on_medlars(servers, collections, monkeypatch):
    monkeypatch.setenv("ESIR_TEST_URL", ",".join(server.url for server in servers.values()))
    results = quality.measure(["bm25", "tuned", "rocchio"], ["med"])
    means = {row: fmean(scores["med"].values()) for row, scores in results.items()}
    assert [means["bm25"], means["tuned"]] == pytest.approx([0.526, 0.663], abs=0.002)
    assert f"| {means['rocchio']:.3f} |" in quality.map_table(results, ["med"])
