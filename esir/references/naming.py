"""Finding records by what people call them: a DOI, a PMID, a title, or the id in their file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz, process

from esir.errors import InputError
from esir.formats.bibliography import bare_doi, identifiers
from esir.references.record import Record
from esir.references.traits import title_words

_FUZZY_CUTOFF = 85  # of 100


class RecordLookup:
    """An index of records by id, DOI, PMID and title."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._ids: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._titles: dict[str, str] = {}
        for record in records:
            names = [("id", id) for id in (record.id, *record.former)]
            for document in (copy.document for copy in reversed(record.copies)):
                (doi, pmid), words = identifiers(document.metadata), title_words(document.title)
                names += [("id", document.id), ("id", pmid), ("doi", doi), ("title", "".join(words))]
                self._titles[record.id] = " ".join(words) or self._titles.get(record.id, "")
            for name in names:
                if name[1]:
                    self._ids[name].add(record.id)

    def exact(self, name: str) -> list[str]:
        """The ids of the records that have a copy of this name."""
        names = [("id", name.strip()), ("doi", bare_doi(name) or ""), ("title", "".join(title_words(name)))]
        return sorted({id for it in names for id in self._ids.get(it, ())})

    def fuzzy(self, name: str, k: int) -> list[str]:
        """Exact matches, then the titles that have all these words, then the titles that nearly have this phrase."""
        words = title_words(name)
        having = (id for id, title in self._titles.items() if words and all(word in title for word in words))
        found = [*self.exact(name), *sorted(having, key=lambda id: (len(self._titles[id]), id))]
        if words and not found and not bare_doi(name):
            phrase = " ".join(words)
            titles = {id: title for id, title in self._titles.items() if 2 * len(title) > len(phrase)}
            near = process.extract(phrase, titles, scorer=fuzz.partial_ratio, limit=k, score_cutoff=_FUZZY_CUTOFF)
            found = [id for _, _, id in near]
        return list(dict.fromkeys(found))[:k]


def ambiguous(ids: Sequence[str], name: str) -> InputError:
    """The error for a name that several papers bear."""
    some = ", ".join(ids[:5])
    return InputError(f"{len(ids)} records have the id, DOI or title {name[:120]!r}. Name one by its id: {some}.")
