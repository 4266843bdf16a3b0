import json
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models import Word2Vec as GensimWord2Vec

from esir.errors import FormatVersionError, InputError
from esir.probing import Lists, Word2Vec, run_experiment, split_sentences, train_vectors
from esir.probing.steps import no_progress
from esir.probing.training import train_many


def test_f1_falls_to_the_controls_and_rises_with_the_share_put_back(planted_results):
    untouched, stripped, quarter, half, whole = (condition.scores for condition in planted_results.conditions)
    f1 = [scores.probe.spread().mean for scores in (stripped, quarter, half, whole)]
    assert untouched.probe.spread().mean > 0.95
    assert f1[0] == pytest.approx(stripped.shuffled.spread().mean, abs=0.1)
    assert f1[0] < stripped.always_yes.spread().mean
    assert f1[0] < f1[1] < f1[2] <= f1[3] + 0.02
    assert whole.probe.by_seed() == untouched.probe.by_seed()
    assert [finding.answer for finding in planted_results.findings()] == ["Yes", "It falls"]


def test_default_training_equals_gensim_with_the_stated_settings(small, tmp_path):
    corpus = split_sentences(small[0], tmp_path)
    ours = KeyedVectors.load_word2vec_format(train_vectors(corpus, seed=4), binary=True)
    theirs = GensimWord2Vec(list(corpus), sg=1, vector_size=200, window=5, min_count=5, epochs=3, seed=4, workers=1).wv
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=1e-6)


@pytest.fixture
def run(small, tmp_path, shown):
    texts, lists, settings = small

    def run(texts=texts, lists=lists, **changes):
        shown.labels.clear()
        options = {"attributes": "black", "shares": [0.5], "seeds": [0], "settings": settings, **changes}
        return run_experiment(iter(texts), lists, tmp_path, progress=shown, **options)

    return run


def trained(shown):
    return sorted((label.split("(")[1].split(",")[0] for label in shown.labels if "epoch 1" in label), reverse=True)


def test_a_repeat_does_no_step_again(run, shown):
    first = run().rows()
    assert trained(shown) == ["untouched", "stripped", "50% put back"]
    assert run().rows() == first
    assert shown.labels == ["Reading"]


def test_only_the_steps_that_a_change_touches_are_done_again(run, shown, small):
    texts, _, settings = small
    run()
    run(shares=[0.25, 0.5, 1])
    assert trained(shown) == ["25% put back"]
    run(attributes=["black", "word1"])
    assert trained(shown) == ["stripped", "50% put back"]
    for change in ({"settings": replace(settings, window=4)}, {"texts": [*texts[:-1], "new"]}, {"seeds": [1]}):
        run(**change)
        assert len(trained(shown)) == 3


def test_an_interrupted_run_resumes_where_it_stopped(run, shown, small, tmp_path):
    texts, lists, settings = small

    def interrupt(items, label, total=None):
        if "stripped" in label:
            raise KeyboardInterrupt
        return items

    with pytest.raises(KeyboardInterrupt):
        run_experiment(texts, lists, tmp_path, attributes="black", seeds=[0], settings=settings, progress=interrupt)
    run()
    assert "stripped" in trained(shown)
    assert "untouched" not in trained(shown)


def test_models_that_train_side_by_side_are_those_that_train_alone(small, tmp_path):
    texts, _, settings = small
    together = train_many([(split_sentences(texts, tmp_path / "a"), seed, no_progress) for seed in (0, 1)], settings)
    alone = [train_vectors(split_sentences(texts, tmp_path / "b"), settings=settings, seed=seed) for seed in (0, 1)]
    assert [path.read_bytes() for path in together] == [path.read_bytes() for path in alone]


def test_a_failure_cancels_the_other_models_and_stores_none_of_them(small, tmp_path):
    texts, _, settings = small
    sentences = split_sentences(texts, tmp_path)

    def endless(items, label, total=None):
        return cycle(items) if "epoch" in label else items

    def interrupt(items, label, total=None):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_many([(sentences, 0, interrupt), (sentences, 1, endless)], settings)
    assert {path.name.partition("-")[0] for path in tmp_path.iterdir()} == {"sentences"}


def test_damaged_steps_are_made_again(run, shown, tmp_path):
    first = run().rows()
    for path in [*tmp_path.glob("vectors-*.bin"), *tmp_path.glob("stripped-*.json")]:
        path.write_bytes(path.read_bytes()[:40])
    assert run().rows() == first
    assert len(trained(shown)) == 3


def test_a_step_from_a_newer_esir_is_left_alone(run, tmp_path):
    run()
    (record,) = tmp_path.glob("removals-*.json")
    record.write_text(json.dumps({"version": 2}))
    with pytest.raises(FormatVersionError):
        run()
    assert json.loads(record.read_text()) == {"version": 2}


def test_a_hopeless_run_is_refused_before_any_training(run, shown, small):
    _, lists, settings = small
    with pytest.raises(InputError, match=r"too few words are known to score: 0 of 12 train words.*21 times"):
        run(settings=replace(settings, min_count=21))
    with pytest.raises(InputError, match="never mentions 'blak'"):
        run(attributes="blak")
    with pytest.raises(InputError, match="'cat' and 'cats' are one word"):
        run(lists=Lists({**lists.train, "cat": True}, {**lists.test, "cats": True}))
    with pytest.raises(InputError, match="holds no words"):
        run(texts=["..."])
    assert trained(shown) == []


def test_an_attribute_that_is_never_near_a_concept_is_refused_and_not_called_a_null_result(run, small):
    with pytest.raises(InputError, match="never stands within 2 words of a concept"):
        run(texts=[*small[0], "purple"], attributes="purple")


@pytest.mark.parametrize("setting", [{"dimensions": 0}, {"dimensions": 10**9}, {"epochs": 1.5}, {"window": -1}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Word2Vec(**setting)
