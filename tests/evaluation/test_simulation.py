import pytest

from esir.errors import InputError, LimitError
from esir.evaluation.simulation import Plan, remaining_grades, simulate_user
from esir.records import Hits

GRADES = {"b": 1, "e": 2, "f": 1, "a": 0}


class Scripted:
    """Gives the next of some fixed rankings after each batch of judgments."""

    def __init__(self, *rankings):
        self.rankings, self.judged = list(rankings), {}

    def ranking(self, k, *, unjudged):
        ids = [id for id in self.rankings[0] if not (unjudged and id in self.judged)][:k]
        return Hits.deferred(ids, [0.0] * len(ids), dict)

    def judge_many(self, labels):
        self.judged.update(labels)
        self.rankings.pop(0)


def steps(protocol, **options):
    return list(
        simulate_user(
            Scripted("abcdef", "bfcead", "fbedca"), GRADES, Plan(protocol=protocol, rounds=2, page=2, **options)
        )
    )


@pytest.mark.parametrize(
    ("protocol", "runs", "baselines"),
    [
        ("frozen", ["abcdef", "abfced", "abfced"], ["abcdef"] * 3),
        ("residual", ["abcdef", "fced", "ed"], ["abcdef", "cdef", "de"]),
        ("classic", ["abcdef", "bfcead", "fbedca"], ["abcdef"] * 3),
    ],
)
def test_protocols_share_judgments_and_differ_in_runs(protocol, runs, baselines):
    played = steps(protocol)
    assert ["".join(step.run) for step in played] == runs
    assert ["".join(step.baseline) for step in played] == baselines
    assert [list(step.judged.items()) for step in played] == [
        [],
        [("a", False), ("b", True)],
        [("a", False), ("b", True), ("f", True), ("c", False)],
    ]


@pytest.mark.parametrize(("protocol", "last"), [("frozen", "a"), ("residual", "e"), ("classic", "f")])
def test_depth_cuts_the_run_and_not_the_page(protocol, last):
    step = steps(protocol, depth=1)[-1]
    assert (step.run, list(step.judged)) == ([last], list("abfc"))


def test_only_residual_takes_judged_documents_from_the_qrels():
    assert remaining_grades(GRADES, {"b": True}, "frozen") == GRADES
    assert remaining_grades(GRADES, {"b": True}, "residual") == {"e": 2, "f": 1, "a": 0}
    assert remaining_grades(GRADES, dict.fromkeys("bef", True), "residual") == {}


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"protocol": "fluid"}, InputError),
        ({"rounds": -1}, InputError),
        ({"rounds": 1.5}, InputError),
        ({"page": 0}, InputError),
        ({"rounds": 10**9}, LimitError),
        ({"page": 5000}, LimitError),
    ],
)
def test_a_bad_plan_is_refused_by_name(options, error):
    with pytest.raises(error, match=next(iter(options))):
        Plan(**options)
