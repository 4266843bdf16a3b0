"""Telling whether two references are one paper. In doubt they are not: a wrong merge hides a paper for good."""

import html
import re
from collections import defaultdict
from dataclasses import dataclass

from esir.formats.bibliography import normalised
from esir.records import Document
from esir.screening.references import abstract_of
from esir.text.folding import INNER_AS_SPACES, Folding, strip_accents

_FOLDING = Folding({**INNER_AS_SPACES, "+": "+", "#": "#"})
_MARKUP = re.compile(r"</?(?:i|b|em|sub|sup|inf|scp|italic)>", re.IGNORECASE)
_TELLING_WORDS, _TELLING_LETTERS = 4, 24
_COMPARABLE_ABSTRACT = 30  # distinct words
_MOST_CANDIDATES = 20
_GENERIC = frozenset(
    """a abstract abstracts acknowledgements acknowledgments al an and announcement announcements annual article author
    authors available back board book books brief by call case chair chairs chief co comment commentary comments
    committee conclusion conclusions conference contents correction corrections correspondence corrigendum cover
    discussion editor editorial editorials editors errata erratum et for foreword from front general guest highlights
    in index information introduction invited issue keynote letter letters list matter meeting message month news no
    not note notes notice obituary of on organizing overview page panel papers poster posters preface president
    proceedings program re replies reply report research respond response retraction review reviewers reviews s section
    session special summary table talk the this title to untitled week welcome workshop""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """Words without case, accents, punctuation or markup."""
    return strip_accents(_MARKUP.sub("", html.unescape(text)).translate(_FOLDING)).split()


@dataclass(slots=True)
class Traits:
    """What tells one paper from another."""

    doi: str
    title: list[str]
    year: int | None
    authors: list[str]
    abstract: str

    @classmethod
    def of(cls, document: Document) -> "Traits":
        """A reference's traits."""
        fields = normalised(document.metadata)
        title = words(document.title)
        return cls(fields.get("doi", ""), title, fields.get("year"), fields.get("authors", []), abstract_of(document))

    @property
    def generic(self) -> bool:
        """Whether the title is one that many items bear, such as "Letter to the editor"."""
        return all(word in _GENERIC or word.isdigit() for word in self.title)

    @property
    def telling(self) -> bool:
        """Whether the title is enough to know the paper by."""
        long = len(self.title) >= _TELLING_WORDS or len("".join(self.title).encode()) >= _TELLING_LETTERS
        return long and not self.generic

    def learn(self, other: "Traits") -> None:
        """Fill the gaps from a duplicate."""
        for name in ("doi", "title", "year", "authors", "abstract"):
            setattr(self, name, getattr(self, name) or getattr(other, name))


class Catalogue:
    """Finds the record that a reference duplicates, in a time that does not grow with the number of records."""

    def __init__(self) -> None:
        self._traits: dict[str, Traits] = {}
        self._by_doi: defaultdict[str, list[str]] = defaultdict(list)
        self._by_title: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, id: str, traits: Traits) -> None:
        """Note a reference of the record with this id."""
        self._traits.setdefault(id, traits).learn(traits)
        for shelf, key in ((self._by_doi, traits.doi), (self._by_title, _title_key(traits))):
            if key and id not in shelf[key][-_MOST_CANDIDATES:]:
                shelf[key].append(id)

    def match(self, traits: Traits) -> str | None:
        """The id of the same paper, if there is one."""
        for id in self._by_doi.get(traits.doi, [])[-_MOST_CANDIDATES:]:
            if not _only_share_a_doi(traits, self._traits[id]):
                return id
        for id in self._by_title.get(_title_key(traits), [])[-_MOST_CANDIDATES:]:
            if _same_paper(traits, self._traits[id]):
                return id
        return None


def _title_key(traits: Traits) -> str:
    if not traits.generic:
        return "".join(traits.title)
    abstract = words(traits.abstract)
    # A few words, such as a copyright line, are no abstract.
    return "".join(traits.title + abstract) if len(abstract) >= 10 else ""


def _only_share_a_doi(one: Traits, other: Traits) -> bool:
    """The abstracts of one conference, or the chapters of one book, often bear a single DOI."""
    titles = [[word for word in it.title if word not in _GENERIC] for it in (one, other)]
    shared = _overlap(titles[0], titles[1])
    if shared in (None, 1):
        return False
    authors = _authors_agree(one, other)
    if authors is False or _abstracts_agree(one, other) is False:
        return True
    unrelated = one.telling and other.telling and (shared or 0) < 0.3
    return unrelated and not (authors or _abstracts_agree(one, other) or _same_abstract(one, other))


def _same_abstract(one: Traits, other: Traits) -> bool:
    return (_overlap(words(one.abstract), words(other.abstract)) or 0) > 0.9


def _same_paper(one: Traits, other: Traits) -> bool:
    """For two references with the same title."""
    authors = _authors_agree(one, other)
    if one.doi and other.doi and one.doi != other.doi:
        return False
    if one.year and other.year and abs(one.year - other.year) > 1:  # online one year, in print the next
        return False
    if authors is False or _abstracts_agree(one, other) is False:
        return False
    return one.telling or bool(authors) or _same_abstract(one, other)


def _authors_agree(one: Traits, other: Traits) -> bool | None:
    names = ([word for word in words(" ".join(it.authors)) if len(word) > 1] for it in (one, other))
    shared = _overlap(next(names), next(names))
    return None if shared is None else shared > 0


def _abstracts_agree(one: Traits, other: Traits) -> bool | None:
    shared = _overlap(words(one.abstract), words(other.abstract), _COMPARABLE_ABSTRACT)
    return None if shared is None else shared > 0.5


def _overlap(one: list[str], other: list[str], fewest: int = 1) -> float | None:
    """The share of the shorter text's distinct words that the other has. None if there are too few to tell."""
    shorter, longer = sorted((set(one), set(other)), key=len)
    return len(shorter & longer) / len(shorter) if len(shorter) >= fewest else None
