"""Scores stay exact through writes, whoever makes them and however they end."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import esir
from esir import Document
from tests.corpora import WORDS, bags_of, random_documents
from tests.oracle import SCHEMES, Oracle, assert_same


def assert_exact(index, documents, words=("waa", "wac", "wbb", "wca"), k=8):
    oracle = Oracle(bags_of(documents))
    assert len(index) == len(oracle.ids)
    for scheme in SCHEMES:
        assert_same(
            index.search(" ".join(words), k=k, scheme=scheme), oracle.top(oracle.weigh(words, scheme), scheme, k)
        )


def python(script, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], text=True, **options)


def test_any_mix_of_writes_from_two_handles_stays_exact(places):
    handles = st.integers(0, 1)

    class Writes(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.live = {document.id: document for document in random_documents(0, 40)}
            first = places.index(self.live.values(), analyzer="plain", shards=2)
            self.handles = [first, esir.open(first.location)]

        @rule(handle=handles, seed=st.integers(0, 99), count=st.sampled_from([1, 2, 30]), first=st.integers(0, 70))
        def add_or_replace(self, handle, seed, count, first):
            documents = random_documents(seed, count, first)
            self.handles[handle].add(documents)
            self.live.update((document.id, document) for document in documents)

        @rule(handle=handles, word=st.sampled_from(WORDS[:12]))
        def flood_with_one_word(self, handle, word):
            documents = [Document(f"flood{number}", word) for number in range(60)]
            self.handles[handle].add(documents)
            self.live.update((document.id, document) for document in documents)

        @rule(handle=handles, first=st.integers(0, 70), count=st.sampled_from([1, 3, 100]))
        def delete(self, handle, first, count):
            ids = [f"d{number}" for number in range(first, first + count)]
            assert self.handles[handle].delete(ids) == [id for id in ids if self.live.pop(id, None)]

        @invariant()
        def both_are_exact(self):
            for handle in self.handles:
                assert_exact(handle, self.live.values())

    runs = 25 if places.embedded else 3
    run_state_machine_as_test(Writes, settings=settings(max_examples=runs, stateful_step_count=10))


def test_two_processes_can_write_at_once(make_index):
    index = make_index(random_documents(0, 50), analyzer="plain")
    assert_exact(index, random_documents(0, 50))
    script = """
import sys, esir
from tests.corpora import random_documents
index, first = esir.open(sys.argv[1]), int(sys.argv[2])
for step in range(5):
    index.add(random_documents(first + step, 10, first + 10 * step))
index.delete(f"d{first // 100}")
"""
    writers = [python(script, index.location, first) for first in (100, 200)]
    assert [writer.wait() for writer in writers] == [0, 0]
    added = [
        it for first in (100, 200) for step in range(5) for it in random_documents(first + step, 10, first + 10 * step)
    ]
    assert_exact(index, [it for it in random_documents(0, 50) + added if it.id not in ("d1", "d2")])


def test_threads_share_an_index(make_index):
    documents = random_documents(1, 160)
    index = make_index(documents[:100], analyzer="plain")

    def work(number):
        mine = documents[100 + 5 * number : 105 + 5 * number]
        index.add(mine)
        hits = index.search(index.expand("waa wab", relevant=[document.id for document in mine]))
        return len(hits) == 10 and all(index.get(document.id) == document for document in mine)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))
    assert_exact(index, documents)


def test_a_load_that_was_killed_is_completed_by_running_it_again(make_index):
    documents = random_documents(2, 5_000)
    index = make_index(documents[:10], analyzer="plain")
    script = """
import sys, time, esir
from tests.corpora import random_documents
def stalling():
    yield from random_documents(2, 4_500)
    print("stalled", flush=True)
    time.sleep(60)
esir.open(sys.argv[1]).add(stalling())
"""
    with python(script, index.location, stdout=subprocess.PIPE) as loader:
        assert loader.stdout.readline() == "stalled\n"
        loader.kill()
    assert_exact(index, list(index.corpus().scan()))
    index.add(documents)
    assert_exact(index, documents)


def test_a_bad_record_in_mid_load_loses_nothing_that_was_there(make_index):
    documents = random_documents(3, 2_500)
    index = make_index(documents[:20], analyzer="plain")
    with pytest.raises(esir.InputError, match="'bad'"):
        index.add([*documents[20:], Document("bad", metadata={"value": object()})])
    held = list(index.corpus().scan())
    assert set(documents[:20]) <= set(held)
    assert_exact(index, held)


def test_a_review_that_was_killed_keeps_every_acknowledged_judgment(make_index):
    index = make_index(random_documents(4, 400), analyzer="plain")
    script = """
import sys, esir
review = esir.open(sys.argv[1]).review("waa wab", strategy="rocchio", name="killed")
while hits := review.next(5):
    for hit in hits:
        review.judge(hit.id, "wab" in hit.document.text)
        print(hit.id, flush=True)
"""
    with python(script, index.location, stdout=subprocess.PIPE) as reviewer:
        acknowledged = [reviewer.stdout.readline().strip() for _ in range(12)]
        reviewer.kill()
        acknowledged += reviewer.stdout.read().split()
    marked = [mark.id for mark in index.review(name="killed").marks()]
    assert marked[: len(acknowledged)] == acknowledged
    assert len(marked) - len(acknowledged) <= 1
