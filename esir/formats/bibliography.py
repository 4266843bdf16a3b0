"""A reference's DOI, year and authors in one spelling, whatever the database wrote."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from esir.formats import columns
from esir.formats.cells import as_text

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_YEAR = re.compile(r"(?<!\d)(1[5-9]|20)\d\d(?=\d{4}$|\D|$)")
_NAME_AND_INITIALS = re.compile(r"\S [A-Z][A-Z.-]{0,7}$")


def _doi(value: object) -> str | None:
    text = as_text(value)
    match = _DOI.search(unquote(text) if "doi.org/" in text else text)
    return match[0].rstrip(".,;").lower() if match else None


def _year(value: object) -> int | None:
    match = _YEAR.search(as_text(value))
    return int(match[0]) if match else None


def split_authors(value: object) -> list[str]:
    """Names from a list, or from one cell. A comma parts names only in the form "Ash B, Cole DE"."""
    if isinstance(value, list):
        names = [as_text(name) for name in value]
    elif ";" in (text := as_text(value)):
        names = text.split(";")
    elif " and " in text and all("," in name for name in text.split(" and ")):
        names = text.split(" and ")
    else:
        names = text.split(", ")
        if not all(map(_NAME_AND_INITIALS.search, names)):
            names = [text]
    return [name.strip() for name in names if name.strip()]


_FIELDS = {"authors": (columns.AUTHORS, split_authors), "year": (columns.YEAR, _year), "doi": (columns.DOI, _doi)}


@lru_cache(maxsize=1024)
def _sources(keys: tuple[str, ...]) -> dict[str, list[str]]:
    folded = {columns.fold(key): key for key in reversed(keys)}
    return {field: [folded[name] for name in names if name in folded] for field, (names, _) in _FIELDS.items()}


def normalised(fields: Mapping[str, Any]) -> dict[str, Any]:
    """`authors` (a list), `year` (a number) and `doi` (bare, in lower case), as far as the fields give them."""
    found = {}
    for field, keys in _sources(tuple(fields)).items():
        for key in keys:
            if value := _FIELDS[field][1](fields[key]):
                found[field] = value
                break
    return found


def add_normalised(fields: dict[str, Any], standard: Mapping[str, Any]) -> None:
    """Add the normalised fields. An original of the same name that says more is kept beside them."""
    for field, value in standard.items():
        if field in fields and as_text(fields[field]) != as_text(value):
            fields[f"{field} (original)"] = fields[field]
        fields[field] = value
