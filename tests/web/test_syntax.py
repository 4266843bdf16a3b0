"""Quotes and minus in the search box."""

import pytest

import esir
from esir.web.syntax import TypedQuery


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ('"gun control" laws', ("gun control laws", ("gun control",), ())),
        ("“gun control” -„nra lobby“ -vote", ("gun control", ("gun control",), ("nra lobby", "vote"))),
        ("x-ray at -5 - cold", ("x-ray at -5 - cold", (), ())),
        ('5" disk', ("5 disk", (), ())),
        ('moss "" "?"', ("moss  ?", (), ())),
    ],
)
def test_what_is_a_phrase_or_unwanted_and_what_is_plain_text(text, parts):
    assert TypedQuery.parse(text) == TypedQuery(*parts)


def test_a_minus_alone_is_refused():
    with pytest.raises(esir.InputError, match="Add a word"):
        TypedQuery.parse("-shuttle")


def test_a_phrase_is_its_words_in_order_with_its_stop_words(make_index):
    texts = ["state of the art", "State of\nthe ART.", "state art", "art of the state", "estate of the art, state"]
    index = make_index([esir.Document(str(n), text) for n, text in enumerate(texts)])
    corpus, complete = TypedQuery.parse('"state of the art"').narrow(index.corpus())
    assert (sorted(corpus.search(corpus.query("state art"), 10).ids), complete) == (["0", "1"], True)
