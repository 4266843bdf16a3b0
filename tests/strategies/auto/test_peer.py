"""`auto` beside the engine's own feedback, on data that had no part in choosing its constants."""

from contextlib import ExitStack
from statistics import fmean

from benchmarks import harness, quality


def test_it_beats_tuned_more_like_this_on_the_drug_reviews(servers, collections, monkeypatch):
    drugs = {review: query for review, query in quality.REVIEW_QUERIES.items() if review.startswith("Cohen")}
    monkeypatch.setattr(quality, "REVIEW_QUERIES", drugs)
    monkeypatch.setenv("ESIR_TEST_URL", ",".join(server.url for server in servers.values()))
    with ExitStack() as stack:
        url = stack.enter_context(harness.server("opensearch"))
        bench = quality.Bench("reviews", lambda: url, stack)
        ours, peers = quality.reviewed(bench, bench.plain, "auto"), quality.peer_feedback(bench, tuned=True)
    assert fmean(ours.values()) > fmean(peers.values()) + quality.MARGIN
