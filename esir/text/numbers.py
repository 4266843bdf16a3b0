"""Numbers as English words."""

from functools import cache

# Longer runs are serial numbers or data, and stay as they are.
MOST_DIGITS = 30


def spell(whole: str, fraction: str = "", *, negative: bool = False, ordinal: bool = False) -> list[str]:
    """The words that num2words gives for a number, without "and", from the digits before and after its point.

    num2words is slow and passes fractions through a float, so it is asked only about three digits at a time.
    """
    if len(whole) + len(fraction) > MOST_DIGITS:
        return [f"{whole}.{fraction}" if fraction else whole]
    value, fraction = int(whole or "0"), fraction.rstrip("0")
    words = ["minus"] if negative and (value or fraction) else []
    words += _ordinal(value) if ordinal else _cardinal(value)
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


def _ordinal(value: int) -> tuple[str, ...]:
    return _ask(value, "ordinal")


@cache  # asked only about 0 to 999 and the powers of 1,000
def _words(value: int) -> tuple[str, ...]:
    return _ask(value, "cardinal")


def _ask(value: int, form: str) -> tuple[str, ...]:
    from num2words import num2words  # loads some fifty languages, which a query without numbers should not wait for

    spelled: str = num2words(value, to=form)
    return tuple(word for word in spelled.replace("-", " ").replace(",", " ").split() if word != "and")
