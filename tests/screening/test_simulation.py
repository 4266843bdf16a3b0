import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pytest

from esir import Cal, InputError
from esir.review.stopping import StoppingRule
from esir.screening import simulate
from esir.screening.simulation import read_labelled, replay


@pytest.fixture(scope="module")
def space(sample_posts):
    return [(post, post.metadata["label"] == "sci.space") for post in sample_posts]


@dataclass
class Watching:
    """Ranks as `cal` does, and keeps all that it was shown."""

    fields: set = field(default_factory=set)
    calls: list = field(default_factory=list)

    def rank(self, corpus, query, judgments, k):
        self.fields.update(name for document in corpus.scan() for name in document.metadata)
        hits = Cal().rank(corpus, query, judgments, k)
        self.calls.append((list(judgments.labels), hits.ids[0]))
        return hits


def test_the_run_follows_the_protocol(space):
    labels, ids = np.array([label for _, label in space]), [post.id for post, _ in space]
    with replay(space) as finished:
        run = finished.run(Cal(seed=3), 3)
    random = np.random.default_rng(3)
    assert run.order[:2] == [ids[random.choice(np.flatnonzero(labels))], ids[random.choice(np.flatnonzero(~labels))]]
    found = np.cumsum([id.startswith("sci.space") for id in run.order])
    assert run.x95 == found.tolist().index(math.ceil(0.95 * labels.sum())) + 1
    assert run.wss95 == pytest.approx((100 - run.x95) / 100 - 0.05)
    assert len(set(run.order)) == run.x100


@pytest.mark.parametrize("recall", [0.95, 0.7])
def test_it_stops_where_asking_after_every_record_would(space, recall):
    rule = StoppingRule(recall)
    with replay(space) as finished:
        run = finished.run("cal", 0, rule=rule)
    relevant = [n in run.found_at for n in range(1, 101)]
    assert run.stopped_at == next(n for n in range(2, 101) if rule.stops(relevant[2:n], sum(relevant[:n]), 100 - n))


def test_the_strategy_learns_a_label_only_after_it_has_put_the_record_first(space):
    watching = Watching()
    with replay(space) as finished:
        finished.run(watching, 0)
        assert not any("sci" in id for id in finished.index.corpus().ids())
    calls = watching.calls[1:]
    assert len(calls[0][0]) == 2
    assert all(after == [*before, first] for (before, first), (after, _) in pairwise(calls))
    assert not watching.fields


def test_the_order_of_rows_changes_nothing(space):
    def order(labelled):
        with replay(labelled) as finished:
            return finished.run(Cal(presumptive=20), 0, query="orbit").order

    by_label = sorted(space, key=lambda row: row[1])
    assert order(by_label) == order(by_label[::-1])


@pytest.mark.parametrize("rows", [range(200), range(199, -1, -1)])
def test_identical_records_in_a_sorted_file_are_found_no_sooner_than_by_chance(tmp_path, rows):
    (tmp_path / "a.csv").write_text("id,title,included\n" + "".join(f"{n},Moss,{int(n < 20)}\n" for n in rows))
    assert 60 < np.mean(simulate(tmp_path / "a.csv", "included").found_at) < 140  # the order of rows gives 10 or 180


@pytest.mark.parametrize(
    ("rows", "message"), [("Moss,1\nIvy,0\nFern,\n", "'Fern' in a.csv"), ("Moss,0\nIvy,0\n", "only one kind")]
)
def test_unfinished_reviews_are_refused(tmp_path, rows, message):
    (tmp_path / "a.csv").write_text(f"title,included\n{rows}")
    with pytest.raises(InputError, match=message):
        simulate(tmp_path / "a.csv", "included")


def test_the_seed_is_used_or_refused(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("id,title,abstract,included\n" + "".join(f"{n},Moss,roof{n},{int(n < 5)}\n" for n in range(40)))
    first, second = (simulate(path, "included", seed=seed, strategy="cal", query="zzqx").order for seed in (1, 2))
    assert first != second
    with pytest.raises(InputError, match="seed has no effect"):
        simulate(path, "included", seed=1, strategy=Cal(), query="moss")


def test_real_reviews_take_less_reading_than_with_asreview_and_stop_safely(screening_data):
    theirs = {"Abdellatif": 161, "Kitchenham": 474, "Cohen_Triptans": 233, "Cohen_ProtonPumpInhibitors": 660}
    runs = []
    for name in theirs:
        with replay(read_labelled(screening_data / f"{name}.csv", "included")) as finished:
            runs.append(finished.run("cal", 0))
    assert sum(run.x95 for run in runs) < sum(theirs.values())
    assert all(run.recall_at_stop >= 0.95 and run.saved_at_stop > 0.05 for run in runs)
