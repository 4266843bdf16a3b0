from hypothesis import given, settings
from hypothesis import strategies as st

from esir.text import get_analyzer
from esir.text.display import highlight, snippet, surface_words

english = get_analyzer()
seeded = settings(max_examples=300)
texts = st.lists(st.sampled_from(["geese", "Goose", " ", " ", "\n", "farm", "21", "é", "x" * 30, "."])).map("".join)
FILLER = "Rain fell on the hills all week. " * 20


def marked(pieces):
    return "".join(f"[{text}]" if match else text for text, match in pieces)


def test_highlight_marks_every_form_of_a_term_and_a_number_once():
    pieces = highlight(english, "21 Geese,\none goose <b>", {"goose", "21", "one"})
    assert marked(pieces) == "[21] [Geese],\n[one] [goose] <b>"


@seeded
@given(texts)
def test_highlighted_pieces_join_to_the_text(text):
    assert "".join(piece for piece, _ in highlight(english, text, {"goose", "twenty", "one"})) == text


def test_snippet_prefers_distinct_terms_to_repeats():
    text = f"{FILLER} goose goose goose. {FILLER} The geese left the farm. {FILLER}"
    assert marked(snippet(english, text, ["goose", "farm"], width=50)) == (
        "…The [geese] left the [farm]. Rain fell on the…"
    )


def test_snippet_follows_the_weights():
    text = f"A goose. {FILLER} A farm. {FILLER}"
    assert "[farm]" in marked(snippet(english, text, {"goose": 0.1, "farm": 2.0}))
    assert "[goose]" in marked(snippet(english, text, {"goose": 2.0, "farm": 0.1}))


def test_without_a_match_the_snippet_is_the_start():
    assert snippet(english, FILLER, ["goose"], width=20) == [("Rain fell on the…", False)]
    assert snippet(english, " \n", ["goose"]) == []


@seeded
@given(texts, st.integers(10, 60))
def test_a_snippet_is_a_passage_within_the_width_that_shows_a_match(text, width):
    pieces = snippet(english, text, {"goose"}, width)
    shown = "".join(piece for piece, _ in pieces)
    assert len(shown) <= width
    assert shown.strip("…") in " ".join(text.split())
    assert any(match for _, match in pieces) == ("goose" in english.terms(text))


def test_surface_words_are_words_of_the_texts_or_else_the_terms():
    stems = get_analyzer("stem:english")
    words = surface_words(stems, ["Orbiting bodies", "a body"], ["bodi", "orbit", "absent"])
    assert words == {"bodi": "bodies", "orbit": "orbiting", "absent": "absent"}
    assert surface_words(english, ["in 1993"], ["thousand"]) == {"thousand": "thousand"}


def test_surface_words_reads_no_more_texts_than_it_needs():
    remaining = iter(["a farm", "geese", "unread"])
    assert surface_words(english, remaining, ["goose", "farm"]) == {"goose": "geese", "farm": "farm"}
    assert list(remaining) == ["unread"]
