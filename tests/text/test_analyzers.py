import subprocess
import sys
import unicodedata
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from num2words import num2words

from esir import limits
from esir.errors import FormatVersionError, InputError
from esir.text import analyzers, get_analyzer, languages, lexicon
from esir.text.rules import English, Plain

NAMES = ["english", "plain", "stem:english", "stem:french", "stem:turkish"]
OLD = get_analyzer("english", 1)
seeded = settings(max_examples=250)
_AWKWARD = "aIs t01579.,'-%)_\n\x00’−°·^é\u0301\u00ad\u200b\u00a0ßİ²½٣東が\ud800ﬁ"
_NUMBER_PIECES = ["twenty", "One", "first", "hundred", "thousand", "and", *"  --.,'”5é\u00ad"]
texts = st.one_of(
    st.lists(st.sampled_from(_NUMBER_PIECES), max_size=12).map("".join),
    st.text(st.sampled_from(_AWKWARD), max_size=40),
    st.text(st.characters(), max_size=40),
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dose 4.35, shift -0.7", "dose four point three five shift minus zero point seven"),
        ("baker's crème (50/50)? pH:7 \"wet", "baker creme fifty fifty ph seven wet"),
        ("1,000 and 3.1", "one thousand three point one"),
        ("We'll", "well"),
        ("We’ll, I don't", "well"),
        ("high-speed snake_case", "high speed snake case"),
        ("the of was us", "u"),
        ("Geese, mice and churches", "goose mouse church"),
        ("10-20 5%-9% F-16", "ten twenty five nine f sixteen"),
        ("(−3) p<.05", "minus three p zero point zero five"),
        ("wait...5 Fig.2", "wait five fig two"),
        ("1,2,30", "one two thirty"),
        ("-0.0 007 2.50", "zero seven two point five"),
        ("21st 10mg 1990s", "twenty first ten mg one thousand nine hundred ninety"),
        ("B12 x² H₂O", "b12 x2 h2o"),
        ("３½ ٣", "three one two three"),
        ("Straße ﬁsh Łódź co\u00adoperate", "strasse fish lodz cooperate"),
        ("žąsis Αθήνα", "zasis αθηνα"),
        ("новый हिन्दी がっこう 한국어 東京 น้ำ", "новый हिन्दी がっこう 한국어 東京 น้ํา"),
        ("tea\x00cup\ud800pot😀lid", "tea cup pot lid"),
        ("", ""),
    ],
)
def test_version_1_of_english(text, expected):
    assert get_analyzer("english", 1).terms(text) == expected.split()
    if not any(map(str.isdigit, text)):
        assert get_analyzer().terms(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("born in 1993, 3991", "born 1993 3991"),
        ("5.1 mg 1.5mg", "5.1 mg 1.5 mg"),
        ("2 two 02 2.0 20 2nd", "two two two two twenty second"),
        ("1,000 1000 01000.00 one thousand", "1000 1000 1000 1000"),
        ("(−3) p<.05 -0.0 2.50", "-3 p 0.05 zero 2.5"),
        ("10-25 5%-9% F-16 B12", "ten 25 five nine f sixteen b12"),
        ("21st Twenty-First 111th 1990s", "21st 21st 111th 1990"),
        ("release 1.2.3 at 10.0.0.1.", "release 1.2.3 10.0.0.1"),
        ("“Twenty-one”, twenty one; twenty, one", "21 21 twenty one"),
        ("between one hundred and two hundred", "100 200"),
        ("a thirty second pause, twenty-ones, 20 1", "thirty second pause twenty one twenty one"),
        ("5·1 mg, 1,5 mg, 0,125 and 1,125 or 1,2,30", "5.1 mg 1.5 mg 0.125 1125 one two thirty"),
        ("10⁵ 10¹² x² 1993²", "ten five ten twelve x2 1993 two"),
        ("02134 2134 007", "02134 2134 007"),
        ("25 million, twenty-five million", "25 million 25 million"),
    ],
)
def test_a_number_is_one_term(text, expected):
    analyzer = get_analyzer()
    assert analyzer.terms(text) == [token.term for token in analyzer.tokens(text)] == expected.split()
    assert analyzer.count(["salt", text]).row(1) == Counter(expected.split())


@seeded
@given(st.one_of(st.integers(0, 200), st.integers(0, 999_999)))
def test_digits_find_the_number_as_num2words_spells_it(number):
    analyzer, spelled = get_analyzer(), num2words(number).replace(",", "")
    (term,) = analyzer.terms(f"{number:,}")
    assert analyzer.count([spelled]).row(0) == {term: 1}
    assert term == (spelled if spelled.isalpha() else str(number))


def test_the_fingerprints_that_indexes_hold_stay_the_same():
    found = [get_analyzer(*it).fingerprint for it in (("english", 1), ("english", 2), ("plain", 1))]
    assert found == ["948b19fe", "7e82c226", "470c5e8d"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("plain", "The Crème cafés: 3.1, don't 10mg", "the crème cafés 3.1 dont 10mg"),
        ("stem:english", "The runner's running, naïvely, isn't 42", "runner run naiv 42"),
        ("stem:porter", "the ponies", "poni"),
        ("stem:french", "L’école et les chevaux", "écol cheval"),
        ("stem:german", "Die Häuser und daß", "haus"),
        ("stem:russian", "Книги и столы", "книг стол"),
        ("stem:turkish", "KİTAPLAR ve IRMAKLAR", "kitap ırmak"),
    ],
)
def test_other_analyzers(name, text, expected):
    assert get_analyzer(name).terms(text) == expected.split()


@pytest.mark.parametrize("language", languages())
def test_every_stemmer_gives_terms(language):
    assert get_analyzer(f"stem:{language}").terms("zzqx 東京") == ["zzqx", "東京"]


@seeded
@given(st.integers(1, 10**30 - 1), st.booleans())
def test_whole_numbers_are_spelled_as_num2words_does(number, grouped):
    assert OLD.terms(f"{number:,}" if grouped else str(number)) == _words(num2words(number))


@seeded
@given(st.decimals(Decimal("0.01"), 10**6, places=2))
def test_decimals_are_spelled_as_num2words_does(number):
    assert OLD.terms(str(number)) == _words(num2words(number))


@seeded
@given(st.integers(1, 10**7))
def test_ordinals_are_spelled_as_num2words_does(number):
    assert OLD.terms(num2words(number, to="ordinal_num")) == _words(num2words(number, to="ordinal"))


def _words(spelled):
    return [word for word in spelled.replace("-", " ").replace(",", "").split() if word != "and"]


@pytest.mark.parametrize("name", NAMES)
@seeded
@given(batch=st.lists(texts, max_size=4))
@example(batch=["", "a.,5 ..5 -.5 x,-3)", "1.", "5"])
def test_terms_tokens_and_count_agree(name, batch):
    analyzer = get_analyzer(name)
    counts = analyzer.count(batch)
    listed = [analyzer.terms(text) for text in batch]
    assert [counts.row(at) for at in range(len(counts))] == [Counter(terms) for terms in listed]
    assert list(counts.terms) == sorted(set().union(*listed))
    for text, terms in zip(batch, listed, strict=True):
        tokens = list(analyzer.tokens(text))
        assert [token.term for token in tokens] == terms
        assert all(0 <= start < end <= len(text) for _, start, end in tokens)
        assert [token.start for token in tokens] == sorted(token.start for token in tokens)
        assert all(term.split() == [term] and term.encode() for term in terms)


def test_counts_of_real_posts_equal_their_tokens_however_they_are_grouped(posts, monkeypatch):
    monkeypatch.setattr(analyzers, "GROUP_CHARACTERS", 100_000)
    analyzer, batch = get_analyzer(), [post.content for post in posts[::40]]
    counts = analyzer.count(batch)
    for at, text in enumerate(batch):
        assert list(counts.row(at).items()) == sorted(Counter(token.term for token in analyzer.tokens(text)).items())


def test_words_that_differ_only_in_their_last_letter_or_length_stay_apart():
    words = ["z" * size + last for size in range(40) for last in "zq"]
    assert get_analyzer("plain").count([" ".join(words * 2)]).row(0) == dict.fromkeys(words, 2)


@pytest.mark.parametrize("name", NAMES)
def test_composed_and_decomposed_text_give_the_same_terms(name):
    text = "Crème brûlée, новый, がっこう, 한국어, Việt"
    analyzer = get_analyzer(name)
    assert analyzer.terms(unicodedata.normalize("NFD", text)) == analyzer.terms(text)


def test_tokens_point_at_the_original_spelling():
    text = "Große ﬁsh—cafe\u0301s, -1.5"
    spans = [text[start:end] for _, start, end in get_analyzer().tokens(text)]
    assert spans == ["Große", "ﬁsh", "cafe\u0301s", "-1.5"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "word", ["7" * 400, "7" * 40_000, "z" * 40_000, "ж" * 40_000, "z" + "\u0301\u0316" * 200_000], ids=len
)
def test_a_huge_word_is_one_term_within_the_limit(name, word):
    (term,) = get_analyzer(name).terms(word)
    assert len(term) <= limits.TERM_CHARACTERS


def test_the_cache_keeps_to_its_bound_and_leaves_long_chunks_out(monkeypatch):
    monkeypatch.setattr(lexicon, "CACHED_CHUNKS", 50)
    bounded = lexicon.Lexicon(Plain())
    bounded.terms("x" * 200)
    assert bounded._cached.cache_info().currsize == 0
    for batch in range(30):
        words = [f"w{batch}x{at}" for at in range(20)]
        assert bounded.count([" ".join(words)]).row(0) == Counter(words)
    assert bounded._cached.cache_info().currsize == 50


def test_threads_can_share_an_analyzer():
    analyzer = get_analyzer("stem:italian")
    batches = [[f"t{batch}x{at}" for at in range(3000)] for batch in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda words: analyzer.terms(" ".join(words)), batches)) == batches


def test_a_query_without_numbers_imports_nothing_slow():
    code = "import sys, esir.text as t; t.get_analyzer().terms('geese'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "esir.text" in loaded
    assert not {"nltk", "num2words", "Stemmer", "scipy"} & set(loaded)


def test_names_ignore_case():
    assert get_analyzer(" Stem:German").name == "stem:german"


@pytest.mark.parametrize(("name", "hint"), [("german", "stem:german"), ("stem:klingon", "french"), ("", "plain")])
def test_an_unknown_name_is_refused_with_the_choices(name, hint):
    with pytest.raises(InputError, match=hint):
        get_analyzer(name)


def test_an_index_from_a_newer_analyzer_is_refused():
    assert get_analyzer("english", 1).version == 1
    with pytest.raises(FormatVersionError, match="english"):
        get_analyzer("english", 3)


def test_a_character_that_folds_to_several_words_is_analysed_once_however_often_it_repeats(monkeypatch):
    analyzer = analyzers.RuleAnalyzer("fresh", rules := English())
    text, words, term = "\ufdfa" * 5_000, [], rules.term
    monkeypatch.setattr(rules, "term", lambda word: words.append(word) or term(word))
    terms = analyzer.terms(text)
    assert len(words) < 10
    assert terms == [token.term for token in analyzer.tokens(text)] == unicodedata.normalize("NFKC", text).split()
