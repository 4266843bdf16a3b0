import os

import pytest

from esir.text import get_analyzer
from esir.text.worker import Worker

TEXTS = ["Crème brûlée, 2 geese", "", "geese geese"]
ROWS = [{"creme": 1, "brulee": 1, "two": 1, "goose": 1}, {}, {"goose": 2}]


@pytest.fixture
def worker(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with Worker(get_analyzer("english")) as worker:
        yield worker


def counted(worker, texts):
    counts = worker.submit(texts).result()
    return [counts.row(at) for at in range(len(counts))]


def test_the_child_counts_batch_after_batch(worker):
    assert (counted(worker, TEXTS), counted(worker, [""]), counted(worker, TEXTS[::-1])) == (ROWS, [{}], ROWS[::-1])
    assert worker._child.poll() is None


def test_the_counts_are_the_same_when_the_child_dies(worker):
    worker._child.kill()
    assert counted(worker, TEXTS) == counted(worker, TEXTS) == ROWS


def test_batches_that_the_child_has_no_time_for_are_counted_here(worker):
    batches = [[f"goose{number}"] for number in range(40)]
    futures = list(map(worker.submit, batches))
    assert [future.result().row(0) for future in futures] == [{text: 1} for (text,) in batches]


def test_the_counts_are_the_same_when_the_childs_python_prints_as_it_starts(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('X marks the spot', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with Worker(get_analyzer("english")) as worker:
        assert counted(worker, TEXTS) == counted(worker, TEXTS) == ROWS


def test_texts_of_a_class_that_cannot_be_pickled_are_counted(worker):
    class Parsed(str):
        pass

    try:
        counts = worker.submit(list(map(Parsed, TEXTS))).result(timeout=60)
    finally:
        worker._child.kill()  # or a failure would hang the test
    assert [counts.row(at) for at in range(len(counts))] == ROWS
