"""MMR."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import esir
from esir.strategies.diversity import marginal_picks
from tests.corpora import documents_of

TEXTS = (*["jaguar jaguar car engine"] * 3, "jaguar cat of the rainforest hunts deer", "brick wall")


@given(st.integers(0, 1000), st.floats(0, 1), st.integers(1, 12))
def test_picks_follow_the_textbook(seed, diversity, k):
    random = np.random.default_rng(seed)
    relevance, likeness = random.random(9), random.random((9, 9))
    expected = []
    while len(expected) < min(k, 9):
        gains = {
            at: (1 - diversity) * relevance[at] - diversity * max((likeness[pick, at] for pick in expected), default=0)
            for at in range(9)
            if at not in expected
        }
        expected.append(max(gains, key=lambda at: round(gains[at], 10)))
    assert marginal_picks((1 - diversity) * relevance, (diversity * likeness).__getitem__, k)[0] == expected


@pytest.mark.parametrize("mode", ["terms", "dense", "hybrid"])
def test_the_dial_lifts_another_sense_above_repeats(tmp_path, mode):
    index = esir.create(tmp_path / "index", dense=True)
    index.add(documents_of(*TEXTS))
    plain = index.search("jaguar car", mode=mode, k=4)
    varied = index.search("jaguar car", mode=mode, k=4, diversity=0.7)
    assert plain.ids == ["d3", "d2", "d1", "d4"]
    assert varied.ids[0] == "d3"
    assert "d4" in varied.ids[1:3]
    assert varied.scores[varied.ids.index("d4")] == plain.scores[3]


@pytest.mark.parametrize("mode", ["dense", "hybrid"])
def test_a_blank_document_is_no_variety(tmp_path, mode):
    index = esir.create(tmp_path / "index", dense=True)
    index.add(documents_of("apple pie", "apple juice", "apple laptop", ""))
    assert index.search("apple", mode=mode, diversity=0.7).ids[-1] == "d4"


def test_few_hits_or_none(make_index):
    index = make_index(documents_of(*TEXTS))
    assert index.search("jaguar", k=2, diversity=1).ids == ["d3", "d4"]
    assert index.search("wall", diversity=0.5).ids == ["d5"]
    assert index.search("zzqx", diversity=0.5).ids == []


@pytest.mark.parametrize("diversity", [-0.1, 1.5, float("nan"), "0.3", True])
def test_a_dial_out_of_range_is_refused(tmp_path, diversity):
    with pytest.raises(esir.InputError, match="from 0 to 1"):
        esir.create(tmp_path / "index").search("jaguar", diversity=diversity)


@pytest.mark.parametrize("diversity", [0.3, 1])
def test_a_larger_k_only_appends(tmp_path, sample_posts, diversity):
    index = esir.create(tmp_path / "index")
    index.add(documents_of(*(f"jaguar {post.text}" for post in sample_posts * 2)))
    query = "jaguar car"
    longest = index.search(query, k=150, diversity=diversity).ids
    assert len(set(longest)) > 100
    for k in (1, 10, 30, 60):
        assert index.search(query, k=k, diversity=diversity).ids == longest[:k]
