"""What tells one paper from another, in a spelling that all databases share."""

import html
import re
from dataclasses import dataclass
from functools import lru_cache

from anyascii import anyascii

from esir.formats.bibliography import normalised, reference_type, stated_types
from esir.formats.names import split_name
from esir.records import Document
from esir.threads import lazy

MARKUP = re.compile(r"</?(?:i|b|em|sub|sup|inf|scp|italic|strong|span)\b[^<>]*>", re.IGNORECASE)
_GREEK = str.maketrans(
    {
        letter: f" {name} "
        for letter, name in zip(
            "αβγδεζηθκλμµπστφχψω",
            "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu mu pi sigma tau phi chi psi omega".split(),  # noqa: SIM905
            strict=True,
        )
    }
)
_GREEK_WORD = re.compile("[α-ω]{3}")
_SHARP_S_AS_BETA = re.compile(r"(?<![a-z])ß")
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=\d{3}\b)")
_WORD = re.compile(r"[a-z]+(?:\+\+|#)?|\d+")
_LANGUAGES = (
    "english|french|german|spanish|italian|portuguese|dutch|danish|swedish|norwegian|finnish|polish|czech|slovak|"
    "hungarian|romanian|russian|ukrainian|bulgarian|serbian|croatian|slovenian?|greek|turkish|hebrew|arabic|persian|"
    "chinese|japanese|korean|afrikaans|bosnian|catalan|estonian|icelandic|latvian|lithuanian|macedonian|"
    "serbo-croatian|thai|vietnamese|indonesian|malay|georgian|armenian|hindi|farsi"
)
# Databases end a title with their own remarks: "[Review] [45 refs]", "[German]", "(author's transl)".
_REMARK = re.compile(
    r"(?:\[(?:review|abstract|letter|\d+ refs?|see comments?)\]|\[(?:published )?(?:erratum appears|retraction) in .*"
    rf"|[\[(](?:(?:article )?in )?(?:{_LANGUAGES})(?:[,;] ?(?:{_LANGUAGES}))*[\])]"
    r"|\((?:review|(?:structured|provisional) abstract)\)|\(author'?s'? transl\))[\s.]*"
)
# Scopus ends a translated title with the original.
_ORIGINAL_TITLE = re.compile(r"(?<=\S) \[(?!part|errat|corr|comment|re[ :pst]|author|letter)([^][]+)\][\s.]*$")
_NO_ABSTRACT = re.compile(r"\W*(no abstract( is)?( available)?|abstract (not |un)available|n/?a)\W*", re.IGNORECASE)
_BREAK, _MOST_BREAKS = re.compile(r"[:.?!(\[–—]| -"), 8
_SIGNED = re.compile(r"(\w+)([-+−–])(?=[\s/),]|$)")
_NUMBER = re.compile(r"\d+")
_FIRST_PAGE = re.compile(r"\s*([a-z]{0,2})\.?0*(\d{1,12})[a-z]?\b(?:\s*-+\s*[a-z]{0,2}(\d{1,12}))?")
_FRONT_PAGE = re.compile(r"[ivxl]+\b")
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|spring|summer|autumn|fall|winter)")
_MOST_PAGES = 100  # of an article. More are those of the whole issue.
_MEETING_ABSTRACT = re.compile(r"(?:conference|meeting) abstract")
_KINDS = {
    "notice": re.compile(r"\b(?:erratum|correction|retraction)\b"),
    "conference": re.compile(rf"{_MEETING_ABSTRACT.pattern}|^(?:conf|cpaper|abst)\b"),
    "preprint": re.compile(r"preprint|^unpb"),
    "thesis": re.compile(r"^thes"),
    "other": re.compile(r"^\w"),
}
_SPELLINGS = re.compile(r"(?<=[aou])e|(?<=[kzt])h|(.)(?=\1)")
_SOUND_ALIKES = str.maketrans("yjw", "iiv")
_DISTINCTIVE_WORDS, _DISTINCTIVE_LETTERS = 4, 24
_PARTICLES = frozenset(
    """al and anon anonymous da das de del della den der des di do dos du el et jr la le mac mc st ten ter van
    von""".split()  # noqa: SIM905
)
_VENUE_STOP_WORDS = frozenset(
    """and annual d de der des di du et for fur in l la nd of official on proc proceedings rd st th the und""".split()  # noqa: SIM905
)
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
    """Words and numbers in Latin letters, without case, accents, punctuation or markup. TNF-α is tnf, alpha."""
    text = MARKUP.sub("", html.unescape(text)).lower()
    if not text.isascii():
        text = _SHARP_S_AS_BETA.sub("β", text)
        text = anyascii(text if _GREEK_WORD.search(text) else text.translate(_GREEK)).lower()
    return _WORD.findall(text.replace("&", " and "))


def title_words(title: str) -> list[str]:
    """A title's words, without the remarks that a database added."""
    plain = _THOUSANDS.sub("", _REMARK.sub(" ", title.lower()))
    if (original := _ORIGINAL_TITLE.search(plain)) and len(original[1]) > max(
        0.8 * original.start(), _DISTINCTIVE_LETTERS
    ):
        plain = plain[: original.start()]
    return words(plain) or words(title)


def abstract_of(document: Document) -> str:
    """The text, unless it only says that there is none, as Scopus's "[No abstract available]" does."""
    return document.text if document.text.strip() and not _NO_ABSTRACT.fullmatch(document.text) else ""


@dataclass(frozen=True, slots=True)
class Author:
    """The parts of a family name, spelled so that Müller, Mueller and Muller are one, and the initials."""

    family: tuple[str, ...]
    initials: frozenset[str]
    whole: str
    """The family name with its particles, as one word."""


class Traits:
    """The features by which one reference is compared with others. Those that few comparisons need are lazy."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._fields = fields = normalised(document.metadata)
        self.words = title_words(document.title)
        self.title = "".join(self.words)
        self.doi: str = fields.get("doi", "")
        self.pmid: str = fields.get("pmid", "")
        self.year: int | None = fields.get("year")
        self.volume = _first_number(fields.get("volume", ""))
        self.issue = _first_number(fields.get("issue", ""))
        self.month = _found(_MONTH.search(fields.get("issue", "").lower()))
        self.front_page = _found(_FRONT_PAGE.match(fields.get("pages", "").lower()))
        pages = _FIRST_PAGE.match(fields.get("pages", "").lower())
        self.page_letter, self.page, end = pages.groups("") if pages else ("", "", "")
        # The end of 289-99 is 299.
        self.last_page = self.page[: max(len(self.page) - len(end), 0)] + end
        self.first_author = next(filter(None, map(_author, fields.get("authors", ()))), None)

    @property
    def first_family(self) -> str:
        """The first word of the first author's family name, or "" with no author."""
        return self.first_author.family[0] if self.first_author else ""

    @lazy
    def authors(self) -> list[Author]:
        """All authors that have a name."""
        return list(filter(None, map(_author, self._fields.get("authors", ()))))

    @lazy
    def parts(self) -> set[str]:
        """Each main title and subtitle that results from splitting the title at a colon, stop or dash."""
        pieces = ["".join(words(piece)) for piece in _BREAK.split(self._document.title, _MOST_BREAKS)]
        return {"".join(half) for at in range(1, len(pieces)) for half in (pieces[:at], pieces[at:])}

    @lazy
    def venue(self) -> tuple[str, ...]:
        """The significant words of the journal's or the proceedings' name."""
        return _venue(self._fields.get("journal", ""))

    @lazy
    def abstract(self) -> frozenset[str]:
        """The abstract's distinct words."""
        return frozenset(words(abstract_of(self._document)))

    @lazy
    def kind(self) -> str:
        """What its file calls it: a notice, conference, preprint, thesis or other item. Empty if it names no type."""
        fields = self._document.metadata
        stated = f"{reference_type(fields).lower()} {stated_types(fields)}"
        return next((kind for kind, pattern in _KINDS.items() if pattern.search(stated)), "")

    @lazy
    def numbers(self) -> list[str]:
        """The numbers in its title."""
        return [word for word in self.words if word.isdigit()]

    @lazy
    def signs(self) -> dict[str, bool]:
        """The words of its title that end in a sign, as HER2+ and HER2- do, and whether that is a plus."""
        return {word.lower(): sign == "+" for word, sign in _SIGNED.findall(self._document.title)}

    @lazy
    def generic(self) -> bool:
        """Whether the title is one that many items bear, such as "Letter to the editor"."""
        return all(word in _GENERIC or word.isdigit() for word in self.words)

    @property
    def distinctive(self) -> bool:
        """Whether the title is enough to know the paper by."""
        return (len(self.words) >= _DISTINCTIVE_WORDS or len(self.title) >= _DISTINCTIVE_LETTERS) and not self.generic

    @lazy
    def in_supplement(self) -> bool:
        """Whether its DOI, issue, page or type is that of a supplement, where abstracts lie side by side."""
        place = f"{self.doi} {self._fields.get('volume', '')} {self._fields.get('issue', '')}".lower()
        if "sup" in place or self.page_letter in ("s", "a"):
            return True
        return bool(_MEETING_ABSTRACT.search(stated_types(self._document.metadata)))

    @property
    def spans_pages(self) -> bool:
        """Whether it runs over several ordinary pages, which the abstracts in a supplement do not."""
        ordinary = self.page and not (self.page_letter or self.in_supplement)
        return bool(ordinary) and 1 < int(self.last_page) - int(self.page) < _MOST_PAGES


def _found(match: re.Match[str] | None) -> str:
    return match[0] if match else ""


def _first_number(text: str) -> str:
    return number[0].lstrip("0") if (number := _NUMBER.search(text)) else ""


@lru_cache(maxsize=4096)
def _venue(name: str) -> tuple[str, ...]:
    return tuple(word for word in words(name) if word not in _VENUE_STOP_WORDS and not word.isdigit())


def _author(name: str) -> Author | None:
    family, given = map(words, split_name(name))
    # A name that was split after its particle, as in "van, Dijk J", has its family name among the given ones.
    parts = _name_parts(family) or _name_parts(given)[:1]
    initials = "".join(word if len(word) < 4 else word[0] for word in given)
    whole = "".join(family) if _name_parts(family) else ""
    return Author(parts, frozenset(initials.translate(_SOUND_ALIKES)), whole) if parts else None


def _name_parts(names: list[str]) -> tuple[str, ...]:
    return tuple(
        _SPELLINGS.sub("", it.translate(_SOUND_ALIKES)) for it in names if len(it) > 1 and it not in _PARTICLES
    )
