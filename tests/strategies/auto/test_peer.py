"""`auto` beside the engine's own feedback, on the collections that have no part in fitting it."""

from contextlib import ExitStack
from statistics import fmean

import pytest

from benchmarks import harness, quality


@pytest.mark.parametrize(
    ("collection", "least"), [("glosses", quality.MARGIN), ("senses", quality.MARGIN), ("claims", -quality.MARGIN)]
)
def test_it_leads_tuned_more_like_this_or_is_level_where_one_passage_answers(servers, monkeypatch, collection, least):
    monkeypatch.setenv("ESIR_TEST_URL", ",".join(server.url for server in servers.values()))
    with ExitStack() as stack:
        url = stack.enter_context(harness.server("opensearch"))
        bench = quality.Bench(collection, lambda: url, stack)
        ours, peers = quality.reviewed(bench, bench.plain, "auto"), quality.peer_feedback(bench, tuned=True)
    assert fmean(ours.values()) - fmean(peers.values()) > least
