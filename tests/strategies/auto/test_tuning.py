"""The benchmark that varies auto's constants."""

from benchmarks import tuning


def test_a_collection_that_is_left_out_has_no_say():
    table = {
        None: {"a": 0.5, "b": 0.5, "c": 0.5},
        ("title", 0): {"a": 0.4, "b": 0.4, "c": 0.9},
        ("title", 2): {"a": 0.6, "b": 0.6, "c": 0.1},
        ("variety", 0): {"a": 0.5, "b": 0.5, "c": 0.4},
    }
    assert list(tuning.chosen(table, ["a", "b"])) == [("title", 2), ("variety", 0)]
    assert list(tuning.chosen(table, ["a", "c"])) == [("title", 0)]


def test_a_change_reaches_the_ranking(news):
    def reasons(*changes):
        review = news.review("space shuttle", strategy=tuning.changed(changes))
        return [reason.text for reason in review.why(review.next(1).ids[0])]

    assert "has all of your words" in reasons()
    assert "has all of your words" not in reasons(("all_words", 0))
