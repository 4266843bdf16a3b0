"""The check for other writers travels with a search, which is never the worse for it."""

from contextlib import suppress

import pytest

import esir
from esir import Document
from tests.corpora import bags_of
from tests.oracle import Oracle, assert_same
from tests.proxy import Response

TEAS = [Document("a", "tea cup"), Document("b", "tea pot pot"), Document("c", "stone")]


def steady(index):
    for _ in range(2):
        index.search("tea")
    return index


def test_a_search_and_its_check_are_one_request(new_index, proxy):
    new_index(TEAS)
    index = steady(new_index(url=proxy.url, exist_ok=True))
    proxy.requests.clear()
    assert [hit.document for hit in index.search("tea")] == TEAS[:2]
    assert len(proxy.requests) == 1


def test_another_writers_change_shows_in_the_very_next_search_and_page(new_index):
    writer = new_index(TEAS)
    reader, documents = esir.open(writer.location), list(TEAS)
    review = reader.review("tea", strategy="rocchio")
    for number, find in enumerate([lambda: reader.search("tea", user="u1"), review.next]):
        steady(reader)
        documents.append(Document(f"new{number}", "tea"))
        writer.add(documents[-1])
        assert_same(find(), Oracle(bags_of(documents)).top({"tea": 1}, "ltc.lnn", 10))
    assert (len(reader.history("u1")), review.round) == (1, 0)


def test_an_error_counts_only_if_it_comes_from_the_current_revision(new_index):
    class NeedsFour:
        def rank(self, corpus, query, judgments, k):
            if len(corpus) < 4:
                raise ValueError("too few")
            return corpus.search(query, k)

    writer = new_index(TEAS)
    review = steady(esir.open(writer.location)).review("stone", strategy=NeedsFour())
    with pytest.raises(ValueError, match="too few"):
        review.next()
    writer.add(Document("d", "wall"))
    assert review.next().ids == ["c"]


def test_work_that_needs_no_request_is_still_checked_once(new_index, proxy):
    writer = new_index(TEAS)
    reader = steady(new_index(url=proxy.url, exist_ok=True))
    assert reader.search("wall").ids == []
    proxy.requests.clear()
    assert reader.search("wall").ids == []
    assert len(proxy.requests) == 1
    writer.add(Document("d", "wall"))
    assert reader.search("wall").ids == ["d"]


@pytest.mark.parametrize("deletions", [1, 5])
def test_a_candidate_that_another_client_deletes_between_two_requests_is_no_error(new_index, deletions):
    class Rescoring:
        def rank(self, corpus, query, judgments, k):
            ids = corpus.ids()
            if len(ids) > 20 - deletions:
                writer.delete(ids[-1])
            return corpus.hits(ids, corpus.vectors(ids, "bm25").dot(query), k)

    writer = new_index(Document(f"d{n:02}", "tea") for n in range(20))
    page = esir.open(writer.location).review("tea", strategy=Rescoring()).next(3)
    assert [hit.id for hit in page] == writer.corpus().ids()[::-1][:3]


def test_a_check_that_fails_is_an_error(new_index, proxy):
    new_index(TEAS)
    index = steady(new_index(url=proxy.url, exist_ok=True))
    proxy.inject(lambda it, forward: Response(403, {}) if b"revision" in it.body else forward(it), times=None)
    with pytest.raises(esir.ServerError, match="403"):
        index.search("tea")


def test_a_failed_check_counts_even_if_a_strategy_swallows_it(new_index, proxy):
    class Careless:
        def rank(self, corpus, query, judgments, k):
            with suppress(Exception):
                corpus.search(query, k)
            return corpus.search(query, k)

    new_index(TEAS)
    review = steady(new_index(url=proxy.url, exist_ok=True)).review("tea", strategy=Careless())
    proxy.inject(lambda it, forward: Response(403, {}) if b"revision" in it.body else forward(it), times=None)
    with pytest.raises(esir.ServerError, match="403"):
        review.next()
