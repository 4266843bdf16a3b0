"""Authors' names, however a database lists and spells them."""

import re

from esir.formats.cells import as_text

_ORGANISATION = re.compile(
    r"\d(?!rd|nd|th)|\b(?:and|for|of|the|&|academy|administration|agency|association|board|cent(?:er|re)s?|"
    r"collaborat\w+|college|commission|committee|consortium|council|department|force|foundation|group|institutes?|"
    r"investigators|ministry|network|organi[sz]ation|panel|society|study|team|university)\b",
    re.IGNORECASE,
)
_SUFFIX = re.compile(r",? (Jr|Sr|2nd|3rd|4th|III)\.?$")
_PARTICLES = frozenset("al bin da das de del della den der di dos du el la le ten ter van von zu".split())  # noqa: SIM905


def split_authors(value: object) -> list[str]:
    """Names from a list, or from one cell."""
    if isinstance(value, list):
        names = list(map(as_text, value))
    else:
        names = [
            name
            for part in re.split(r"; *(?:& )?|\n", as_text(value).replace(", and ", " and "))
            for name in _split_at_and(part.strip())
        ]
        if len(names) == 1:
            names = _split_at_commas(names[0])
    return [name.strip().removeprefix("and ") for name in names if name.strip()]


def _split_at_and(text: str) -> list[str]:
    """An organisation's name may hold an "and" too."""
    names = text.split(" and ")
    people = sum("," in name or not _ORGANISATION.search(name) for name in names if " " in name)
    return names if people == len(names) or (people > 1 and 2 * people > len(names)) else [text]


def _split_at_commas(text: str) -> list[str]:
    """A comma separates names only in the forms "Ash B, Cole DE" and "Ash, B., & Cole, D. E."."""
    parts = text.replace(", & ", ", ").split(", ")
    if len(parts) % 2 == 0 and all(_are_initials(word) for part in parts[1::2] for word in part.split()):
        return [f"{family}, {given}" for family, given in zip(parts[::2], parts[1::2], strict=True)]
    ends = [_SUFFIX.sub("", part).rpartition(" ") for part in parts]
    with_initials = sum(bool(family) and _are_initials(last) for family, _, last in ends)
    return parts if with_initials == len(parts) or with_initials > 1 else [text]


def _are_initials(word: str) -> bool:
    letters = word.replace(".", "").replace("-", "")
    return letters.isalpha() and letters.isupper() and len(letters) <= 4


def split_name(name: str) -> tuple[str, str]:
    """The family name and the given names. An organisation's name is all family."""
    name = " ".join(name.split())
    if "," in _SUFFIX.sub("", name):
        family, _, given = name.partition(",")
        return family.strip(), given.strip().removesuffix("null")  # RefWorks writes null for no given name
    if _ORGANISATION.search(name) or not name:
        return name, ""
    suffix = f", {match[1]}" if (match := _SUFFIX.search(name)) else ""
    words = _SUFFIX.sub("", name).split()
    at = len(words)
    while at > 1 and _are_initials(words[at - 1]):
        at -= 1
    if at < len(words):
        return " ".join(words[:at]), " ".join(words[at:]) + suffix
    at = next((at for at, word in enumerate(words) if word.lower() in _PARTICLES and (at or word.islower())), -1)
    return " ".join(words[at:]), (" ".join(words[:at]) + suffix).removeprefix(", ")


def family_first(name: str) -> str:
    """The name as reference managers expect it: "Ash, B." for "Ash B", and "Ash, Bea" for "Bea Ash"."""
    family, given = split_name(name)
    if not given:
        return name.strip() if name.rstrip().endswith(",") else family  # EndNote ends an organisation with a comma
    if _ORGANISATION.search(given):
        return name.strip()
    given, comma, suffix = given.partition(",")
    # In "ASH, BEA", capitals do not show that these are initials.
    words = (
        _dotted(word) if _are_initials(word) and not (family.isupper() and word.isalpha() and len(word) > 2) else word
        for word in given.split()
    )
    return f"{family}, {' '.join(words)}{comma}{suffix}"


def _dotted(initials: str) -> str:
    return "".join(f"{letter}." if letter.isalpha() else letter for letter in initials.replace(".", ""))
