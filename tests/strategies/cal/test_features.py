"""The vectors that screening learns from, against plain Python."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st

from esir import Document
from esir.strategies.cal import words
from esir.strategies.cal.features import PhraseSpace, WordSpace
from esir.strategies.cal.phrase_counts import BATCH
from esir.strategies.cal.words import WordKeys

STEM = Stemmer.Stemmer("english").stemWord
WORDS = ["a", "trial", "trials", "randomised", "randomises", "95", "immunohistochemistry", "immunohistochemical", "кот"]
texts = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)


def phrase_space(documents):
    return PhraseSpace(PhraseSpace.fit(documents, "english"), "english")


def word_space(documents):
    return WordSpace(WordSpace.fit(documents, "english"))


def plain_features(document):
    title, text = (list(map(STEM, part.split())) for part in (document.title, document.text))
    padded = [f" {word} ".encode() for word in document.title.split()]
    spelling = [word[at : at + 4] for word in padded for at in range(len(word) - 3)]
    return Counter([*title * 3, *text, *pairwise(title + text)]), Counter(spelling)


def plain_products(documents):
    counted = list(map(plain_features, documents))
    df = Counter(feature for parts in counted for part in parts for feature in part)
    vectors = [{} for _ in documents]
    for vector, parts in zip(vectors, counted, strict=True):
        for part, share in zip(parts, (0.95, 0.05), strict=True):
            weights = {
                it: (1 + math.log(tf)) * (1 + math.log((1 + len(documents)) / (1 + df[it]))) ** 1.5
                for it, tf in part.items()
                if df[it] > 1 or isinstance(it, str)
            }
            length = math.hypot(*weights.values())
            vector.update({it: weight * math.sqrt(share) / length for it, weight in weights.items()})
    return [[sum(weight * other.get(it, 0) for it, weight in one.items()) for other in vectors] for one in vectors]


@settings(deadline=None, max_examples=60)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=12), st.sampled_from([1, 40, 10**6]))
def test_phrase_vectors_are_the_plain_ones_however_they_are_batched(pairs, characters):
    documents = [Document(str(at), text, title) for at, (title, text) in enumerate(pairs)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "_BATCH_CHARACTERS", characters)
        space = phrase_space(documents)
    for matrix in (space.matrix, space.embed(documents)):
        np.testing.assert_allclose((matrix @ space.matrix.T).toarray(), plain_products(documents), atol=1e-5)


@pytest.mark.parametrize("space", [phrase_space, word_space])
def test_the_order_of_documents_changes_no_bit(space, sample_posts, monkeypatch):
    monkeypatch.setattr(words, "_BATCH_CHARACTERS", 20_000)
    forwards, backwards = space(sample_posts).matrix, space(sample_posts[::-1]).matrix[::-1]
    assert forwards.indices.tolist() == backwards.indices.tolist()
    assert forwards.data.tolist() == backwards.data.tolist()


def test_full_batches_and_large_counts_fit_their_bits():
    documents = [Document(str(at), "trial " * 300 if at == BATCH - 1 else "trial") for at in range(2 * BATCH + 9)]
    matrix = phrase_space(documents).matrix
    np.testing.assert_allclose(matrix.toarray(), np.full((2 * BATCH + 9, 1), math.sqrt(0.95)), rtol=1e-6)


def test_words_are_folded_and_stay_with_their_texts():
    keys, bounds = WordKeys(lambda word: word.encode().ljust(8)).of(["Naïve\nX-ray", "", "“—”", "漢字 it’s 3.5"])
    assert keys.tobytes().decode().split() == ["naive", "x", "ray", "漢", "字", "it", "s", "3", "5"]
    assert bounds.tolist() == [0, 3, 3, 3, 9]


@given(st.text(st.characters(), max_size=30))
def test_a_batch_has_the_words_of_a_single_text(text):
    met = []

    def number(word):
        met.append(word)
        return (len(met) - 1).to_bytes(8, "little")

    keys, _ = WordKeys(number).of([text])
    assert [met[key] for key in keys] == words.words(text)
