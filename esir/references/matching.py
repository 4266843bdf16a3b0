"""Whether two references are one paper. In doubt they are not: a wrong merge hides a paper for good.

Each comparison of a field gives True, False, or None where a reference does not say.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Indel

from esir.references.traits import Author, Traits

_SHORTEST_ABSTRACT, _COMPARABLE_ABSTRACT = 5, 30  # distinct words
_SIMILAR_TITLE = 90  # of 100
_LONG_TITLE = 8  # words
_NUMERAL = re.compile(r"\d+|[ivx]+|[b-h]|one|two|three|four|five|first|second|third")
_SIGN = "±"  # stands for a plus that is a minus in the other title
_SMALL_WORDS = frozenset("a among an and at by during for from in into of on s the to via with within".split())  # noqa: SIM905
_NOTICES = frozenset(
    """addendum answer comment commentary comments concern correction corrigendum discussion editorial errata erratum
    letter re rejoinder replies reply response retracted retraction withdrawn""".split()  # noqa: SIM905
)
# Older records of Web of Science write every number in digits.
_DIGITS = {
    word: str(number)
    for words in ("i ii iii iv", "one two three four five six seven eight nine ten")
    for number, word in enumerate(words.split(), 1)
}
_PREFIX = 4  # letters. A change in them turns micro into macro, or symptomatic into asymptomatic.
_BRITISH = re.compile(r"[ao](?=e)|(?<=o)u(?=r)|s$")


class Relation(Enum):
    """How two references are related."""

    SAME = auto()
    DOUBTFUL = auto()
    """A person should look."""
    UNRELATED = auto()
    """Nothing shows that they are one paper, though a third reference may."""
    DIFFERENT = auto()
    """They contradict each other."""


class Match(NamedTuple):
    """A relation, and for a doubtful one the reason."""

    relation: Relation
    why: str = ""


class _Title(Enum):
    SAME = auto()
    """The same but for spelling."""
    EXTENDED = auto()
    """One has more words, such as a subtitle."""
    SIMILAR = auto()
    OTHER = auto()


_SAME, _UNRELATED, _DIFFERENT = Match(Relation.SAME), Match(Relation.UNRELATED), Match(Relation.DIFFERENT)


def compare(one: Traits, other: Traits) -> Match:
    """Judge two references. Their order does not matter."""
    if (one.title, one.words) > (other.title, other.words):
        one, other = other, one
    fields = _agreement(one, other)
    title, extra = _compare_titles(one, other)
    if fields["DOI"] or fields["PMID"]:
        return _under_one_identifier(one, other, title, extra, fields)
    # Proceedings have a year where a journal has a volume.
    same_volume = fields["volume"] or (fields["volume"] is None and fields["journal"] and _same_year(one, other))
    if same_volume and fields["first page"] and (fields["journal"] is not False or title is _Title.SAME):
        return _on_one_page(one, other, title, extra, fields)
    return _by_title(one, other, title, extra, fields)


_Fields = dict[str, bool | None]


def _under_one_identifier(one: Traits, other: Traits, title: _Title, extra: set[str], fields: _Fields) -> Match:
    """All abstracts of a supplement, or all chapters of a book, may bear one DOI."""
    shared = "the same DOI" if fields["DOI"] else "the same PMID"
    differing = _differing(fields, "PMID", "authors", "abstract", "first page")
    supplement = one.in_supplement or other.in_supplement
    if supplement and not (one.title and other.title):
        return _doubtful(shared, ["title"])
    if title is _Title.SAME or not (one.title and other.title):
        # The letters about an article share its title, and often one DOI and page.
        letters = "PMID" in differing or (
            "authors" in differing and _is_letter_length(one) and _is_letter_length(other)
        )
        return _doubtful(shared, differing) if letters or len(differing) > (1 if one.distinctive else 0) else _SAME
    if fields["PMID"] and title is _Title.OTHER and not (differing or supplement or extra & _NOTICES):
        return _SAME
    if distinguishing(extra):
        return _DIFFERENT if title is _Title.OTHER and differing else _doubtful(shared, ["title"])
    if differing:
        return _DIFFERENT if title is _Title.OTHER or len(differing) > 1 else _doubtful(shared, ["title", *differing])
    # A translated title has nothing in common with the original.
    one_article = fields["PMID"] or (fields["first page"] and (one.spans_pages or other.spans_pages))
    translated = title is _Title.OTHER and fields["abstract"] and _same_abstract(one, other)
    same = not supplement and (one_article or translated or _subtitled(one, other))
    return _SAME if same else _doubtful(shared, ["title"])


def _on_one_page(one: Traits, other: Traits, title: _Title, extra: set[str], fields: _Fields) -> Match:
    """Several abstracts or letters may start on one page, and some journals start every issue at page 1."""
    shared = "the same volume and page"
    differing = _differing(fields, "DOI", "PMID", "authors", "abstract", "issue")
    if _years_apart(one, other) > 1:
        differing.append("year")
    if title is _Title.SAME:
        if fields["journal"] is False and not (one.distinctive and fields["authors"]):
            differing.append("journal")
        if not differing and (not one.generic or fields["journal"]):
            return _SAME
        if differing == ["authors"] and one.distinctive and (one.spans_pages or other.spans_pages):
            return _SAME
        return _DIFFERENT if len(differing) > 1 or (differing and not one.distinctive) else _doubtful(shared, differing)
    if differing or not (fields["authors"] or (fields["journal"] and title is not _Title.OTHER)):
        return _DIFFERENT if differing else _UNRELATED
    one_article = (
        fields["authors"] and fields["journal"] and one.spans_pages and other.spans_pages and one.title and other.title
    )
    # Articles in proceedings, and in some journals, all start at page 1.
    same_pages = one.page != "1" and one.last_page == other.last_page
    if one_article and same_pages and not distinguishing(extra):
        return _SAME
    # A team's abstracts on one page may differ by their subtitles alone.
    runs_on = any(it.page != it.last_page and not it.in_supplement for it in (one, other))
    extended = (_subtitled(one, other) and runs_on) or (title is _Title.EXTENDED and one_article)
    if fields["authors"] and extended and not distinguishing(extra):
        return _SAME
    return _doubtful(shared, ["title"]) if one_article or title is not _Title.OTHER else _UNRELATED


def _by_title(one: Traits, other: Traits, title: _Title, extra: set[str], fields: _Fields) -> Match:
    """A conference abstract and its article, or a column and its next issue, share their title and authors."""
    differing = _differing(fields, "DOI", "PMID", "authors", "abstract", "journal", "volume", "issue", "first page")
    years = _years_apart(one, other)
    if years > 1:
        return _DIFFERENT
    if title is not _Title.SAME:
        alike = title is not _Title.OTHER and fields["authors"] and not distinguishing(extra)
        elsewhere = differing not in ([], ["first page"]) or years
        if alike and not (elsewhere or one.generic or other.generic):
            return _doubtful("the same authors and a similar title", differing)
        return _DIFFERENT if differing else _UNRELATED
    if not (one.distinctive or _same_abstract(one, other) or (fields["authors"] and not one.generic)):
        return _DIFFERENT if differing else _UNRELATED
    if years and not (fields["volume"] and fields["journal"] and fields["authors"]):
        differing.append("year")
    # A paper may be cited wrongly, but a column comes back in the same journal with every issue.
    miscited = fields["journal"] and fields["authors"] and len(one.words) >= _LONG_TITLE and fields["DOI"] is None
    if len(differing) > 1 and not miscited:
        return _DIFFERENT
    if _other_kinds(one, other, fields):
        differing.append("type of publication")
    return _doubtful("the same title", differing) if differing else _SAME


def _other_kinds(one: Traits, other: Traits, fields: _Fields) -> bool:
    """Whether one may be the other's conference abstract, preprint or erratum, even in the same journal."""
    if one.in_supplement != other.in_supplement and not fields["first page"]:
        # A copy that names no place at all could be either.
        plain = other if one.in_supplement else one
        if plain.page or plain.doi or plain.pmid or plain.issue:
            return True
    if (one.kind == "notice") != (other.kind == "notice"):
        return True
    if _equal(one.kind, other.kind) is not False:
        return False
    return not fields["journal"] or (bool(one.volume or other.volume) and not fields["first page"])


def _is_letter_length(it: Traits) -> bool:
    return bool(it.page) and int(it.last_page) - int(it.page) < 3 and not it.abstract


def _doubtful(shared: str, differing: Sequence[str]) -> Match:
    but = f", but they differ in {' and '.join(differing)}" if differing else ""
    return Match(Relation.DOUBTFUL, f"{shared}{but}")


def _differing(fields: _Fields, *names: str) -> list[str]:
    return [name for name in names if fields[name] is False]


def _agreement(one: Traits, other: Traits) -> _Fields:
    return {
        "DOI": _equal(one.doi, other.doi),
        "PMID": _equal(one.pmid, other.pmid),
        "volume": _equal(one.volume, other.volume),
        "issue": _equal(one.issue, other.issue) if one.issue or other.issue else _equal(one.month, other.month),
        "first page": _same_first_page(one, other),
        "journal": _same_venue(one.venue, other.venue),
        "authors": _same_authors(one, other),
        "abstract": _abstracts_agree(one, other),
    }


def _equal(one: str, other: str) -> bool | None:
    return one == other if one and other else None


def _same_first_page(one: Traits, other: Traits) -> bool | None:
    """A number such as e1234 says nothing about pages from 1, and pages that overlap are a typo or a neighbour's."""
    if not (one.page and other.page):
        return _equal(one.page or one.front_page, other.page or other.front_page)
    if one.page == other.page:
        # A supplement's S120 is not the article on 120-129.
        lettered = "s" in (one.page_letter, other.page_letter) and (one.spans_pages or other.spans_pages)
        return not lettered or one.last_page == other.last_page
    numbered = (one.page_letter == "e") != (other.page_letter == "e") and "1" in (one.page, other.page)
    overlapping = max(int(one.page), int(other.page)) <= min(int(one.last_page), int(other.last_page))
    return None if numbered or (overlapping and one.page_letter == other.page_letter and one.distinctive) else False


def _same_year(one: Traits, other: Traits) -> bool:
    return one.year is not None and one.year == other.year


def _years_apart(one: Traits, other: Traits) -> int:
    return abs(one.year - other.year) if one.year and other.year else 0


def _abstracts_agree(one: Traits, other: Traits) -> bool | None:
    """A few words can show that two abstracts are unrelated, and it takes more to show that they are one."""
    if (shared := _overlap(one.abstract, other.abstract, _COMPARABLE_ABSTRACT)) is not None:
        return shared > 0.5
    shared = _overlap(one.abstract - _SMALL_WORDS, other.abstract - _SMALL_WORDS, _SHORTEST_ABSTRACT)
    return False if shared is not None and shared < 0.3 else None


def _same_abstract(one: Traits, other: Traits) -> bool:
    # A few words under a generic title, such as a copyright line, are no abstract.
    return (_overlap(one.abstract, other.abstract, 10 if one.generic or other.generic else 1) or 0) > 0.9


def _overlap(one: frozenset[str], other: frozenset[str], fewest: int) -> float | None:
    """The share of the shorter text's words that the other has. None if there are too few to tell."""
    shorter = min(len(one), len(other))
    return len(one & other) / shorter if shorter >= fewest else None


def _compare_titles(one: Traits, other: Traits) -> tuple[_Title, set[str]]:
    """How alike the titles are, and the words that only one of them has."""
    if any(other.signs.get(word, plus) != plus for word, plus in one.signs.items()):
        return _Title.SIMILAR, {_SIGN}
    if one.title == other.title and one.numbers == other.numbers:
        return _Title.SAME, set()
    left: list[str] = []
    right: list[str] = []
    for ours, theirs in _differences(one.words, other.words):
        if not _respelled(ours, theirs):
            left += ours
            right += theirs
    extra = {*left, *right}
    if not extra:
        return _Title.SAME, extra
    if not (left and right):
        return _Title.EXTENDED, extra
    similar = max(fuzz.ratio(one.title, other.title), fuzz.token_set_ratio(" ".join(one.words), " ".join(other.words)))
    return _Title.SIMILAR if similar >= _SIMILAR_TITLE else _Title.OTHER, extra


def _subtitled(one: Traits, other: Traits) -> bool:
    """Whether one title is the other with a subtitle, and not with a few more words, as in "X in children"."""
    return bool(one.title and other.title) and (one.title in other.parts or other.title in one.parts)


def _differences(one: list[str], other: list[str]) -> list[tuple[list[str], list[str]]]:
    """The runs of words that stand between those that both titles have."""
    runs, ours, theirs = [], 0, 0
    for block in Indel.opcodes(one, other).as_matching_blocks():
        if block.a > ours or block.b > theirs:
            runs.append((one[ours : block.a], other[theirs : block.b]))
        ours, theirs = block.a + block.size, block.b + block.size
    return runs


def _respelled(one: list[str], other: list[str]) -> bool:
    """Whether two runs differ only by small words, hyphens, British spelling or a typo in a long word."""
    if "".join(one) == "".join(other) and sum(map(str.isdigit, one)) == sum(map(str.isdigit, other)):
        return True
    if distinguishing({*one, *other}):
        return [_DIGITS.get(it, it) for it in one] == [_DIGITS.get(it, it) for it in other]
    ours, theirs = ("".join(_BRITISH.sub("", it) for it in run if it not in _SMALL_WORDS) for run in (one, other))
    may_be_typo = min(len(ours), len(theirs)) >= 8 and ours[:_PREFIX] == theirs[:_PREFIX]
    return ours == theirs or (may_be_typo and OSA.distance(ours, theirs, score_cutoff=1) <= 1)


def distinguishing(words: Iterable[str]) -> list[str]:
    """The words that make another item of a title: Part II is not Part I, and an erratum is not its article."""
    return [word for word in words if word in _NOTICES or word == _SIGN or _NUMERAL.fullmatch(word)]


def _same_venue(one: tuple[str, ...], other: tuple[str, ...]) -> bool | None:
    if not (one and other):
        return None
    return "".join(one) == "".join(other) or _abbreviates(one, other) or _abbreviates(other, one)


def _abbreviates(short: tuple[str, ...], full: tuple[str, ...]) -> bool:
    """J Clin Pathol and JCP both stand for Journal of Clinical Pathology, whatever subtitle follows it."""
    if len(full) > 2 and "".join(word[0] for word in full) in short:
        return True
    if len(short) == 1 and len(full) > 1:
        return short[0] in (full[0], full[0][0] + full[1][0])
    remaining = iter(full)
    return all(any(_shortens(word, it) or _shortens(it, word) for it in remaining) for word in short)


def _shortens(short: str, full: str) -> bool:
    return short[0] == full[0] and Indel.distance(short, full) == len(full) - len(short)


def _same_authors(one: Traits, other: Traits) -> bool | None:
    if not (one.first_author and other.first_author):
        return None
    if _same_person(one.first_author, other.first_author):
        return True
    # The first twenty tell as much as a consortium's thousands.
    fewer, more = sorted((one.authors[:20], other.authors[:20]), key=len)
    return 2 * sum(any(_same_person(author, it) for it in more) for author in fewer) > len(fewer)


def _same_person(one: Author, other: Author) -> bool:
    if one.initials and other.initials and one.initials.isdisjoint(other.initials):
        return False
    ours, theirs = "".join(one.family), "".join(other.family)
    if _equal(one.whole, other.whole) or (min(len(ours), len(theirs)) >= 6 and fuzz.ratio(ours, theirs) >= 85):
        return True
    return ours == theirs or set(one.family) <= set(other.family) or set(other.family) <= set(one.family)
