"""Brings characters to one spelling: no case, no typographic variants and, where wanted, no accents."""

import re
import unicodedata
from collections.abc import Mapping

# What can stand inside a word or a number, or tell a hyphen from a minus. All other punctuation becomes a space.
INNER_PUNCTUATION = ".,'-%)"
_VARIANTS = {
    **{mark: mark for mark in INNER_PUNCTUATION},
    **dict.fromkeys("’ʼ＇", "'"),
    "−": "-",
    "°": "%",
    "İ": "i",
    "\u200b": " ",  # the one invisible character that separates words
}
INNER_AS_SPACES = {mark: " " for mark, spelled in _VARIANTS.items() if spelled in INNER_PUNCTUATION}
"""Overrides for a `Folding` that keeps no punctuation at all."""
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Japanese and Chinese, which put no spaces between words, as the inside of a character class."""
_MOST_REMEMBERED = 20_000  # characters

_ACCENTS = re.compile("[\u0300-\u036f]+")
_LATIN_OR_GREEK_ACCENTS = re.compile("(?<=[0-\u02af\u0370-\u03ff])[\u0300-\u036f]+")
# Unicode does not decompose these, though people type them without the stroke or as two letters.
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


class Folding(dict[int, str]):
    """A table for `str.translate`, filled as characters are met. Of punctuation, only the inner stays."""

    def __init__(self, overrides: Mapping[str, str]) -> None:
        self._fixed = {**_VARIANTS, **overrides}

    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = self._fixed[character] if character in self._fixed else _fold(character)
        if len(self) < _MOST_REMEMBERED:
            self[code] = folded
        return folded

    def for_bytes(self) -> bytes:
        """The part of the table that `bytes.translate` can apply to UTF-8."""
        folded = (self[code] if self[code].isascii() else chr(code) for code in range(128))
        return "".join(folded).encode() + bytes(range(128, 256))


def _fold(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":  # soft hyphens, joiners, variation selectors
        return ""
    if not _in_words(character):
        return " "
    if category == "Nd":
        return str(unicodedata.decimal(character))
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    folded = "".join(part if _in_words(part) else " " for part in parts)
    # Without the spaces, 3½ would read as 31 and 2.
    return f" {folded} " if "⁄" in parts else folded


def _in_words(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LN" or category in ("Mn", "Mc")


def compose(word: str) -> str:
    """A folded word with its marks joined to their letters again."""
    return word if word.isascii() else unicodedata.normalize("NFC", word)


def strip_accents(word: str) -> str:
    """A folded word without accents. Marks that make another letter or a vowel, as in й, が and कि, stay."""
    if word.isascii():
        return word
    return _ACCENTS.sub("", compose(_LATIN_OR_GREEK_ACCENTS.sub("", word))).translate(_STROKES)
