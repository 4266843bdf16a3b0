"""`auto` beside the engine's own feedback, on a task that had no part in choosing its constants."""

from contextlib import ExitStack
from statistics import fmean

from benchmarks import harness, quality
from esir.records import Topic

DRUGS = ("Cohen_Antihistamines", "Cohen_Estrogens", "Cohen_Triptans", "Cohen_ProtonPumpInhibitors")


def test_it_beats_tuned_more_like_this_at_finding_papers_on_a_drug(servers, screening_data, monkeypatch):
    """The query is one paper's title, and the papers that were gathered for the same review are relevant."""
    monkeypatch.setattr(quality, "REVIEW_QUERIES", dict.fromkeys(DRUGS))
    monkeypatch.setenv("ESIR_TEST_URL", ",".join(server.url for server in servers.values()))
    with ExitStack() as stack:
        url = stack.enter_context(harness.server("opensearch"))
        bench = quality.Bench("reviews", lambda: url, stack)
        papers = list(bench.documents())
        topics = [Topic(paper.id, paper.title) for paper in papers[::150]]
        qrels = {
            topic.id: {paper.id: 1 for paper in papers if paper.id.split("/")[0] == topic.id.split("/")[0]}
            for topic in topics
        }
        bench.truth = topics, qrels
        ours, peers = quality.reviewed(bench, bench.plain, "auto"), quality.peer_feedback(bench, tuned=True)
    assert fmean(ours.values()) > fmean(peers.values()) + quality.MARGIN
