from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from esir.errors import InputError
from esir.probing import COLOURS, Removal, put_back, remove_evidence, split_sentences
from esir.probing.sentences import LONGEST_SENTENCE

sentences = st.lists(st.lists(st.sampled_from(["black", "red", "cat", "crow", "the"]), min_size=1), min_size=1)
shares = st.floats(0, 1)


def lines(corpus):
    return [" ".join(sentence) for sentence in corpus]


def test_sentences_keep_stop_words_and_make_nouns_singular(tmp_path):
    texts = ["The Geese weren't\nhere. It was 3.5 (really!) Why\n\nnot\ud800", "", "us"]
    assert lines(split_sentences(texts, tmp_path)) == ["the goose werent here", "it was 3.5 really", "why", "not", "us"]
    assert lines(split_sentences("Black cats", tmp_path, lemmas=False)) == ["black cats"]


def test_a_listed_phrase_is_one_token(tmp_path):
    corpus = split_sentences("white polar bears and a polar sea", tmp_path, phrases=["Polar bear", "sea"])
    evidence = remove_evidence(corpus, attributes="white", concepts="polar bear")
    assert lines(evidence.stripped) == ["polar_bear and a polar sea"]


def test_no_words_are_lost_past_the_length_that_gensim_reads(tmp_path):
    assert list(map(len, split_sentences("cat " * (LONGEST_SENTENCE + 7), tmp_path))) == [LONGEST_SENTENCE, 7]


def test_the_attribute_goes_within_two_words_on_either_side_and_nowhere_else(tmp_path):
    text = "A black old cat. Cats are Black. Black is a cat. It is black. Cat food. A blackish cat, red cat."
    evidence = remove_evidence(split_sentences(text, tmp_path), attributes="Black", concepts=["cats"])
    assert lines(evidence.stripped) == [
        *("a old cat", "cat are", "black is a cat", "it is black", "cat food", "a blackish cat red cat")
    ]
    assert list(evidence.removals()) == [Removal(0, 1, "black", "cat"), Removal(1, 2, "black", "cat")]
    assert evidence.mentions == {"black": 4, "cat": 6}


def test_a_group_spares_a_word_that_is_a_concept_too(tmp_path):
    corpus = split_sentences("a green orange by a red car", tmp_path)
    evidence = remove_evidence(corpus, attributes=COLOURS, concepts=["orange", "car"])
    assert lines(evidence.stripped) == ["a orange by a car"]
    with pytest.raises(InputError, match="not itself a listed concept"):
        remove_evidence(corpus, attributes="orange", concepts="orange")


@settings(max_examples=60)
@given(original=sentences, window=st.integers(1, 3), two=st.tuples(shares, shares), seed=st.integers(0, 9))
def test_shares_are_exact_and_nested_and_all_gives_the_original(tmp_path_factory, original, window, two, seed):
    corpus = split_sentences(map(" ".join, original), tmp_path_factory.mktemp("steps"))
    evidence = remove_evidence(corpus, attributes=["black", "red"], concepts=["cat", "crow"], window=window)
    assert [removal[:2] for removal in evidence.removals()] == [
        (number, at)
        for number, words in enumerate(original)
        for at, word in enumerate(words)
        if word in ("black", "red") and {"cat", "crow"} & set(words[max(at - window, 0) : at + window + 1])
    ]
    assert list(put_back(evidence, 1, seed=seed)) == original
    assert list(put_back(evidence, 0, seed=seed)) == list(evidence.stripped)
    less, more = (list(put_back(evidence, share, seed=seed)) for share in sorted(two))
    assert sum(map(len, more)) - sum(map(len, evidence.stripped)) == round(max(two) * len(evidence))
    for chain in zip(evidence.stripped, less, more, original, strict=True):
        for part, whole in zip(chain, map(iter, chain[1:]), strict=False):
            assert all(word in whole for word in part)  # a subsequence


def test_the_seed_chooses_what_is_put_back(tmp_path):
    def half(folder, seed):
        corpus = split_sentences(["black cat"] * 40, tmp_path / folder)
        return lines(put_back(remove_evidence(corpus, attributes="black", concepts="cat"), 0.5, seed=seed))

    assert half("a", 1) == half("b", 1) != half("a", 2)
    assert Counter(half("a", 2)) == {"black cat": 20, "cat": 20}


@pytest.mark.parametrize("share", [-0.1, 50, float("nan"), "half"])
def test_a_share_lies_between_zero_and_one(tmp_path, share):
    evidence = remove_evidence(split_sentences("black cat", tmp_path), attributes="black", concepts="cat")
    with pytest.raises(InputError, match="from 0 to 1"):
        put_back(evidence, share)
