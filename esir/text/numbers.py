"""One term for each number, however it is written."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

_UNITS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_VALUES = {
    **{word: value for value, word in enumerate((*_UNITS, *_TEENS), 1)},
    **{word: 10 * value for value, word in enumerate(_TENS, 2)},
    **{word: value for value, word in enumerate(_ORDINALS, 1)},
}
_MOST_SPELLED_DIGITS = 30

FIRST_WORDS = (*_UNITS, *_TEENS, *_TENS)
SECOND_WORDS = (*_UNITS, *_ORDINALS, "hundred", "thousand")
"""A number of several words starts with one of each of these."""


def number_term(whole: str, fraction: str, negative: bool, ordinal: bool) -> list[str]:
    """The number's word if num2words spells it in one, such as "two". Otherwise its digits, in their shortest form."""
    if len(whole) > 2 and whole[0] == "0" and not (fraction or negative or ordinal):
        return [whole]  # a code, such as 007 or 02134
    whole, fraction = whole.lstrip("0") or "0", fraction.rstrip("0")
    sign = "-" if negative and (fraction or whole != "0") else ""
    if not (sign or fraction) and len(whole) <= 2 and (int(whole) < 20 or whole[1] == "0"):
        return list(_words(int(whole), ordinal))
    return [sign + whole + (f".{fraction}" if fraction else _ending(whole) if ordinal else "")]


def continues(first: str, second: str) -> bool:
    """Whether a number of several words can start with these two."""
    return second in ("hundred", "thousand") or (first in _TENS and (second in _UNITS or second in _ORDINALS))


def spelled_numbers(text: str) -> Iterator[tuple[str, int, int]]:
    """The digits and the span of each number that is spelled in several words, such as "twenty-one"."""
    for found in _spelled_pattern().finditer(text) if _may_spell(text) else ():
        words = found[0].lower().replace("-", " ").split()
        thousands = value = 0
        for word in words:
            if word == "thousand":
                thousands, value = value, 0
            else:
                value = value * 100 if word == "hundred" else value + _VALUES.get(word, 0)
        digits = str(1000 * thousands + value)
        yield digits + _ending(digits) * (words[-1] in _ORDINALS), *found.span()


def with_digits(text: str) -> str:
    """The text with its `spelled_numbers` in digits."""
    if not _may_spell(text):
        return text
    pieces, done = [], 0
    for digits, start, end in spelled_numbers(text):
        pieces += [text[done:start], digits]
        done = end
    return " ".join([*pieces, text[done:]])


def _may_spell(text: str) -> bool:
    lowered = text.lower()
    return ("ty" in lowered and any(map(lowered.__contains__, _TENS))) or "hundred" in lowered or "thousand" in lowered


@cache  # compiling it takes milliseconds, which most queries need not spend
def _spelled_pattern() -> re.Pattern[str]:
    unit, teen, ten, ordinal = (f"(?:{'|'.join(words)})" for words in (_UNITS, _TEENS, _TENS, _ORDINALS))
    gap, end = r"(?:-|\s++)", r"""(?![^-\s".,;:!?)\]*_/”–—])"""
    small = f"(?>(?:{ten}{gap}{unit}|{teen}|{ten}|{unit}){end})"
    # In "one hundred and two hundred", the two starts another number.
    hundreds = rf"{small}{gap}hundred(?:{gap}(?:and{gap})?{small}(?!{gap}hundred))?"
    large = f"(?>{hundreds}|{small})"
    thousands = rf"{large}{gap}thousand(?:{gap}(?:and{gap})?{large}(?!{gap}thousand))?"
    # Looking ahead for a first word rules most places out at once.
    start = rf"""(?<![^-\s".,;:(\[*_/“‘–—])(?=[efnost])(?={"|".join(FIRST_WORDS)})"""
    return re.compile(f"{start}(?:{thousands}|{hundreds}|{ten}{gap}{unit}|{ten}-{ordinal}){end}", re.I | re.ASCII)


def _ending(digits: str) -> str:
    """What follows the digits of an ordinal."""
    return "th" if digits[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(digits[-1], "th")


def number_words(whole: str, fraction: str, negative: bool, ordinal: bool) -> list[str]:
    """All the words that num2words gives for a number, which are its terms in version 1 of `english`.

    num2words is slow and passes fractions through a float, so it is asked only about three digits at a time.
    """
    if len(whole) + len(fraction) > _MOST_SPELLED_DIGITS:
        return [f"{whole}.{fraction}" if fraction else whole]
    value, fraction = int(whole or "0"), fraction.rstrip("0")
    words = ["minus"] if negative and (value or fraction) else []
    words += _words(value, True) if ordinal else _cardinal(value)
    if fraction:
        words.append("point")
        for digit in fraction:
            words += _words(int(digit))
    return words


def _cardinal(value: int) -> tuple[str, ...]:
    if value < 1000:
        return _words(value)
    scale = 1000 ** ((len(str(value)) - 1) // 3)
    leading, rest = divmod(value, scale)
    return _words(leading) + _words(scale)[1:] + (_cardinal(rest) if rest else ())


@lru_cache(2_000)
def _words(value: int, ordinal: bool = False) -> tuple[str, ...]:
    from num2words import num2words  # it loads some fifty languages, which most queries should not wait for

    spelled: str = num2words(value, to="ordinal" if ordinal else "cardinal")
    return tuple(word for word in spelled.replace("-", " ").replace(",", " ").split() if word != "and")
